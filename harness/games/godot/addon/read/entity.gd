extends RefCounted
## One row of the view: some properties of some nodes, and what was last told of them.
##
## Hundreds are read several times a second, so the usual values are written as JSON directly.

const BnProperty := preload("property.gd")
const BnReplication := preload("replication.gd")
const BnValues := preload("../values.gd")
const BnWire := preload("../wire.gd")

## These mean something else in a view, so a property of such a name is written `.:name`.
const RESERVED: Array[String] = ["name", "kind", "map", "x", "y", "z", "authority", "seen_by"]
const MOST_ITEMS: int = 64
## A client's id is 31 random bits, and so nearly always more than this.
const LEAST_ID: int = 99_999

var id: int
var path: String
## The node whose authority is the entity's.
var node: Node
## The node that it is about.
var root: Node
var is_authority: bool = false
## Whether it is known to be a player, whatever its name.
var is_player: bool = false
## The peers that should have it, null for all, or a word for why that is not known.
var seen_by: Variant = null

## Whether the runner has it.
var _is_sent: bool = false
var _fields: Array[Field] = []
## What it was made from, by which a new name, place or configuration is noticed.
var _origin: Array
var _place := Vector3.INF
var _x: String
var _y: String
var _z: String


class Field:
	## Its change, up to the value.
	var opening: String
	## A synchronized property: its path from the root, the node that has it, and its path there.
	var path: NodePath
	var holder: Node
	var property: NodePath
	## Or else a property of the root, as `also` writes it.
	var reading: String
	## Of the value that was last told. A collection may be changed in place, and NaN equals
	## nothing.
	var digest: int
	var type: int
	## Whether that value has objects, whose contents its digest does not cover.
	var has_objects: bool
	var json: String


func _init(shared_path: String, authority_node: Node, root_node: Node) -> void:
	path = shared_path
	# 52 bits, which a JSON number holds exactly.
	id = path.md5_text().left(13).hex_to_int()
	node = authority_node
	root = root_node
	_origin = _find_origin()
	_x = _opening("x")
	_y = "]," + _opening("y")
	_z = "]," + _opening("z")


## Adds a property that its synchronizer sends.
func add_field(name: String, property: NodePath) -> void:
	var field: Field = _new_field(name)
	field.path = property
	field.property = NodePath(property.get_concatenated_subnames())


## Adds a property that `also` names.
func add_reading(property: String) -> void:
	_new_field(property).reading = property


func is_outdated() -> bool:
	return not is_instance_valid(root) or _find_origin() != _origin


## The multiplayer id that its root is named after, as players usually are, or 0.
func player_id() -> int:
	var number: int = absi(root.name.to_int())
	var is_the_hosts: bool = number == 1 and (root.name == "1" or root.name.containsn("player"))
	return number if is_the_hosts or number > LEAST_ID else 0


func mark(changes: PackedStringArray, authority: bool, viewers: Variant) -> void:
	if authority != is_authority:
		changes.append(_opening("authority") + _json(authority) + "]")
	if viewers != seen_by:
		changes.append(_opening("seen_by") + JSON.stringify(viewers) + "]")
	is_authority = authority
	seen_by = viewers


## Adds what has changed to `changes`, or all of it if the runner does not have it.
func read_into(changes: PackedStringArray) -> void:
	if not _is_sent:
		_introduce(changes)
	for field: Field in _fields:
		var value: Variant = _read(field)
		var digest: int = hash(value)
		if (
			digest != field.digest
			or typeof(value) != field.type
			or field.has_objects
			or not _is_sent
		):
			field.digest = digest
			field.type = typeof(value)
			var objects: Array[Object] = []
			var json: String = _json(value, objects)
			field.has_objects = not objects.is_empty()
			if json != field.json:
				field.json = json
				changes.append(field.opening + json + "]")
	_is_sent = true
	if root is Node3D:
		_locate(changes, (root as Node3D).global_position)
	elif root is Node2D:
		var point: Vector2 = (root as Node2D).global_position
		_locate(changes, Vector3(point.x, 0.0, point.y))


func _new_field(name: String) -> Field:
	var field := Field.new()
	field.opening = _opening(".:" + name if name in RESERVED else name)
	_fields.append(field)
	return field


func _find_origin() -> Array:
	var synchronizer := node as MultiplayerSynchronizer
	if synchronizer == null:
		return [node.get_path()]
	var config: SceneReplicationConfig = synchronizer.replication_config
	return [node.get_path(), synchronizer.root_path, config.get_properties() if config else null]


func _read(field: Field) -> Variant:
	if field.path.is_empty():
		return BnProperty.new(root, field.reading).value
	# The node that has it may come late, or be replaced.
	if not (is_instance_valid(field.holder) and field.holder.is_inside_tree()):
		field.holder = BnReplication.holder_of(node, field.path)
	return field.holder.get_indexed(field.property) if field.holder else null


func _introduce(changes: PackedStringArray) -> void:
	var scene: String = root.scene_file_path if root.scene_file_path else root.get_class()
	var kind: String = scene.get_file().get_basename().to_snake_case()
	changes.append(_opening("name") + BnWire.stringify(path) + "]")
	changes.append(_opening("kind") + _json("player" if is_player or player_id() else kind) + "]")


## The place is only for the viewer's dots, so millimetres will do.
func _locate(changes: PackedStringArray, place: Vector3) -> void:
	if not (place.length_squared() < 1e12):
		changes.append(str(_x, _json(place.x), _y, _json(place.y), _z, _json(place.z), "]"))
	elif place != _place:
		var mm := Vector3i(place * 1000.0)
		changes.append(str(_x, mm.x, "e-3", _y, mm.y, "e-3", _z, mm.z, "e-3]"))
	_place = place


func _opening(name: String) -> String:
	return "[%d,%s," % [id, BnWire.stringify(name)]


## Each object that the value has is added to `objects`.
static func _json(value: Variant, objects: Array[Object] = []) -> String:
	match typeof(value):
		TYPE_VECTOR3:
			var vector: Vector3 = value
			if vector.is_finite():
				var x: String = String.num_scientific(vector.x)
				var y: String = String.num_scientific(vector.y)
				return str('{"x":', x, ',"y":', y, ',"z":', String.num_scientific(vector.z), "}")
		TYPE_VECTOR2:
			var vector: Vector2 = value
			if vector.is_finite():
				var x: String = String.num_scientific(vector.x)
				return str('{"x":', x, ',"y":', String.num_scientific(vector.y), "}")
		TYPE_FLOAT:
			if is_finite(value):
				return String.num_scientific(value)
		TYPE_INT, TYPE_BOOL:
			return str(value)
	return BnWire.stringify(BnValues.encode(BnValues.unfold(value, objects), MOST_ITEMS))
