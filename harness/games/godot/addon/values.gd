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
## These hold no object and no fraction.
const WHOLE_ARRAYS: Array[int] = [
	TYPE_PACKED_BYTE_ARRAY,
	TYPE_PACKED_INT32_ARRAY,
	TYPE_PACKED_INT64_ARRAY,
	TYPE_PACKED_STRING_ARRAY
]
const NON_FINITE: Dictionary[String, float] = {"nan": NAN, "inf": INF, "-inf": -INF}
const DEEPEST: int = 8
## Only a collection that holds itself goes deeper.
const DEEPEST_DIGEST: int = 32


## A value as JSON can hold it. What a text or a collection has beyond `most` items or `depth`
## levels is given as a digest, which is the same on every peer.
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
		json = _encode_collection(value, most if depth > 0 else 0, depth - 1)
	elif type > TYPE_INT:
		json = _encode_text(str(value), most * 4)
	return json


## Whether `encode` would give all of a value.
static func fits(value: Variant, most: int, depth: int = DEEPEST) -> bool:
	if typeof(value) < TYPE_DICTIONARY:
		return value is not String or value.length() <= most * 4
	if value.size() > (most if depth > 0 else 0):
		return false
	var items: Array = value.values() if value is Dictionary else value if value is Array else []
	return items.all(fits.bind(most, depth - 1))


## A value with a table of its contents in place of each object that has no path to go by. Each
## object that is opened is added to `objects`, and is only named if it comes again.
static func unfold(value: Variant, objects: Array[Object], depth: int = DEEPEST_DIGEST) -> Variant:
	if typeof(value) == TYPE_OBJECT:
		if not is_instance_valid(value) or value in objects:
			return value
		objects.append(value)
		return unfold(_contents(value), objects, depth - 1) if _has_contents(value) else value
	if depth > 0 and value is Array:
		return value.map(unfold.bind(objects, depth - 1))
	if depth > 0 and value is Dictionary:
		var table: Dictionary = {}
		for key: Variant in _sorted_keys(value):
			table[key] = unfold(value[key], objects, depth - 1)
		return table
	return value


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
	if value is Dictionary:
		var keys: Array = _sorted_keys(value)
		var table: Dictionary = {}
		for key: Variant in keys.slice(0, most):
			table[_encode_text(str(key), most * 4)] = encode(value[key], most, depth)
		if keys.size() > most:
			var pair: Callable = func(key: Variant) -> Array: return [key, value[key]]
			table["..."] = _summarize(keys.slice(most).map(pair))
		return table
	var items: Array = []
	for item: Variant in value.slice(0, most):
		items.append(encode(item, most, depth))
	if value.size() > most:
		items.append(_summarize(value.slice(most)))
	return items


## Stands for the items that were cut. A number among them that is not finite is shown.
static func _summarize(rest: Variant) -> Variant:
	var non_finite: Array = []
	var text: String = "%d more, #%x" % [rest.size(), _digest(rest, non_finite, DEEPEST_DIGEST)]
	return [text, non_finite[0]] if non_finite else text


## Unlike `hash`, it does not depend on an object's address or on the order of a table.
static func _digest(value: Variant, non_finite: Array, depth: int) -> int:
	var type: int = typeof(value)
	var parts: Array = []
	if type == TYPE_OBJECT:
		return hash(encode(value, 0))
	if type == TYPE_FLOAT and not is_finite(value):
		non_finite.append(encode(value, 0))
	elif type == TYPE_DICTIONARY:
		for key: Variant in _sorted_keys(value):
			parts.append_array([key, value[key]])
	elif type >= TYPE_ARRAY and type not in WHOLE_ARRAYS:
		parts = Array(value)
	elif type in MEMBERS:
		parts = MEMBERS[type].map(func(member: String) -> Variant: return value[member])
	if parts.is_empty() or depth == 0:
		return hash([type, value if parts.is_empty() else null])
	return hash(parts.map(_digest.bind(non_finite, depth - 1)))


static func _sorted_keys(table: Dictionary) -> Array:
	var sorted: Dictionary = table.duplicate()
	sorted.sort()
	return sorted.keys()


## A node in the tree is told by its path, and so is a file that has no script.
static func _has_contents(object: Object) -> bool:
	if object is Node and object.is_inside_tree():
		return false
	return object.get_script() or not (object is Resource and object.resource_path)


## A script's variables, or else what the engine would save.
static func _contents(object: Object) -> Dictionary:
	var usage: int = (
		PROPERTY_USAGE_SCRIPT_VARIABLE if object.get_script() else PROPERTY_USAGE_STORAGE
	)
	var table: Dictionary = {"@": _name_of(object)}
	for property: Dictionary in object.get_property_list():
		if property.usage & usage:
			table[property.name] = object.get(property.name)
	return table


static func _name_of(object: Object) -> String:
	if object is Node and object.is_inside_tree():
		return str(object.get_path()).trim_prefix("/root/")
	if object is Resource and object.resource_path:
		return object.resource_path
	return object.get_class()
