extends RefCounted
## One life of one peer: joins the add-on's parts to the game's frames and to the runner.

const BnActions := preload("act/actions.gd")
const BnBot := preload("act/bot.gd")
const BnClock := preload("clock.gd")
const BnErrors := preload("errors.gd")
const BnMainScene := preload("launch/main_scene.gd")
const BnNetwork := preload("net/network.gd")
const BnNodes := preload("read/nodes.gd")
const BnOffers := preload("read/offers.gd")
const BnSetup := preload("launch/setup.gd")
const BnStanding := preload("launch/standing.gd")
const BnState := preload("read/state.gd")
const BnUpdates := preload("read/updates.gd")
const BnView := preload("read/view.gd")
const BnWire := preload("wire.gd")

const PROTOCOL: int = 1
## Work is several times dearer just after a sleep, while the CPU's caches are cold. So what need
## not be done in every frame is done together, in one of a few.
const CHORES_EVERY_US: int = 60_000
const SAMPLES_EVERY_US: int = 190_000

var _tree: SceneTree
var _errors := BnErrors.new()
var _setup := BnSetup.new()
var _wire := BnWire.new()
var _bot := BnBot.new()
var _clock: BnClock
var _network: BnNetwork
var _nodes: BnNodes
var _actions: BnActions
var _state: BnState
var _standing: BnStanding
var _updates: BnUpdates
var _view: BnView

var _iteration: int = -1
var _chores_due_us: int = 0
var _samples_due_us: int = 0
var _is_over: bool = false


## Runs before the game's autoloads are loaded, so that their errors are heard.
func _init(tree: SceneTree) -> void:
	OS.add_logger(_errors)
	seed(_setup.seed)
	_tree = tree
	_clock = BnClock.new(_setup.epoch_us, _setup.fps)
	_network = BnNetwork.new(tree, _setup, _wire)
	_nodes = BnNodes.new(tree.root, _setup, _network)
	_actions = BnActions.new(_setup.actions, _nodes, _network, _bot, _errors)
	_state = BnState.new(_setup, _nodes, _network)
	_standing = BnStanding.new(_setup, _network, _state, _actions, _wire)
	_updates = BnUpdates.new(_setup.updates, _nodes, _network)
	_view = BnView.new(_setup.also, _nodes, _network, _bot)
	tree.node_added.connect(_on_node_added)
	_network.failed.connect(_give_up)
	_standing.failed.connect(_give_up)
	_standing.refused.connect(_leave.bind(0))


## Runs when the autoloads are made, and nothing has yet entered the tree.
func begin() -> void:
	if not _wire.open(_setup.probe):
		printerr("botnight: no runner answers. This script is for `botnight run` to start.")
		_leave(1)
		return
	var lent: Dictionary = {
		"act": _actions.act, "peer_name": _setup.name, "options": _setup.options
	}
	var trouble: String = _bot.load_into(_tree.root, _setup.bot, lent)
	var actions: Array[Dictionary] = _actions.describe()
	(
		_wire
		. send(
			{
				"type": "hello",
				"protocol": PROTOCOL,
				"token": _setup.token,
				"actions": actions,
				"local_fields": BnView.LOCAL_FIELDS,
			}
		)
	)
	if trouble.is_empty():
		_network.await_turn()
		trouble = BnMainScene.enter(_tree, _setup)
	# An autoload that does not parse is left out, and the game would run on without it.
	if trouble or _errors.has_parse_error:
		_report_errors()
		_give_up(trouble if trouble else "a script of the game does not parse")
	else:
		_standing.start()


## Ends one frame, does the add-on's own work, sleeps, and begins the next. The first call in each
## turn of the engine's loop does so, whether it comes from a physics step or not.
func between_frames() -> void:
	if _is_over or _iteration == Engine.get_process_frames():
		return
	_iteration = Engine.get_process_frames()
	var now_us: int = _clock.end_frame()
	_updates.collect()
	if now_us >= _chores_due_us or _updates.is_full():
		_do_chores(now_us)
	for message: Dictionary in _wire.receive():
		_obey(message)
	if _errors.has_news:
		_report_errors()
	_clock.begin_frame()


## Runs just before the engine sends and receives. Actions count as the game's frame, since what
## they cost is the game's handlers.
func before_poll() -> void:
	if _is_over:
		return
	_actions.step()
	if not _network.is_undisturbed():
		_clock.aside(_network.watch)
	_updates.polled_us = _clock.now_us()


func end() -> void:
	_report_errors()
	OS.remove_logger(_errors)
	_network.close()


func _do_chores(now_us: int) -> void:
	_chores_due_us = now_us + CHORES_EVERY_US
	_standing.watch()
	_clock.is_recording = _standing.has_been_ready
	if _standing.is_ready and _network.is_online():
		_wire.send_line(_view.read_some(now_us))
	else:
		_view.forget()
	if now_us >= _samples_due_us or _updates.is_full():
		_send_samples()
	if _wire.is_closed():
		_leave(0)


func _obey(message: Dictionary) -> void:
	var id: int = message.get("id", 0)
	match message.get("type"):
		"run":
			var outcome: Dictionary = await _actions.run(id, message.action, message.args)
			_report_errors()
			_wire.send(outcome.merged({"type": "ended", "id": id}))
		"cancel":
			_actions.cancel(id)
		"state":
			_send_samples()
			_wire.send(_state.read(_standing.is_ready).merged({"type": "state", "id": id}))
		"offers":
			var offers: Array[Dictionary] = BnOffers.new(_nodes, _network).list()
			_wire.send({"type": "offers", "id": id, "offers": offers})
		"stop":
			_stop()


## Leaves as a player would who closes the window.
func _stop() -> void:
	_send_samples()
	# A client may lack a node with good reason, or else `converges` says so.
	if _setup.serves():
		for complaint: String in _view.complaints():
			_wire.send({"type": "error", "message": complaint})
	_tree.root.propagate_notification(Node.NOTIFICATION_WM_CLOSE_REQUEST)
	_leave(0)


func _send_samples() -> void:
	var now_us: int = _clock.now_us()
	_samples_due_us = now_us + SAMPLES_EVERY_US
	var frames: String = _clock.take_frames()
	var updates: String = _updates.take(now_us)
	_wire.send_line('{"type":"samples","frames":%s,"updates":%s}' % [frames, updates])


func _report_errors() -> void:
	for error: String in _errors.take():
		if not _is_over:
			_wire.send({"type": "error", "message": error})


func _on_node_added(node: Node) -> void:
	if node is MultiplayerSynchronizer:
		_updates.follow(node)
		_view.follow(node)


func _give_up(why: String) -> void:
	if not _is_over:
		_wire.send({"type": "error", "message": why})
	_leave(1)


func _leave(code: int) -> void:
	if not _is_over:
		_report_errors()
		_is_over = true
		_tree.quit(code)
