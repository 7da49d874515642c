extends RefCounted
## One reading of a node, such as `position`, `position:y`, `children` or `is_on_floor()`.
##
## The engine gives null for a name that it does not know. Here that is an error.

const BnNodes := preload("nodes.gd")
const BnSuggestions := preload("suggestions.gd")
const BnValues := preload("../values.gd")

const USEFUL: Array[String] = [
	"position", "global_position", "rotation", "velocity", "visible", "text", "disabled", "value"
]

var value: Variant
## Why there is no value, to follow the node's path.
var error: String = ""


## With no property, the value is a table of the node's useful ones.
func _init(node: Node, property: String) -> void:
	value = node if property else _summary(node)
	for name: String in property.split(":", false):
		if _has(value, name):
			value = _read(value, name)
		else:
			error = "has no `%s`%s" % [property, BnSuggestions.instead(name, _names(value))]
			value = null
			return


static func _has(holder: Variant, name: String) -> bool:
	if typeof(holder) != TYPE_OBJECT:
		return name in _names(holder)
	if not is_instance_valid(holder):
		return false
	if name.ends_with("()"):
		return holder.has_method(name.trim_suffix("()"))
	return name in holder or (name == "children" and holder is Node)


static func _read(holder: Variant, name: String) -> Variant:
	if holder is Dictionary:
		return holder.values()[_names(holder).find(name)]
	if holder is Object and name.ends_with("()"):
		return holder.call(name.trim_suffix("()"))
	if holder is Node and name not in holder:
		return _children(holder)
	return holder[name]


static func _names(holder: Variant) -> Array:
	if holder is Dictionary:
		return holder.keys().map(func(key: Variant) -> String: return str(key))
	if is_instance_valid(holder):
		var useful: Array = USEFUL.filter(func(name: String) -> bool: return name in holder)
		return _variables(holder) + useful
	return BnValues.MEMBERS.get(typeof(holder), [])


## In order of name, since peers may add them in different orders.
static func _children(node: Node) -> Array:
	var names: Array = node.get_children().map(BnNodes.shared_name_of)
	names.sort()
	return names


static func _summary(node: Node) -> Dictionary:
	var table: Dictionary = {
		"name": node.name,
		"class": node.get_class(),
		"authority": node.get_multiplayer_authority(),
		"children": _children(node),
	}
	for name: String in _names(node):
		table[name] = node.get(name)
	return table


static func _variables(object: Object) -> Array:
	var names: Array = []
	if object.get_script():
		for property: Dictionary in object.get_script().get_script_property_list():
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
				names.append(property.name)
	return names
