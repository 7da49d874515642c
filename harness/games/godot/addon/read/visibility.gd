extends RefCounted
## Which peers the engine sends each entity to, as far as this peer decides that.
##
## A synchronizer's state goes by its own visibility. A spawned node exists on the peers that see
## any of its synchronizers. The engine works both out only when something calls for it, which
## matters for a filter whose update mode is None, so this does at the same moments and keeps the
## answers.

## A synchronizer has got another authority.
signal handed_over

const BnFilterQuery := preload("filter_query.gd")
const BnNetwork := preload("../net/network.gd")
const BnReplication := preload("replication.gd")

var _network: BnNetwork
var _query: BnFilterQuery
## Runs a callable as the add-on's own work within the game's frame.
var _aside: Callable
## The synchronizers in the tree.
var _watched: Dictionary[MultiplayerSynchronizer, Watched] = {}
## Those of each root.
var _of_root: Dictionary[int, Array] = {}
## For synchronizers and roots that are not for everyone, who gets them, by instance id.
var _sent_to: Dictionary[int, Array] = {}
var _shown_to: Dictionary[int, Array] = {}


class Watched:
	var root_id: int
	var authority: int
	## Whether the engine has run its filters by itself since the last reading.
	var is_stale: bool = false


func _init(root: Node, network: BnNetwork, aside: Callable) -> void:
	_network = network
	_query = BnFilterQuery.new(root)
	_aside = aside
	# Before the game's own handlers, which may change what a filter says.
	network.api.peer_connected.connect(_on_peer_connected)


func follow(synchronizer: MultiplayerSynchronizer) -> void:
	if not synchronizer.tree_exiting.is_connected(_forget):
		synchronizer.tree_exiting.connect(_forget.bind(synchronizer))
		synchronizer.visibility_changed.connect(_on_changed.bind(synchronizer))
	if not synchronizer.multiplayer.peer_connected.is_connected(_on_peer_connected):
		synchronizer.multiplayer.peer_connected.connect(_on_peer_connected)
	var root: Node = BnReplication.root_of(synchronizer)
	if root == null:
		return
	var watched := Watched.new()
	watched.root_id = root.get_instance_id()
	watched.authority = synchronizer.get_multiplayer_authority()
	_watched[synchronizer] = watched
	_of_root.get_or_add(watched.root_id, []).append(synchronizer)
	_update_state(synchronizer, 0)
	if root.is_node_ready():
		_update_root(watched.root_id, 0)
	elif not root.ready.is_connected(_update_root):
		root.ready.connect(_update_root.bind(watched.root_id, 0), CONNECT_ONE_SHOT)


## The ids of those who should have an entity, or null for everyone. `node` is its synchronizer, or
## else `root`, the node that it is about.
func of(node: Node, root: Node, is_authority: bool) -> Variant:
	if node is MultiplayerSynchronizer:
		_refresh(node, root)
	var seen_by: Variant = _sent_to.get(node.get_instance_id())
	# Without the server's relay, a client reaches the server alone.
	if seen_by == null and is_authority and _network.id() != 1:
		seen_by = _sorted(_network.peers())
	if _shown_to.is_empty():
		return seen_by
	# A node's RPCs go only to those who see it.
	if node is not MultiplayerSynchronizer and is_authority:
		seen_by = _both(seen_by, _shown_to.get(node.get_instance_id()))
	while node:
		var shown_to: Variant = _shown_to.get(node.get_instance_id())
		if shown_to != null and _is_spawned_here(node):
			seen_by = _both(seen_by, shown_to)
		node = node.get_parent()
	return seen_by


## Catches up with what happens to a synchronizer with no signal, or in every frame.
func _refresh(synchronizer: MultiplayerSynchronizer, root: Node) -> void:
	var watched: Watched = _watched.get(synchronizer)
	var is_handed_over: bool = (
		watched and watched.authority != synchronizer.get_multiplayer_authority()
	)
	if watched == null or is_handed_over or watched.root_id != root.get_instance_id():
		_forget(synchronizer)
		follow(synchronizer)
		if is_handed_over:
			handed_over.emit()
	elif watched.is_stale:
		watched.is_stale = false
		var id: int = synchronizer.get_instance_id()
		var before: Array = [_sent_to.get(id), _shown_to.get(watched.root_id)]
		_update(synchronizer, 0)
		# The engine's last answer came between this one and the one before.
		if not _is_polled(synchronizer):
			_keep(_sent_to, id, _both(before[0], _sent_to.get(id)))
			_keep(_shown_to, watched.root_id, _both(before[1], _shown_to.get(watched.root_id)))


func _forget(synchronizer: MultiplayerSynchronizer) -> void:
	var watched: Watched = _watched.get(synchronizer)
	if watched:
		_watched.erase(synchronizer)
		_sent_to.erase(synchronizer.get_instance_id())
		_of_root[watched.root_id].erase(synchronizer)
		if _of_root[watched.root_id].is_empty():
			_of_root.erase(watched.root_id)
			_shown_to.erase(watched.root_id)


func _on_changed(for_peer: int, synchronizer: MultiplayerSynchronizer) -> void:
	var watched: Watched = _watched.get(synchronizer)
	if watched == null:
		return
	if _is_polled(synchronizer):
		watched.is_stale = true
	else:
		_aside.call(_update.bind(synchronizer, for_peer))


func _on_peer_connected(peer: int) -> void:
	_aside.call(_update_all.bind(peer))


func _update_all(peer: int) -> void:
	for synchronizer: MultiplayerSynchronizer in _watched:
		_update_state(synchronizer, peer)
	for root_id: int in _of_root:
		_update_root(root_id, peer)


func _update(synchronizer: MultiplayerSynchronizer, for_peer: int) -> void:
	_update_state(synchronizer, for_peer)
	_update_root(_watched[synchronizer].root_id, for_peer)


func _update_state(synchronizer: MultiplayerSynchronizer, for_peer: int) -> void:
	_ask(_sent_to, synchronizer.get_instance_id(), [synchronizer], for_peer)


func _update_root(root_id: int, for_peer: int) -> void:
	_ask(_shown_to, root_id, _of_root.get(root_id, []), for_peer)


## Brings `answers[id]` up to date with who sees any of this peer's own among `synchronizers`.
func _ask(answers: Dictionary, id: int, synchronizers: Array, for_peer: int) -> void:
	if id not in answers and synchronizers.all(_is_public):
		return
	var own: Array = synchronizers.filter(_is_own)
	if own.is_empty() or (for_peer == 0 and own.any(_is_public)):
		answers.erase(id)
		return
	var peers: PackedInt32Array = _network.peers()
	var seen_by: Array = _query.viewers(own, peers, for_peer) if peers else []
	if for_peer != 0:
		var others: Array = answers.get(id, Array(peers))
		seen_by += others.filter(func(it: int) -> bool: return it != for_peer and it in peers)
	answers[id] = _sorted(seen_by)


func _is_own(node: Node) -> bool:
	return node.multiplayer == _network.api and node.get_multiplayer_authority() == _network.id()


## A spawner listens for the end of each node that it tracks.
func _is_spawned_here(node: Node) -> bool:
	for connection: Dictionary in node.tree_exiting.get_connections():
		var spawner := connection.callable.get_object() as MultiplayerSpawner
		if spawner:
			return _is_own(spawner)
	return false


## Whether it is certain to be for everyone. A filter in mode None leaves no sign.
static func _is_public(synchronizer: MultiplayerSynchronizer) -> bool:
	var mode: int = synchronizer.visibility_update_mode
	var is_manual: bool = mode == MultiplayerSynchronizer.VISIBILITY_PROCESS_NONE
	return synchronizer.public_visibility and not is_manual and not _has_filter(synchronizer)


## A synchronizer processes only in order to run its filters.
static func _has_filter(synchronizer: MultiplayerSynchronizer) -> bool:
	return synchronizer.is_processing_internal() or synchronizer.is_physics_processing_internal()


static func _is_polled(synchronizer: MultiplayerSynchronizer) -> bool:
	return _has_filter(synchronizer) and synchronizer.can_process()


static func _keep(answers: Dictionary, id: int, seen_by: Variant) -> void:
	if seen_by != null:
		answers[id] = seen_by


## The peers in both lists, where null is everyone.
static func _both(one: Variant, other: Variant) -> Variant:
	if one == null or other == null:
		return other if one == null else one
	return one.filter(func(peer: int) -> bool: return peer in other)


static func _sorted(peers: Array) -> Array:
	peers.sort()
	return peers
