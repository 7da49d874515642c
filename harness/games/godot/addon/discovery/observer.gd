extends RefCounted
## Tells a search for the way into the game where one of its trials has led.
##
## A solo peer only tries the menus. A connection that it opens is noted, and closed before it has
## sent anything.

const BnClientLimit := preload("client_limit.gd")
const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("../read/nodes.gd")
const BnPlayer := preload("../read/player.gd")
const BnScreenControls := preload("screen_controls.gd")
const BnSourceHints := preload("source_hints.gd")

## It is set for the peers of a trial, and for no others.
const VARIABLE: String = "BOTNIGHT_OBSERVE"
## A node of this name appears once a solo peer has nothing more to show.
const SETTLED: String = "BotnightSettled"
const LOOK_EVERY_MS: int = 100
## How long a screen must stay as it is: a new one, the one that was just acted on, and one with no
## button, which may be a splash screen or a level that is loading.
const NEW_SCREEN_MS: int = 1200
const SAME_SCREEN_MS: int = 2500
const EMPTY_SCREEN_MS: int = 6000
const BRANCH_DEPTH: int = 4

var _root: Node
var _nodes: BnNodes
var _network: BnNetwork
var _controls: BnScreenControls
var _is_solo: bool
var _connection: Variant = null
var _screen: Array = []
var _is_new: bool = true
var _changed_ms: int = 0
var _looked_ms: int = 0


func _init(root: Node, nodes: BnNodes, network: BnNetwork, is_solo: bool) -> void:
	_root = root
	_nodes = nodes
	_network = network
	_is_solo = is_solo
	_controls = BnScreenControls.new(nodes)


static func is_wanted() -> bool:
	return OS.has_environment(VARIABLE)


## Must run before each poll. `has_started` is whether the start actions are done.
func watch(has_started: bool) -> void:
	if not _is_solo:
		return
	_hang_up(_root, BRANCH_DEPTH)
	var now_ms: int = Time.get_ticks_msec()
	if now_ms < _looked_ms + LOOK_EVERY_MS or _root.has_node(SETTLED):
		return
	_looked_ms = now_ms
	var screen: Array = _controls.usable_paths()
	if screen != _screen or not has_started:
		_is_new = screen != _screen
		_screen = screen
		_changed_ms = now_ms
	var rest_ms: int = NEW_SCREEN_MS if _is_new else SAME_SCREEN_MS
	var has_rested: bool = now_ms > _changed_ms + (rest_ms if screen else EMPTY_SCREEN_MS)
	if has_started and (_connection != null or has_rested):
		var sign := Node.new()
		sign.name = SETTLED
		_root.add_child(sign, false, Node.INTERNAL_MODE_FRONT)


## All that the search needs, in the form of an offer.
func observation() -> Dictionary:
	var scene: Node = _root.get_tree().current_scene
	var clients: Array = (Array(_network.peers()) + [_network.id()]).filter(_is_client)
	var found: Dictionary = {
		"scene": scene.scene_file_path if scene else "",
		"scene_node": _nodes.portable_path_of(scene) if scene else "",
		"buttons": _controls.buttons(),
		"fields": _controls.fields(),
		"tabs": _controls.tabs(),
		"inputs": InputMap.get_actions().filter(_is_own_input),
		"hints": BnSourceHints.gather(_nodes) if _is_solo else {},
		"can_disconnect": _is_client(_network.id()) and BnSourceHints.can_disconnect(),
		"connection": _connection,
		"is_online": _network.is_online(),
		"has_players": not clients.is_empty() and clients.all(_has_player),
		"has_own_player": _is_client(_network.id()) and _has_player(_network.id()),
	}
	return {"kind": "observation", "name": "", "args": found}


func _hang_up(node: Node, depth: int) -> void:
	var peer: MultiplayerPeer = node.multiplayer.multiplayer_peer if node.multiplayer else null
	var is_real: bool = peer != null and peer is not OfflineMultiplayerPeer
	if is_real and peer.get_connection_status() != MultiplayerPeer.CONNECTION_DISCONNECTED:
		_note(peer)
		peer.close()
	if depth > 0:
		for child: Node in node.get_children():
			_hang_up(child, depth - 1)


## A host may also call its own server, from a branch.
func _note(peer: MultiplayerPeer) -> void:
	var enet := peer as ENetMultiplayerPeer
	if peer.get_unique_id() == 1:
		var is_counted: bool = enet != null and enet.host != null
		var max_clients: Variant = BnClientLimit.of(enet.host) if is_counted else null
		_connection = {"serves": true, "max_clients": max_clients}
		return
	if enet:
		# Closing would otherwise send the call that is waiting.
		enet.get_peer(1).reset()
	if _connection == null:
		_connection = {"serves": false}


func _has_player(client: int) -> bool:
	return BnPlayer.find(client, _nodes) != null


static func _is_client(id: int) -> bool:
	return id > 1


static func _is_own_input(action: StringName) -> bool:
	return not action.begins_with("ui_")
