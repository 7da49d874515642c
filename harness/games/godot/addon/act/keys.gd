extends RefCounted
## A key's name, such as `W` or `Ctrl+Shift+S`, as the events that a keyboard would send.

const MODIFIERS: Array[Key] = [KEY_SHIFT, KEY_CTRL, KEY_ALT, KEY_META]


## Why it names no key, or nothing.
static func check(name: String) -> String:
	var parts: PackedStringArray = name.split("+")
	for part: String in parts.slice(0, -1):
		if _code(part) not in MODIFIERS:
			return "`%s` in `%s` is no modifier. There are Shift, Ctrl, Alt and Meta" % [part, name]
	if _code(parts[-1]) in [KEY_NONE, KEY_UNKNOWN]:
		return "there is no key `%s`. Keys have names such as W, 1, Space and Shift+Tab" % name
	return ""


## An event for each key, in the order in which they go down.
static func events(name: String) -> Array[InputEvent]:
	var found: Array[InputEvent] = []
	for part: String in name.split("+"):
		var event := InputEventKey.new()
		# An input map may name a key in any of these three ways.
		event.keycode = _code(part)
		event.physical_keycode = event.keycode
		event.key_label = event.keycode
		if event.keycode in MODIFIERS:
			event.location = KEY_LOCATION_LEFT
		found.append(event)
	return found


## Gives an event the modifiers that are down now, and the character that it then types.
static func add_modifiers(event: InputEventKey) -> void:
	event.shift_pressed = _modifies(KEY_SHIFT, event)
	event.ctrl_pressed = _modifies(KEY_CTRL, event)
	event.alt_pressed = _modifies(KEY_ALT, event)
	event.meta_pressed = _modifies(KEY_META, event)
	var is_typed: bool = event.pressed and not (event.ctrl_pressed or event.meta_pressed)
	if is_typed and event.keycode < KEY_SPECIAL:
		var character: String = char(event.keycode)
		event.unicode = (character if event.shift_pressed else character.to_lower()).unicode_at(0)


static func _modifies(modifier: Key, event: InputEventKey) -> bool:
	return event.keycode != modifier and Input.is_key_pressed(modifier)


static func _code(name: String) -> Key:
	return OS.find_keycode_from_string(name.strip_edges())
