extends RefCounted
## Puts right a game that noted its multiplayer id before the client was opened again.
##
## A client's id is 31 random bits, so whatever equals it is a copy of it.

const DEPTH: int = 3
const LARGEST: int = 1000


static func apply(node: Node, old: int, new: int) -> void:
	if old == new:
		return
	if node.get_multiplayer_authority() == old:
		node.set_multiplayer_authority(new, false)
	if str(old) in node.name:
		node.name = node.name.replace(str(old), str(new))
	_in_variables(node, old, new, DEPTH)
	for child: Node in node.get_children():
		apply(child, old, new)


static func _in_variables(object: Object, old: int, new: int, depth: int) -> void:
	var script: Script = object.get_script()
	if script == null:
		return
	for property: Dictionary in script.get_script_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			var value: Variant = object.get(property.name)
			if _holds(value, old, new, depth):
				object.set(property.name, new)


## Whether a value is the old id. Copies within it are replaced.
static func _holds(value: Variant, old: int, new: int, depth: int) -> bool:
	if depth == 0 or (typeof(value) == TYPE_OBJECT and not is_instance_valid(value)):
		return false
	if value is RefCounted:
		_in_variables(value, old, new, depth - 1)
	elif (value is Array or value is Dictionary) and value.size() <= LARGEST:
		for key: Variant in value.keys() if value is Dictionary else range(value.size()):
			if _holds(value[key], old, new, depth - 1):
				value[key] = new
			if key is int and key == old:
				value[new] = value[old]
				value.erase(old)
	return value is int and value == old
