extends Logger
## Hears the errors of the game and the engine, on any thread, and words them with file and line.

## What the engine says when a packet outlives its node or its peer, as happens in any game.
const RACES: Array[String] = [
	"Ignoring sync data from non-authority or for missing node",
	"Ignoring delta for non-authority or invalid synchronizer",
	"Failed to get cached node from peer",
	"not found in cache of peer",
	"Invalid packet received. Requested node was not found",
	"Unable to send packet on channel",
]
## Parts of the engine that complain only because there is no screen.
const HEADLESS: Array[String] = ["servers/rendering/dummy/", "servers/display"]
const MOST_AT_ONCE: int = 20
const LONGEST: int = 1000
const CALLERS: int = 3

var has_news: bool = false
var has_parse_error: bool = false
## The newest error that a call of the add-on's caused, or that the bot's script ran into.
var blamed: String = ""
var bot_path: String = ""

var _folder: String = get_script().resource_path.get_base_dir()
var _mutex := Mutex.new()
var _heard: Array[String] = []
## The engine's failed look-up of a node, which the error after it explains.
var _look_up: String = ""


func take() -> Array[String]:
	_mutex.lock()
	var heard: Array[String] = _heard
	_heard = []
	has_news = false
	if _look_up:
		heard.append(_look_up)
		_look_up = ""
	_mutex.unlock()
	return heard


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	if error_type == ERROR_TYPE_WARNING or HEADLESS.any(file.contains):
		return
	var what: String = (rationale if rationale else code).left(LONGEST)
	var stack: Array[String] = _stack(script_backtraces)
	var is_script_error: bool = error_type == ERROR_TYPE_SCRIPT
	var here: String = "%s:%d" % [file, line]
	if is_script_error and not (stack and stack[0].begins_with(here)):
		stack.push_front(here)
	var places: Array = stack.filter(func(it: String) -> bool: return not it.begins_with(_folder))
	var place: String = ", from ".join(places.slice(0, CALLERS))
	var error: String = "%s (%s)" % [what, place if place else "the engine's %s" % function]

	_mutex.lock()
	has_news = true
	has_parse_error = has_parse_error or (is_script_error and what.begins_with("Parse Error"))
	if RACES.any(what.contains):
		_look_up = ""
	elif stack.is_empty() and what.begins_with("Node not found"):
		_look_up = error
	elif stack and places.is_empty() and not is_script_error:
		blamed = what
	else:
		if bot_path and is_script_error and file == bot_path:
			blamed = error
		_hear(error if is_script_error or not stack.is_empty() else _after_look_up(error))
	_mutex.unlock()


func _after_look_up(error: String) -> String:
	var whole: String = "%s: %s" % [_look_up, error] if _look_up else error
	_look_up = ""
	return whole


func _hear(error: String) -> void:
	if _heard.size() < MOST_AT_ONCE and error not in _heard:
		_heard.append(error)


static func _stack(backtraces: Array[ScriptBacktrace]) -> Array[String]:
	var stack: Array[String] = []
	for trace: ScriptBacktrace in backtraces:
		for at: int in trace.get_frame_count():
			var place: String = "%s:%d" % [trace.get_frame_file(at), trace.get_frame_line(at)]
			stack.append("%s in %s" % [place, trace.get_frame_function(at)])
	return stack
