extends RefCounted
## The user's own script. Its public functions are actions.

const BnConversion := preload("conversion.gd")
const BnJob := preload("job.gd")

const KINDS: Dictionary[int, String] = {
	TYPE_BOOL: "bool",
	TYPE_INT: "integer",
	TYPE_FLOAT: "number",
	TYPE_STRING: "text",
	TYPE_STRING_NAME: "text",
	TYPE_NODE_PATH: "text",
}

var path: String = ""

var _instance: Object
var _methods: Dictionary[String, Dictionary] = {}


## Gives what is wrong, or nothing. `injected` has values for the script's variables, by name.
func load_into(root: Node, script_path: String, injected: Dictionary) -> String:
	if script_path.is_empty():
		return ""
	var script := load(script_path) as GDScript
	if script == null or not script.can_instantiate():
		return "the bot's script, %s, does not load" % script_path
	path = script.resource_path
	_instance = script.new()
	for variable: String in injected:
		_instance.set(variable, injected[variable])
	for method: Dictionary in script.get_script_method_list():
		if not (method.name.begins_with("_") or method.name.begins_with("@")):
			_methods[method.name] = method
	if _instance is Node:
		_instance.name = "BotnightBot"
		_instance.process_mode = Node.PROCESS_MODE_ALWAYS
		# As an internal child it is not among those that the game counts.
		root.add_child(_instance, false, Node.INTERNAL_MODE_FRONT)
	return ""


func has(action: String) -> bool:
	return action in _methods


func describe() -> Array[Dictionary]:
	var actions: Array[Dictionary] = []
	for method: Dictionary in _methods.values():
		var args: Array[Dictionary] = []
		for argument: Dictionary in method.args:
			var is_required: bool = args.size() < method.args.size() - method.default_args.size()
			var kind: String = KINDS.get(argument.type, "any")
			args.append({"name": argument.name, "kind": kind, "required": is_required})
		actions.append({"name": method.name, "about": "from %s" % path.get_file(), "args": args})
	return actions


## Gives why the action failed, or nothing.
func perform(job: BnJob, action: String, args: Dictionary, find_node: Callable) -> String:
	var method: Dictionary = _methods[action]
	var conversion := BnConversion.new(find_node)
	var values: Array = []
	for argument: Dictionary in method.args:
		var from_end: int = method.args.size() - values.size()
		if argument.name in args:
			values.append(conversion.declared(args[argument.name], argument))
		elif from_end <= method.default_args.size():
			values.append(method.default_args[-from_end])
		else:
			return "%s needs `%s`" % [action, argument.name]
	if conversion.error:
		return conversion.error
	var returned: Variant = await job.finish(Callable(_instance, action).bindv(values))
	if returned is bool and not returned:
		return "it returned false"
	return returned if returned is String else ""
