extends RefCounted
## The actions that send input events. Each gives why it failed, or nothing.

const BnJob := preload("job.gd")
const BnKeys := preload("keys.gd")

const TAP_S: float = 0.1
## The shortest and the longest time between two of the monkey's presses or releases.
const INPUT_INTERVAL_S := Vector2(0.05, 0.6)
const MOST_HELD: int = 3

var _random := RandomNumberGenerator.new()
## How many running actions hold each input, so that the first to end does not let go for all.
var _holds: Dictionary[String, int] = {}


## The session has seeded the engine's generator, and the game has not yet drawn from it.
func _init() -> void:
	_random.seed = randi()


## The project's own input actions, or the engine's arrows and accept if it has none.
static func input_actions() -> Array[String]:
	var own: Array[String] = []
	for action: String in InputMap.get_actions():
		if not action.begins_with("ui_"):
			own.append(action)
	if own.is_empty():
		own = ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"]
	return own


## Those that do not say that they end the game.
static func play_actions() -> Array[String]:
	return input_actions().filter(_is_play)


func do_press(job: BnJob, args: Dictionary) -> String:
	if not InputMap.has_action(args.action):
		return _unknown(args.action)
	var strength: float = args.get("strength", 1.0)
	if not (strength > 0.0 and strength <= 1.0):
		return "`strength` is %s. It must be more than 0, and at most 1" % strength
	await _hold(job, [_event(args.action, strength)], args.get("for", TAP_S))
	return ""


func do_key(job: BnJob, args: Dictionary) -> String:
	var error: String = BnKeys.check(args.key)
	if error.is_empty():
		await _hold(job, BnKeys.events(args.key), args.get("for", TAP_S))
	return error


func do_monkey(job: BnJob, args: Dictionary) -> String:
	var actions: Array = args.get("actions", [])
	actions = actions if actions else play_actions()
	if actions.is_empty():
		return "the input map has nothing to play with: give `actions`"
	for action: String in actions:
		if not InputMap.has_action(action):
			return _unknown(action)
	var held: Array[String] = []
	var until_s: float = Time.get_ticks_msec() / 1000.0 + args["for"]
	var left_s: float = args["for"]
	while left_s > 0.0 and not job.is_cancelled:
		var action: String = actions[_random.randi() % actions.size()]
		if action in held or held.size() == MOST_HELD:
			_send(_event(held.pop_at(maxi(held.find(action), 0))), false)
		else:
			held.append(action)
			_send(_event(action), true)
		await job.sleep(minf(_random.randf_range(INPUT_INTERVAL_S.x, INPUT_INTERVAL_S.y), left_s))
		left_s = until_s - Time.get_ticks_msec() / 1000.0
	for action: String in held:
		_send(_event(action), false)
	return ""


## However short the time, both `_process` and `_physics_process` get to see the input down.
func _hold(job: BnJob, events: Array[InputEvent], seconds: float) -> void:
	var physics_frame: int = Engine.get_physics_frames()
	for event: InputEvent in events:
		_send(event.duplicate(), true)
	await job.sleep(seconds)
	while Engine.get_physics_frames() == physics_frame:
		await job.frame()
	events.reverse()
	for event: InputEvent in events:
		_send(event, false)


func _send(event: InputEvent, pressed: bool) -> void:
	var input: String = event.action if event is InputEventAction else "key %d" % event.keycode
	_holds[input] = _holds.get(input, 0) + (1 if pressed else -1)
	if _holds[input] == int(pressed):
		event.pressed = pressed
		if event is InputEventKey:
			BnKeys.add_modifiers(event)
		# Unlike `Input.action_press`, this reaches `_input` as well as polling.
		Input.parse_input_event(event)
		Input.flush_buffered_events()


static func _event(action: String, strength: float = 1.0) -> InputEventAction:
	var event := InputEventAction.new()
	event.action = action
	event.strength = strength
	return event


static func _is_play(action: String) -> bool:
	return not (action.containsn("quit") or action.containsn("exit"))


static func _unknown(action: String) -> String:
	return "the input map has no action `%s`. It has: %s" % [action, ", ".join(input_actions())]
