extends RefCounted
## Turns JSON into the types that a method or a property takes, so that the engine accepts it.

const BnValues := preload("../values.gd")

## The floats that are nearest to the ends of an int, and still within it.
const INT_LIMIT: float = 9223372036854774784.0
const EXACT_LIMIT: float = 9007199254740992.0
const PACKED_ITEMS: Dictionary[int, int] = {
	TYPE_PACKED_BYTE_ARRAY: TYPE_INT,
	TYPE_PACKED_INT32_ARRAY: TYPE_INT,
	TYPE_PACKED_INT64_ARRAY: TYPE_INT,
	TYPE_PACKED_FLOAT32_ARRAY: TYPE_FLOAT,
	TYPE_PACKED_FLOAT64_ARRAY: TYPE_FLOAT,
	TYPE_PACKED_STRING_ARRAY: TYPE_STRING,
	TYPE_PACKED_VECTOR2_ARRAY: TYPE_VECTOR2,
	TYPE_PACKED_VECTOR3_ARRAY: TYPE_VECTOR3,
	TYPE_PACKED_COLOR_ARRAY: TYPE_COLOR,
	TYPE_PACKED_VECTOR4_ARRAY: TYPE_VECTOR4,
}

## The first thing that did not fit, or nothing.
var error: String = ""

var _find_node: Callable


## `find_node` gives the node at a path, for an argument that is an object.
func _init(find_node: Callable) -> void:
	_find_node = find_node


## The arguments for a method, as `get_method_list` describes it.
func arguments(json: Array, method: Dictionary) -> Array:
	var most: int = method.args.size()
	var least: int = most - method.default_args.size()
	if json.size() < least or (json.size() > most and not method.flags & METHOD_FLAG_VARARG):
		var takes: String = signature(method)
		error = "%s does not take %d arguments" % [takes, json.size()]
		return []
	var values: Array = []
	for at: int in json.size():
		values.append(declared(json[at], method.args[at]) if at < most else to(json[at], TYPE_NIL))
	return values


## A value for an argument, as `get_method_list` describes it.
func declared(json: Variant, argument: Dictionary) -> Variant:
	var hints: Array = Array(argument.hint_string.split(";")).map(_type_named)
	if argument.type == TYPE_ARRAY and argument.hint == PROPERTY_HINT_ARRAY_TYPE:
		return like(json, Array([], hints[0], &"", null))
	if argument.type == TYPE_DICTIONARY and argument.hint == PROPERTY_HINT_DICTIONARY_TYPE:
		return like(json, Dictionary({}, hints[0], &"", null, hints[1], &"", null))
	return to(json, argument.type)


## A value of the same type as `model`, down to the types of a typed collection.
func like(json: Variant, model: Variant) -> Variant:
	if model is Array and json is Array:
		var items: Array = model.slice(0, 0)
		items.assign(json.map(_item.bind(model.get_typed_builtin())))
		return items
	if model is Dictionary and json is Dictionary:
		var table: Dictionary = model.duplicate()
		table.clear()
		for key: String in json:
			var value: Variant = _item(json[key], model.get_typed_value_builtin())
			table[_item(key, model.get_typed_key_builtin()) if model.is_typed_key() else key] = value
		return table
	return to(json, typeof(model))


func to(json: Variant, type: int) -> Variant:
	var value: Variant = null
	if type == TYPE_NIL:
		return _guess(json)
	if type in BnValues.MEMBERS:
		value = _assemble(json, type)
	elif type in PACKED_ITEMS and json is Array:
		value = type_convert(json.map(_item.bind(PACKED_ITEMS[type])), type)
	elif type == TYPE_PACKED_BYTE_ARRAY and json is String:
		value = json.to_utf8_buffer()
	elif type in [TYPE_INT, TYPE_FLOAT]:
		value = _number(json, type)
	elif type in [TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH] and typeof(json) <= TYPE_STRING:
		value = type_convert(json if json is String else str(_guess(json)), type)
	elif type == TYPE_OBJECT and json is String:
		value = load(json) if json.begins_with("res://") else _find_node.call(json)
	elif type == typeof(json):
		value = like(json, type_convert(null, type)) if type >= TYPE_DICTIONARY else json
	if value == null and error.is_empty():
		error = "%s is no %s" % [JSON.stringify(json).left(80), type_string(type)]
	return value


static func signature(method: Dictionary) -> String:
	var parts: Array[String] = []
	for argument: Dictionary in method.args:
		var type: String = ": " + type_string(argument.type) if argument.type != TYPE_NIL else ""
		parts.append(argument.name + type)
	return "%s(%s)" % [method.name, ", ".join(parts)]


## The fuzzer knows nothing of a collection's items, so one that does not fit becomes a zero.
func _item(json: Variant, type: int) -> Variant:
	var before: String = error
	var value: Variant = to(json, type)
	error = before
	return type_convert(null, type) if value == null else value


## With no type to go by: a whole number is an int, and a table of x, y and z is a vector.
func _guess(json: Variant) -> Variant:
	if json is float and absf(json) <= EXACT_LIMIT and json == floorf(json):
		return int(json)
	if json is String:
		return BnValues.NON_FINITE.get(json, json)
	if json is Dictionary:
		for type: int in [TYPE_VECTOR2, TYPE_VECTOR3]:
			var members: Array = BnValues.MEMBERS[type]
			if json.size() == members.size() and json.has_all(members):
				return _item(json, type)
	return like(json, type_convert(null, typeof(json))) if typeof(json) >= TYPE_DICTIONARY else json


func _assemble(json: Variant, type: int) -> Variant:
	var members: Array = BnValues.MEMBERS[type]
	if type == TYPE_COLOR and json is String:
		var color := Color.from_string(json, Color(NAN, NAN, NAN))
		return null if is_nan(color.r) else color
	var parts: Variant = json
	if json is Dictionary and json.has_all(members):
		parts = members.map(func(member: String) -> Variant: return json[member])
	if parts is not Array or parts.size() != members.size():
		return null
	var value: Variant = type_convert(null, type)
	for at: int in members.size():
		var part: Variant = to(parts[at], typeof(value[members[at]]))
		if part == null:
			return null
		value[members[at]] = part
	return value


static func _number(json: Variant, type: int) -> Variant:
	var number: Variant = json
	if json is String:
		number = json.to_float() if json.is_valid_float() else BnValues.NON_FINITE.get(json)
	if not (number is float or number is int):
		return null
	if type == TYPE_FLOAT:
		return float(number)
	if is_nan(number):
		return 0
	return int(clampf(number, -INT_LIMIT, INT_LIMIT)) if number == floorf(number) else null


## An enum's items are ints. Objects cannot be sent at all.
static func _type_named(name: String) -> int:
	for type: int in TYPE_MAX:
		if type != TYPE_OBJECT and type_string(type) == name:
			return type
	return TYPE_NIL if name in ["", "Variant"] else TYPE_INT
