extends RefCounted
## Copies a value with a table in place of each record: an object of the game's own that is no node,
## such as a player's details or an item.
##
## Peers make their own records, and often keep things of their own in them. So fractions are left
## out, and so is what is named like a time or like one peer's point of view.

const BnVariables := preload("variables.gd")

## How deep records within records are opened. They may well refer to each other.
const DEEPEST: int = 2
const EXACT: Array[int] = [
	TYPE_BOOL, TYPE_INT, TYPE_STRING, TYPE_STRING_NAME, TYPE_VECTOR2I, TYPE_VECTOR3I, TYPE_COLOR
]

static var _personal := RegEx.create_from_string(
	"(?i)(^|_)(my|mine|me|self|local|remote|selected|last|ping|time|tick|frame|ms|msec|at)s?(_|$)"
)

## How many more values it may copy. It is negative once the copy has been given up.
var left: int


func _init(most_values: int) -> void:
	left = most_values


static func is_one(value: Variant) -> bool:
	return is_instance_valid(value) and value is RefCounted and value.get_script() != null


func copy(value: Variant, depth: int = DEEPEST) -> Variant:
	# A packed array is not walked, but is sent whole.
	left -= 1 + (value.size() if typeof(value) > TYPE_ARRAY else 0)
	if left < 0:
		return null
	if typeof(value) == TYPE_OBJECT:
		return _open(value, depth) if depth > 0 and is_one(value) else null
	if value is Array:
		return value.slice(0, left + 1).map(copy.bind(depth))
	if value is Dictionary:
		var table: Dictionary = {}
		for key: Variant in value.keys().slice(0, left + 1):
			table[key] = copy(value[key], depth)
		return table
	return value.duplicate() if typeof(value) > TYPE_ARRAY else value


## A resource that is in a file, as a kind of item is, goes by its path.
func _open(record: RefCounted, depth: int) -> Variant:
	if record is Resource and record.resource_path:
		return record.resource_path
	var table: Dictionary = {}
	for name: StringName in BnVariables.of(record.get_script()):
		var value: Variant = record.get(name)
		var is_data: bool = typeof(value) in EXACT or typeof(value) >= TYPE_DICTIONARY
		if (is_data or (depth > 1 and is_one(value))) and _personal.search(name) == null:
			table[name] = copy(value, depth - 1)
	return table if table else null
