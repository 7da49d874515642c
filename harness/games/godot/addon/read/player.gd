extends RefCounted
## One client's player on this peer: which node it is, and whether input has moved it.
##
## A coordinate that changes with no input, as height does in a fall, is left out.

const BnNodes := preload("nodes.gd")

## The least change of a coordinate that is drift, and the least that is a move. The first is so
## much smaller that what passes for rest cannot add up to a move.
const DRIFT: float = 0.0001
const MOVE: float = 0.05
const MOST_BODIES: int = 8
const SEARCH_EVERY_MS: int = 200

var id: int
## Where it was last found. It is empty if it never was.
var path: String = ""

var _nodes: BnNodes
## Its root, and the physics bodies within it, one of which may be what moves.
var _parts: Array[Node] = []
var _searched_ms: int = 0
var _pose := PackedFloat64Array()
## Indexes into a pose.
var _drifting: Dictionary[int, bool] = {}


func _init(client: int, nodes: BnNodes) -> void:
	id = client
	_nodes = nodes
	_search()


## The first node that shows the surest sign of being a client's player, or null.
static func find(client: int, nodes: BnNodes) -> Node:
	var spatial: Array[Node] = nodes.all("Node2D") + nodes.all("Node3D")
	for is_its: Callable in [_is_named, _is_owned, _has_owned_child, _holds_id]:
		var at: int = spatial.find_custom(is_its.bind(client))
		if at >= 0:
			return spatial[at]
	return null


func forget_drift() -> void:
	_drifting.clear()
	_pose = _read_pose()


## Call it in each frame while nobody presses anything.
func note_drift() -> void:
	for coordinate: int in _changes(_read_pose(), DRIFT):
		_drifting[coordinate] = true


func is_drifting() -> bool:
	return not _drifting.is_empty()


## Whether it has moved or turned since this was last true.
func has_moved() -> bool:
	var pose: PackedFloat64Array = _read_pose()
	var moved: bool = _changes(pose, MOVE).any(func(it: int) -> bool: return it not in _drifting)
	if moved:
		_pose = pose
	return moved


func _changes(pose: PackedFloat64Array, least: float) -> Array:
	var has_changed := func(at: int) -> bool: return absf(pose[at] - _pose[at]) > least
	return range(mini(pose.size(), _pose.size())).filter(has_changed)


## Each part's place and rotation. It is empty while the player is gone, as before a respawn.
func _read_pose() -> PackedFloat64Array:
	var pose := PackedFloat64Array()
	for part: Variant in _parts:
		if not is_instance_valid(part) or not part.is_inside_tree():
			if Time.get_ticks_msec() > _searched_ms + SEARCH_EVERY_MS:
				_search()
			return PackedFloat64Array()
		var place: Variant = part.global_position
		var turn: Variant = part.global_rotation
		if part is Node3D:
			pose.append_array([place.x, place.y, place.z, turn.x, turn.y, turn.z])
		else:
			pose.append_array([place.x, place.y, turn])
	return pose


func _search() -> void:
	_searched_ms = Time.get_ticks_msec()
	var root: Node = find(id, _nodes)
	if root:
		var bodies: String = "PhysicsBody3D" if root is Node3D else "PhysicsBody2D"
		_parts = root.find_children("*", bodies, true, false).slice(0, MOST_BODIES)
		_parts.push_front(root)
		path = _nodes.path_of(root)
		_pose = _read_pose()


static func _is_named(node: Node, client: int) -> bool:
	return str(client) in node.name


static func _is_owned(node: Node, client: int) -> bool:
	return node.get_multiplayer_authority() == client


## As when the server moves a body by what its client's input node says.
static func _has_owned_child(node: Node, client: int) -> bool:
	var is_body: bool = node is CollisionObject2D or node is CollisionObject3D
	return is_body and node.get_children().any(_is_owned.bind(client))


static func _holds_id(node: Node, client: int) -> bool:
	var script: Script = node.get_script()
	for variable: Dictionary in script.get_script_property_list() if script else []:
		if variable.type in [TYPE_INT, TYPE_NIL] and is_same(node.get(variable.name), client):
			return true
	return false
