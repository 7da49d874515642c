extends RefCounted
## Which node is each peer's player. It stays so when its peer has left, so that a ghost shows.

## The signs that a node is a peer's, surest first.
enum Sign { NAMED, OWNED, OWNS_A_PART, HOLDS_ID, NONE }

const BnNetwork := preload("../net/network.gd")
const BnVariables := preload("variables.gd")

## While some peer has none, a search is made this often, or soon after a likely node has come.
const SEARCH_EVERY_MS: int = 4000
const SEARCH_GAP_MS: int = 250
const MOST_CANDIDATES: int = 2000
const BODIES: Array[String] = [
	"CharacterBody2D", "CharacterBody3D", "RigidBody2D", "RigidBody3D", "VehicleBody3D"
]

var _network: BnNetwork
## Instance ids, in the order in which the nodes came.
var _candidates: Array[int] = []
## By peer, and the other way round.
var _avatars: Dictionary[int, int] = {}
var _peers: Dictionary[int, int] = {}
## The scenes and scripts that players have been seen to be.
var _kinds: Array[String] = []
var _sought: Array = []
var _searched_ms: int = -SEARCH_EVERY_MS
var _has_new_candidates: bool = false
var _id_name := RegEx.create_from_string("(?i)(^|_)(id|peer|player|owner)")


func _init(network: BnNetwork) -> void:
	_network = network


func follow(node: Node) -> void:
	if (
		_is_character(node)
		or ((node is Node2D or node is Node3D) and (node.get_script() or node.owner == null))
	):
		if node is not StaticBody2D and node is not StaticBody3D:
			if _candidates.size() >= MOST_CANDIDATES:
				_candidates.assign(_candidates.filter(_is_in_tree).slice(-MOST_CANDIDATES / 2))
			_candidates.append(node.get_instance_id())
			_has_new_candidates = true


## A peer's player, or null.
func of(peer: int) -> Node:
	return instance_from_id(_avatars[peer]) if _is_in_tree(_avatars.get(peer, 0)) else null


## Where a node is. In three dimensions its height is left out, since that is seldom steered.
static func place_of(node: Node) -> Vector3:
	var place: Variant = node.get(&"global_position")
	return Vector3(place.x, 0.0, place.z if node is Node3D else place.y)


## The part of a peer's player that moves, or null.
func body_of(peer: int) -> Node:
	var player: Node = of(peer)
	if player == null or not player.call(&"is_visible_in_tree"):
		return null
	if player is not CollisionObject2D and player is not CollisionObject3D:
		for child: Node in player.get_children():
			if child.get_class() in BODIES:
				return child
	return player


## Where a peer's player is, or INF.
func place_of_player(peer: int) -> Vector3:
	var body: Node = body_of(peer)
	return place_of(body) if body else Vector3.INF


## The peer whose player a node is, or 0.
func peer_of(instance_id: int) -> int:
	return _peers.get(instance_id, 0)


func is_in_a_player(node: Node) -> bool:
	return node != null and (node.get_instance_id() in _peers or is_in_a_player(node.get_parent()))


## The peer whose player holds the camera that shows this peer's own, or null.
func camera_owner() -> Variant:
	var player: Node = of(_network.id())
	if player == null:
		return null
	var viewport: Viewport = player.get_viewport()
	var node: Node = viewport.get_camera_2d() if player is Node2D else viewport.get_camera_3d()
	while node and node.get_instance_id() not in _peers:
		node = node.get_parent()
	return _peers[node.get_instance_id()] if node else null


## Looks for the players that are missing, if that is due.
func refresh() -> void:
	var waited_ms: int = Time.get_ticks_msec() - _searched_ms
	if waited_ms < SEARCH_GAP_MS or not _network.is_online():
		return
	var missing: Array = Array(_network.peers()) + [_network.id()]
	missing = missing.filter(
		func(peer: int) -> bool:
			return of(peer) == null or (_has_new_candidates and _is_a_guess(peer))
	)
	if missing and (_has_new_candidates or missing != _sought or waited_ms > SEARCH_EVERY_MS):
		_searched_ms = Time.get_ticks_msec()
		_has_new_candidates = false
		_sought = missing.duplicate()
		_candidates.assign(_candidates.filter(_is_in_tree))
		# The host's number is everywhere, so its player is best told by being like the others.
		missing.sort()
		missing.reverse()
		for peer: int in missing:
			_search(peer)


## Whether a peer's player may only be something that came before it, such as a camera rig.
func _is_a_guess(peer: int) -> bool:
	var node: Node = of(peer)
	return node != null and not _is_character(node) and node.name != str(peer)


func _search(peer: int) -> void:
	var guess: Node = of(peer)
	var best: Node = null
	var best_rank: int = _rank(guess, peer) if guess else Sign.NONE * 2
	for id: int in _candidates:
		var node: Node = instance_from_id(id)
		var is_familiar: bool = _kinds.is_empty() or _kind(node) in _kinds
		if (
			id in _peers
			or not (is_familiar or node.name == str(peer) or (guess and _is_character(node)))
		):
			continue
		var rank: int = _rank(node, peer)
		if rank < best_rank and not _is_in_another(node, guess):
			best = node
			best_rank = rank
	if best and guess:
		_peers.erase(guess.get_instance_id())
		_kinds.erase(_kind(guess))
	if best:
		_avatars[peer] = best.get_instance_id()
		_peers[best.get_instance_id()] = peer
		if _kind(best) not in _kinds:
			_kinds.append(_kind(best))


## Whether a node is part of a player. One that is within a guess takes its place only by its name.
func _is_in_another(node: Node, guess: Node) -> bool:
	var is_held: bool = guess != null and guess.is_ancestor_of(node)
	return not node.name.is_valid_int() if is_held else is_in_a_player(node)


func _rank(node: Node, peer: int) -> int:
	return _sign(node, peer, _is_character(node)) * 2 + int(not _is_character(node))


func _sign(node: Node, peer: int, is_character: bool) -> Sign:
	var is_likely: bool = is_character or _kind(node) in _kinds
	if peer == 1:
		var is_named: bool = node.name.to_int() == 1 and (is_likely or node.name == "1")
		if is_named and (node.name == "1" or node.name.containsn("player") or _kinds):
			return Sign.NAMED
	elif str(peer) in node.name:
		return Sign.NAMED
	elif node.get_multiplayer_authority() == peer:
		return Sign.OWNED
	elif is_likely:
		for child: Node in node.get_children():
			if child.get_multiplayer_authority() == peer:
				return Sign.OWNS_A_PART
	# A whole scene that holds a peer's id only says who is playing in it.
	var script: Script = node.get_script() if node != node.get_tree().current_scene else null
	for name: StringName in BnVariables.of(script):
		if is_same(node.get(name), peer) and (peer > 1 or (is_likely and _id_name.search(name))):
			return Sign.HOLDS_ID
	return Sign.NONE


static func _is_character(node: Node) -> bool:
	return node is CharacterBody2D or node is CharacterBody3D


static func _kind(node: Node) -> String:
	var script: Script = node.get_script()
	if node.scene_file_path:
		return node.scene_file_path
	return script.resource_path if script else node.get_class()


static func _is_in_tree(id: int) -> bool:
	var node: Node = instance_from_id(id)
	return node != null and node.is_inside_tree()
