extends RefCounted
## One node in a snapshot: what sort of thing it is, and the values that may matter.

const BnClockReads := preload("clock_reads.gd")
const BnEncoding := preload("encoding.gd")
const BnSources := preload("../launch/sources.gd")

const VARIABLES: StringName = &"botnight_variables"
const FROM_CLOCK: StringName = &"botnight_from_clock"
## Of a larger map only the size is compared.
const MOST_CELLS: int = 50_000

var node: Node
var kind: String = "plain"
var is_spatial: bool
var is_tangible: bool
## The script's variables that are read.
var variables: Array[StringName] = []
## What a snapshot last told of it.
var digest: int = 0
var json: String = ""

## The engine's properties that are read.
var _properties: Array[StringName] = []
var _is_control: bool
var _is_a_map: bool
## The property that gives it its colour, or nothing.
var _tint: StringName
## The digest of a map's data, and its fields then.
var _map_digest: int = 0
var _map: Dictionary = {}


func _init(of: Node) -> void:
	node = of
	variables = variables_of(node.get_script())
	_is_control = node is Control
	_is_a_map = node is TileMapLayer or node is GridMap
	if node is Control or node is Window or node is CanvasLayer:
		kind = "button" if node is BaseButton else "ui"
	elif node is StaticBody2D or node is StaticBody3D or node is CSGShape3D or _is_a_map:
		kind = "solid"
	elif node is RigidBody2D or node is RigidBody3D:
		kind = "dynamic"
	elif node is CollisionObject2D or node is CollisionObject3D:
		kind = "body"
	is_spatial = node is Node2D or node is Node3D
	is_tangible = kind in ["solid", "dynamic", "body"]
	if not _is_control and (is_spatial or kind == "ui"):
		_properties.append(&"visible")
	if node is Label or node is Label3D or node is Button or node is RichTextLabel:
		_properties.append(&"text")
	elif node is ProgressBar or node is TextureProgressBar:
		_properties.append(&"value")
	elif node is CollisionShape2D or node is CollisionShape3D:
		_properties.append(&"disabled")
	if node is ColorRect or node is Polygon2D:
		_tint = &"color"
	elif node is Sprite2D or node is AnimatedSprite2D or node is CollisionObject2D:
		_tint = &"modulate"
	elif node is MeshInstance3D:
		_tint = &"material_override"


## Those of one of the game's own scripts that hold plain data, and that no getter stands for.
static func variables_of(script: Script) -> Array[StringName]:
	if script == null or not script.resource_path.begins_with("res://"):
		return []
	if not script.has_meta(VARIABLES):
		var methods: Array = script.get_script_method_list()
		var names: Array = methods.map(func(it: Dictionary) -> String: return it.name)
		var found: Array[StringName] = []
		var is_traced: bool = BnSources.is_traced(script.resource_path, script.source_code)
		for it: Dictionary in script.get_script_property_list() if is_traced else []:
			var is_data: bool = (
				it.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and it.type not in BnEncoding.LOCAL_TYPES
			)
			if (
				is_data
				and "@%s_getter" % it.name not in names
				and not _names_a_getter(script, it.name)
			):
				found.append(it.name)
		script.set_meta(VARIABLES, found)
		script.set_meta(FROM_CLOCK, BnClockReads.variables(script.source_code if is_traced else ""))
	return script.get_meta(VARIABLES)


## Those of its variables that follow from the system's clock.
func from_clock() -> Array:
	return node.get_script().get_meta(FROM_CLOCK, []) if variables and node.get_script() else []


## Its values by name. Collections are the game's own, and not copies.
func read(with_place: bool) -> Dictionary:
	var values: Dictionary = {}
	for name: StringName in variables:
		var value: Variant = node.get(name)
		values[name] = value if typeof(value) < TYPE_DICTIONARY else BnEncoding.bounded(value)
	for name: StringName in _properties:
		values[name] = node.get(name)
	if _tint:
		values[&"color"] = _read_color()
	if _is_control:
		values[&"visible"] = (node as Control).is_visible_in_tree()
	elif _is_a_map:
		_read_map()
		values.merge(_map)
	elif with_place and is_spatial:
		values[&"position"] = node.get(&"global_position")
		if kind == "solid":
			values[&"rotation"] = node.get(&"global_rotation")
	return values


func _read_color() -> String:
	var tint: Variant = node.get(_tint)
	if tint is BaseMaterial3D:
		tint = tint.albedo_color
	return tint.to_html(false) if tint is Color else ""


## Where a map is solid, and apart from that all its tiles, which may only be decoration.
func _read_map() -> void:
	var digest_now: int = hash(node.get(&"tile_map_data" if node is TileMapLayer else &"data"))
	if digest_now != _map_digest:
		_map_digest = digest_now
		var cells: Array = node.call(&"get_used_cells")
		if cells.size() > MOST_CELLS:
			_map = {&"tiles": {"@size": cells.size()}}
			return
		cells.sort()
		var tile := Callable(
			node, &"get_cell_atlas_coords" if node is TileMapLayer else &"get_cell_item"
		)
		_map[&"cells"] = "layout %08x" % hash(cells.filter(_is_solid))
		_map[&"tiles"] = "layout %08x" % hash([cells, cells.map(tile)])


func _is_solid(cell: Variant) -> bool:
	var layer := node as TileMapLayer
	if layer == null:
		return true
	var tile: TileData = layer.get_cell_tile_data(cell) if layer.tile_set else null
	for physics: int in layer.tile_set.get_physics_layers_count() if tile else 0:
		if tile.get_collision_polygons_count(physics) > 0:
			return true
	return false


static func _names_a_getter(script: Script, variable: String) -> bool:
	if script == null:
		return false
	var text: String = script.source_code
	if "get =" in text or "get=" in text:
		var declared: String = "(?m)\\bvar %s\\b.*(?:\\n[ \\t]+.*){0,2}?\\bget\\s*=" % variable
		if RegEx.create_from_string(declared).search(text):
			return true
	return _names_a_getter(script.get_base_script(), variable)
