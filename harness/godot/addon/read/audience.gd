extends RefCounted
## Which peers a node is sent to, as far as this peer decides that.

const BnBot := preload("../act/bot.gd")

const UNREADABLE: String = (
	"botnight: %s has a visibility filter, which no script can read, so it is not compared. "
	+ "Give the bot's script a function _visible_to(synchronizer, peer)"
)

var _bot: BnBot
var _id: int
var _peers: Array
## For each node that this peer's synchronizers hide from someone, who gets it, by instance id.
var _hidden: Dictionary[int, Array] = {}
## The same, as this round finds it.
var _hiding: Dictionary[int, Array] = {}
var _has_warned: bool = false


func _init(bot: BnBot) -> void:
	_bot = bot


## Begins a round of readings.
func begin(id: int, peers: PackedInt32Array) -> void:
	_id = id
	_peers = Array(peers)
	_peers.sort()
	_hidden = _hiding
	_hiding = {}


## The ids of those who should have an entity, or null for everyone. `node` is its synchronizer, if
## it has one.
func of(node: Node, root: Node, is_authority: bool) -> Variant:
	# Without the server's relay, a client reaches the server alone.
	var seen_by: Variant = _peers if is_authority and _id != 1 else null
	if is_authority and node is MultiplayerSynchronizer:
		if not node.public_visibility or _has_filter(node):
			seen_by = _shown_to(node)
			_hiding[root.get_instance_id()] = seen_by
	return _within_hidden(node, seen_by) if _hidden and _id == 1 else seen_by


func _shown_to(synchronizer: MultiplayerSynchronizer) -> Array:
	var is_filtered: bool = _has_filter(synchronizer)
	if is_filtered and not _bot.knows_visibility():
		if not _has_warned:
			print(UNREADABLE % synchronizer.get_path())
		_has_warned = true
		return []
	var is_shown: Callable = func(peer: int) -> bool:
		if not (synchronizer.public_visibility or synchronizer.get_visibility_for(peer)):
			return false
		return not is_filtered or _bot.is_visible_to(synchronizer, peer)
	return _peers.filter(is_shown)


## What is within a hidden node is not spawned either, whoever its authority is.
func _within_hidden(node: Node, seen_by: Variant) -> Variant:
	while node:
		var gate: Variant = _hidden.get(node.get_instance_id())
		if gate != null:
			seen_by = gate if seen_by == null else seen_by.filter(gate.has)
		node = node.get_parent()
	return seen_by


## A synchronizer processes only in order to run its filters.
static func _has_filter(synchronizer: MultiplayerSynchronizer) -> bool:
	return synchronizer.is_processing_internal() or synchronizer.is_physics_processing_internal()
