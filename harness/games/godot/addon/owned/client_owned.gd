extends RefCounted
## Watches what clients own and synchronize, in every frame, for values that never take effect.
##
## Peers agree again a moment later, so no comparison at rest would show it.

const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("../read/nodes.gd")
const BnPulseCounter := preload("pulse_counter.gd")
const BnReplication := preload("../read/replication.gd")
const BnServerWrite := preload("server_write.gd")
const BnSkips := preload("../skips.gd")
const BnSyncedProperty := preload("synced_property.gd")

## How many synchronizers are watched at once.
const MOST_WATCHED: int = 16
const UNWATCHED: String = "lost writes and inputs of some synchronizers"

var _nodes: BnNodes
var _network: BnNetwork
var _skips: BnSkips
## The instance ids of the synchronizers that are new, and of others that are not watched.
var _new: Array[int] = []
var _unwatched: Dictionary[int, bool] = {}
## By a synchronizer's instance id.
var _watches: Dictionary[int, Watch] = {}
var _is_server: bool = false


class Watch:
	var owner_id: int
	var pulses: Array[BnPulseCounter] = []
	var writes: Array[BnServerWrite] = []

	func on_synchronized() -> void:
		for write: BnServerWrite in writes:
			write.receive()


func _init(nodes: BnNodes, network: BnNetwork, skips: BnSkips) -> void:
	_nodes = nodes
	_network = network
	_skips = skips


func follow(node: Node) -> void:
	if node is MultiplayerSynchronizer:
		# One that is only moved to another parent comes again.
		_unwatched.erase(node.get_instance_id())
		_new.append(node.get_instance_id())


## A client counts the pulses that it is about to send.
func before_poll() -> void:
	if _new:
		_consider(_new)
		_new = []
	for id: int in _watches:
		for watcher: RefCounted in _watches[id].writes if _is_server else _watches[id].pulses:
			watcher.call(&"watch")


## The server counts those that its game is about to see.
func after_poll() -> void:
	if _is_server:
		for id: int in _watches:
			for counter: BnPulseCounter in _watches[id].pulses:
				counter.watch()


## A snapshot's `pulses` and `undone`.
func take() -> Dictionary:
	_follow_handovers()
	var pulses: Array[Dictionary] = []
	var undone: Array[Dictionary] = []
	for watch: Watch in _watches.values():
		for it: BnPulseCounter in watch.pulses:
			if _is_server or (it.count > 0 and it.is_always_brief):
				pulses.append(it.property.entry(_nodes, {"count": it.count}))
		for it: BnServerWrite in watch.writes:
			if it.undone:
				undone.append(
					it.property.entry(_nodes, it.undone.merged({"owner": watch.owner_id}))
				)
				it.undone = {}
	var is_told := func(entry: Dictionary) -> bool: return not entry.is_empty()
	return {"pulses": pulses.filter(is_told), "undone": undone.filter(is_told)}


func _follow_handovers() -> void:
	var ids: Array[int] = _unwatched.keys()
	_unwatched.clear()
	for id: int in _watches.keys():
		if _owner_of(id) != _watches[id].owner_id:
			_watches.erase(id)
			ids.append(id)
	_consider(ids)


func _consider(ids: Array[int]) -> void:
	var own_id: int = _network.id()
	_is_server = own_id == 1
	for id: int in ids:
		var owner_id: int = _owner_of(id)
		var is_wanted: bool = owner_id > 1 and own_id in [1, owner_id]
		if is_wanted and _watches.size() < MOST_WATCHED:
			_watches[id] = _watch(instance_from_id(id), owner_id)
		elif owner_id > 0:
			_unwatched[id] = true
			if is_wanted:
				_skips.add_once("agrees", UNWATCHED, "clients own over %d" % MOST_WATCHED)


func _watch(synchronizer: MultiplayerSynchronizer, owner_id: int) -> Watch:
	var watch := Watch.new()
	watch.owner_id = owner_id
	for path: NodePath in BnReplication.properties(synchronizer):
		var property := BnSyncedProperty.new(synchronizer, path)
		var mode: int = synchronizer.replication_config.property_get_replication_mode(path)
		var is_always_sent: bool = mode == SceneReplicationConfig.REPLICATION_MODE_ALWAYS
		if property.read() is bool:
			watch.pulses.append(BnPulseCounter.new(property))
		elif _is_server and is_always_sent and BnServerWrite.suits(property):
			watch.writes.append(BnServerWrite.new(property))
	if watch.writes:
		synchronizer.synchronized.connect(watch.on_synchronized)
	return watch


## It is 0 if the synchronizer has left the tree.
static func _owner_of(id: int) -> int:
	var node: Node = instance_from_id(id)
	return node.get_multiplayer_authority() if node and node.is_inside_tree() else 0
