extends RefCounted
## When each node that a packet can name left the tree, and whether the network told it to.

const BnNetwork := preload("../net/network.gd")

## Longer than ENet tries to deliver any packet.
const KEPT_MS: int = 60_000

## When a synchronizer last left the tree, or -INF.
var synchronizer_ms: float = -INF

var _tree: SceneTree
var _network: BnNetwork
## By absolute path, oldest first.
var _removals: Dictionary[String, Removal] = {}
var _is_polling: bool = false
## Objects put in the tree's deletion queue before and after the poll. The queue is emptied in
## order, so what goes between the two was freed by a handler of some packet.
var _before_poll: Object
var _after_poll: Object


class Removal:
	var at_ms: int
	## Whether this peer was the server or the node's authority, or acted on a packet.
	var is_authorized: bool


func _init(tree: SceneTree, network: BnNetwork) -> void:
	_tree = tree
	_network = network
	tree.node_removed.connect(_on_node_removed)


func before_poll() -> void:
	_is_polling = true
	_before_poll = _queue_marker()


func after_poll() -> void:
	_is_polling = false
	_after_poll = _queue_marker()


## The last removal of a node at that absolute path, or null.
func at(path: String) -> Removal:
	return _removals.get(path)


func _queue_marker() -> Object:
	var marker := Object.new()
	_tree.queue_delete(marker)
	return marker


func _on_node_removed(node: Node) -> void:
	if node is MultiplayerSynchronizer:
		synchronizer_ms = Time.get_ticks_msec()
	elif not (node is MultiplayerSpawner or _has_rpcs(node)):
		return
	var removal := Removal.new()
	removal.at_ms = Time.get_ticks_msec()
	removal.is_authorized = (
		_is_polling
		or (is_instance_valid(_after_poll) and not is_instance_valid(_before_poll))
		or _network.id() in [1, node.get_multiplayer_authority()]
	)
	var path: String = node.get_path()
	_removals.erase(path)
	_removals[path] = removal
	_forget_oldest(removal.at_ms)


func _forget_oldest(now_ms: int) -> void:
	for path: String in _removals:
		if _removals[path].at_ms + KEPT_MS < now_ms:
			_removals.erase(path)
		return


static func _has_rpcs(node: Node) -> bool:
	var script: Script = node.get_script()
	return (script and script.get_rpc_config()) or node.get_node_rpc_config()
