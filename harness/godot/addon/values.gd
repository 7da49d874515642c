extends RefCounted
## Godot's values as JSON.

## The members of each type that is written as a table. It may also be given as an array of them.
const MEMBERS: Dictionary[int, Array] = {
	TYPE_VECTOR2: ["x", "y"],
	TYPE_VECTOR2I: ["x", "y"],
	TYPE_VECTOR3: ["x", "y", "z"],
	TYPE_VECTOR3I: ["x", "y", "z"],
	TYPE_VECTOR4: ["x", "y", "z", "w"],
	TYPE_VECTOR4I: ["x", "y", "z", "w"],
	TYPE_QUATERNION: ["x", "y", "z", "w"],
	TYPE_COLOR: ["r", "g", "b", "a"],
	TYPE_RECT2: ["position", "size"],
	TYPE_RECT2I: ["position", "size"],
	TYPE_AABB: ["position", "size"],
	TYPE_PLANE: ["normal", "d"],
	TYPE_BASIS: ["x", "y", "z"],
	TYPE_TRANSFORM2D: ["x", "y", "origin"],
	TYPE_TRANSFORM3D: ["basis", "origin"],
	TYPE_PROJECTION: ["x", "y", "z", "w"],
}
const NON_FINITE: Dictionary[String, float] = {"nan": NAN, "inf": INF, "-inf": -INF}
const DEEPEST: int = 8


## A value as JSON can hold it. A text or a collection longer than `most` is cut, and ends in a
## digest of the whole.
static func encode(value: Variant, most: int, depth: int = DEEPEST) -> Variant:
	var type: int = typeof(value)
	var json: Variant = value
	if type == TYPE_FLOAT:
		json = value if is_finite(value) else str(value).replace("-nan", "nan")
	elif type == TYPE_VECTOR3 and value.is_finite():
		json = {"x": value.x, "y": value.y, "z": value.z}
	elif type in MEMBERS:
		json = {}
		for member: String in MEMBERS[type]:
			json[member] = encode(value[member], most)
	elif type == TYPE_OBJECT:
		json = _name_of(value) if is_instance_valid(value) else null
	elif type >= TYPE_DICTIONARY:
		json = _encode_collection(value, most, depth - 1) if depth > 0 else "..."
	elif type > TYPE_INT:
		json = _encode_text(str(value), most * 4)
	return json


## What the fuzzer may send for a type: a name, an array of shapes, or null if nothing can be sent.
static func shape(type: int) -> Variant:
	if type in MEMBERS:
		var zero: Variant = type_convert(null, type)
		return MEMBERS[type].map(
			func(member: String) -> Variant: return shape(typeof(zero[member]))
		)
	if type >= TYPE_ARRAY:
		return "list"
	var shapes: Dictionary[int, String] = {
		TYPE_NIL: "any",
		TYPE_BOOL: "bool",
		TYPE_INT: "integer",
		TYPE_FLOAT: "number",
		TYPE_STRING: "text",
		TYPE_STRING_NAME: "text",
		TYPE_NODE_PATH: "text",
		TYPE_DICTIONARY: "table",
	}
	return shapes.get(type)


static func _encode_text(text: String, most: int) -> String:
	if text.length() > most:
		return "%s... (%d in all, #%x)" % [text.left(most), text.length(), text.hash()]
	# The bare word stands for the number.
	return '"%s"' % text if text in NON_FINITE else text


static func _encode_collection(value: Variant, most: int, depth: int) -> Variant:
	var rest: String = "... (%d in all)" % value.size()
	if value is Dictionary:
		var keys: Array = value.keys()
		keys.sort()
		var table: Dictionary = {}
		for key: Variant in keys.slice(0, most):
			table[_encode_text(str(key), most * 4)] = encode(value[key], most, depth)
		if keys.size() > most:
			table[rest] = hash(keys.map(func(key: Variant) -> Variant: return value[key]))
		return table
	var items: Array = []
	for item: Variant in value.slice(0, most):
		items.append(encode(item, most, depth))
	if value.size() > most:
		items.append("%s #%x" % [rest, hash(value)])
	return items


static func _name_of(object: Object) -> String:
	if object is Node and object.is_inside_tree():
		return str(object.get_path()).trim_prefix("/root/")
	if object is Resource and object.resource_path:
		return object.resource_path
	return object.get_class()
