extends RefCounted
## Finds the game's connection, wherever in the tree it is, and keeps it on the run's own ports.

## The connection cannot be put behind a link.
signal failed(why: String)

const BnRenumber := preload("renumber.gd")
const BnReroute := preload("reroute.gd")
const BnSetup := preload("../launch/setup.gd")
const BnWire := preload("../wire.gd")

## A server holds this port, and sends nothing on it, for as long as it may be on a hard-coded one.
## So the servers of a machine start one at a time, and one that dies frees the lock.
const START_LOCK_PORT: int = 28417
const START_LOCK_TIMEOUT_MS: int = 20_000
## The same for a client that is leaving.
const LEAVE_LOCK_PORT: int = 28418
const LEAVE_LOCK_TIMEOUT_MS: int = 4000
const LEAVE_DELAY_MS: int = 150
## How deep in the tree a branch with a MultiplayerAPI of its own is looked for.
const BRANCH_DEPTH: int = 4
const HANGING_UP: Array[ENetPacketPeer.PeerState] = [
	ENetPacketPeer.STATE_DISCONNECT_LATER,
	ENetPacketPeer.STATE_DISCONNECTING,
	ENetPacketPeer.STATE_DISCONNECTED,
]

## The API that serves, or that calls the server. Until there is one, the tree's own.
var api: MultiplayerAPI
## Whether the game has hosted or called in this life.
var has_tried: bool = false
## Why the server ended the connection, if it did.
var disconnect_reason: String = ""

var _tree: SceneTree
var _setup: BnSetup
var _wire: BnWire
var _lock := PacketPeerUDP.new()
var _port: int = 0
var _apis: Array[MultiplayerAPI] = []
var _lone_peer: ENetMultiplayerPeer
## The ENet connections that are where they should be, by instance id.
var _rerouted: Dictionary[int, bool] = {}


func _init(tree: SceneTree, setup: BnSetup, wire: BnWire) -> void:
	_tree = tree
	_setup = setup
	_wire = wire
	api = tree.get_multiplayer()


## Waits until no other server on this machine is starting.
func take_start_lock() -> void:
	if _setup.serves():
		_hold(START_LOCK_PORT, START_LOCK_TIMEOUT_MS)


## The usual case, made cheap: one connection, which is open and has been seen to.
func is_undisturbed() -> bool:
	if _setup.role == "solo":
		return true
	if _lone_peer == null or api.multiplayer_peer != _lone_peer:
		return false
	var is_open: bool = _lone_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED
	return is_open and _lone_peer.host.get_instance_id() in _rerouted


## Must run before each poll unless all is undisturbed, so that no hard-coded address is called.
func watch() -> void:
	if not is_online():
		_apis.clear()
		_find_apis(_tree.root, BRANCH_DEPTH)
	for it: MultiplayerAPI in _apis:
		if _is_active(it.multiplayer_peer):
			_reroute(it)
	_lone_peer = api.multiplayer_peer as ENetMultiplayerPeer if _apis.size() == 1 else null


## Whether the game is serving, or has been let in by its server.
func is_online() -> bool:
	var peer: MultiplayerPeer = api.multiplayer_peer
	if not (has_tried and _is_active(peer)):
		return false
	if _setup.serves():
		return peer.get_unique_id() == 1
	return 1 in api.get_peers() and not _is_hanging_up(peer)


## Why it is not online.
func unready_reason() -> String:
	if not has_tried:
		return "the game has not %s a server" % ("started" if _setup.serves() else "called")
	if not _is_active(api.multiplayer_peer) or _is_hanging_up(api.multiplayer_peer):
		return "its server is closed" if _setup.serves() else "it is not connected to its server"
	if api.multiplayer_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTING:
		return "its server has not answered"
	return "it is authenticating"


## This peer's multiplayer id. With no connection it is 1, as the engine has it.
func id() -> int:
	return api.multiplayer_peer.get_unique_id() if _is_active(api.multiplayer_peer) else 1


func peers() -> PackedInt32Array:
	return api.get_peers() if _is_active(api.multiplayer_peer) else PackedInt32Array()


## The longest round trip that ENet now expects to any peer.
func round_trip_ms() -> float:
	var peer := api.multiplayer_peer as ENetMultiplayerPeer
	var longest_ms: float = 0.0
	for it: ENetPacketPeer in peer.host.get_peers() if _is_active(peer) and peer.host else []:
		if it.is_active():
			var mean_ms: float = it.get_statistic(ENetPacketPeer.PEER_ROUND_TRIP_TIME)
			var spread_ms: float = it.get_statistic(ENetPacketPeer.PEER_ROUND_TRIP_TIME_VARIANCE)
			longest_ms = maxf(longest_ms, mean_ms + spread_ms)
	return longest_ms


## A server that is ready with no MultiplayerAPI has sockets of its own, on the port it was given.
func assume_listening() -> void:
	if _setup.serves() and _port == 0:
		_listen_on(_setup.port)


## Clients that are stopped together leave some frames apart, as players would.
func close() -> void:
	if not _is_active(api.multiplayer_peer):
		return
	if _setup.role == "client":
		_hold(LEAVE_LOCK_PORT, LEAVE_LOCK_TIMEOUT_MS)
		OS.delay_msec(LEAVE_DELAY_MS)
	api.multiplayer_peer.close()
	_lock.close()


func _hold(port: int, timeout_ms: int) -> void:
	var deadline_ms: int = Time.get_ticks_msec() + timeout_ms
	while _lock.bind(port, _setup.host) != OK and Time.get_ticks_msec() < deadline_ms:
		OS.delay_msec(20)


func _find_apis(node: Node, depth: int) -> void:
	if node.multiplayer and node.multiplayer not in _apis:
		# A host's own client can only call once its server has been moved.
		_apis.insert(0 if _is_serving(node.multiplayer) else _apis.size(), node.multiplayer)
	if depth > 0:
		for child: Node in node.get_children():
			_find_apis(child, depth - 1)


func _reroute(it: MultiplayerAPI) -> void:
	var peer := it.multiplayer_peer as ENetMultiplayerPeer
	if peer == null or (peer.get_unique_id() == 1) != _setup.serves() and _port == 0:
		_refuse(it.multiplayer_peer)
		return
	if peer.host == null or peer.host.get_instance_id() in _rerouted:
		return
	var error: String = _serve(it, peer) if peer.get_unique_id() == 1 else _call(it, peer)
	if error:
		failed.emit(error)
	else:
		_rerouted[peer.host.get_instance_id()] = true


func _serve(it: MultiplayerAPI, peer: ENetMultiplayerPeer) -> String:
	var error: String = BnReroute.server(peer, _setup.host, _port if _port else _setup.port)
	if error.is_empty():
		api = it
		has_tried = true
		_listen_on(peer.host.get_local_port())
	return error


## In a server, a client is the host's own player on a branch, and calls it directly.
func _call(it: MultiplayerAPI, peer: ENetMultiplayerPeer) -> String:
	var old_id: int = peer.get_unique_id()
	var error: String = BnReroute.client(peer, _setup.host, _port if _port else _setup.port)
	if error.is_empty():
		BnRenumber.apply(_tree.root, old_id, peer.get_unique_id())
	if not _setup.serves():
		api = it
		has_tried = true
		disconnect_reason = ""
		if not peer.peer_disconnected.is_connected(_on_peer_disconnected):
			peer.peer_disconnected.connect(_on_peer_disconnected)
	return error


func _refuse(peer: MultiplayerPeer) -> void:
	var key: String = "game.start.%s" % _setup.role
	if peer is not ENetMultiplayerPeer:
		var what: String = "the game uses %s, which goes around the links" % peer.get_class()
		failed.emit("%s: they carry UDP. Have it use ENetMultiplayerPeer in tests" % what)
	elif not _setup.serves():
		failed.emit("the game started a server, but this peer is a client. Check %s" % key)
	else:
		failed.emit("the game called a server, but this peer should be one. Check %s" % key)
	if peer is ENetMultiplayerPeer and peer.get_unique_id() != 1:
		peer.get_peer(1).reset()
	peer.close()


func _listen_on(port: int) -> void:
	_lock.close()
	if port != _port:
		_port = port
		_wire.send({"type": "listening", "port": port})


func _on_peer_disconnected(_id: int) -> void:
	disconnect_reason = "disconnected"


## Whether a client has itself begun to end its connection, which stays open until a later poll.
static func _is_hanging_up(peer: MultiplayerPeer) -> bool:
	if peer is not ENetMultiplayerPeer or peer.get_unique_id() == 1:
		return false
	return peer.get_peer(1).get_state() in HANGING_UP


static func _is_serving(it: MultiplayerAPI) -> bool:
	return _is_active(it.multiplayer_peer) and it.multiplayer_peer.get_unique_id() == 1


static func _is_active(peer: MultiplayerPeer) -> bool:
	if peer == null or peer is OfflineMultiplayerPeer:
		return false
	return peer.get_connection_status() != MultiplayerPeer.CONNECTION_DISCONNECTED
