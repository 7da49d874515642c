extends RefCounted
## The actions that prove that each client is in the game: it has a player on this peer, and its
## input moves that player. Each gives why it failed, or nothing.

const BnControls := preload("controls.gd")
const BnJob := preload("job.gd")
const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("../read/nodes.gd")
const BnPlayer := preload("../read/player.gd")

const WITHIN_S: float = 20.0
## A search reads the whole tree, so it is not made in every frame.
const SEARCH_EVERY_S: float = 0.2
## Players are watched this long with no input, and again while any is still falling or sliding.
const REST_S: float = 1.0
const MOST_RESTS: int = 3
## The shortest and the longest press. Equal ones could cancel out between two updates.
const PRESS_S := Vector2(0.3, 0.6)
## One jump in a player's place may be a teleport, so it takes several to prove anything.
const PRESSES_NEEDED: int = 4
const MOVES_NEEDED: int = 2
## For a game that reads keys and not the input map.
const KEYS: Array[String] = ["W", "A", "S", "D", "Up", "Left", "Down", "Right"]
const ADVICE: String = "replace this step with an `expect` of what shows that a client is playing"
const UNPREPARED: String = "a `find_players` step must come first, on this peer"

var _nodes: BnNodes
var _network: BnNetwork
var _controls: BnControls
var _random := RandomNumberGenerator.new()
## By client's id.
var _players: Dictionary[int, BnPlayer] = {}


func _init(nodes: BnNodes, network: BnNetwork, controls: BnControls) -> void:
	_nodes = nodes
	_network = network
	_controls = controls
	_random.seed = 1


func do_find_players(job: BnJob, args: Dictionary) -> String:
	var until_ms: float = _deadline_ms(args, WITHIN_S)
	_players.clear()
	# Another client may join while these rest.
	while not job.is_cancelled and (_players.is_empty() or _players.keys() != _clients()):
		var error: String = _search()
		if error.is_empty():
			await _rest(job)
		elif Time.get_ticks_msec() > until_ms:
			return error
		else:
			await job.sleep(SEARCH_EVERY_S)
	return ""


func do_move_player(job: BnJob, args: Dictionary) -> String:
	var player: BnPlayer = _players.get(_network.id())
	if player == null:
		return "only a client's player is moved" if _network.id() == 1 else UNPREPARED
	var actions: Array = args.get("actions", BnControls.play_actions())
	var until_ms: float = _deadline_ms(args, WITHIN_S)
	var presses: int = 0
	var next: int = 0
	while presses < PRESSES_NEEDED and not job.is_cancelled:
		if Time.get_ticks_msec() > until_ms:
			var tried: String = ", ".join(actions) if actions else "no input action"
			return (
				"its player %s does not move for %s, WASD or the arrows. Correct `actions`, or %s"
				% [player.path, tried, ADVICE]
			)
		player.has_moved()
		var error: String = await _press(job, actions, next)
		if error:
			return error
		presses += int(player.has_moved())
		# Keys are tried only if no action has worked.
		next = 0 if presses > 0 and next + 1 == actions.size() else next + 1
	return ""


func do_watch_players(job: BnJob, args: Dictionary) -> String:
	if _players.is_empty():
		return UNPREPARED
	# Longer than `move_player` takes to fail, since that knows more of the cause.
	var until_ms: float = _deadline_ms(args, WITHIN_S + 5.0)
	var moves: Dictionary[BnPlayer, int] = {}
	for player: BnPlayer in _players.values():
		if player.id != _network.id():
			player.has_moved()
			moves[player] = 0
	while moves and not job.is_cancelled:
		if Time.get_ticks_msec() > until_ms:
			var still: BnPlayer = moves.keys()[0]
			return (
				"client %d's input does not move its player %s on this peer. If it should not, %s"
				% [still.id, still.path, ADVICE]
			)
		await job.frame()
		for player: BnPlayer in moves.keys():
			moves[player] += int(player.has_moved())
			if moves[player] == MOVES_NEEDED:
				moves.erase(player)
	return ""


## Finds every client's player, or says whose is missing.
func _search() -> String:
	_players.clear()
	var found: Dictionary[int, BnPlayer] = {}
	for id: int in _clients():
		found[id] = BnPlayer.new(id, _nodes)
		if found[id].path.is_empty():
			return (
				(
					"client %d has no player on this peer: no Node2D or Node3D has its id as name, "
					+ "authority or variable. Add the steps that begin the match, or %s"
				)
				% [id, ADVICE]
			)
	_players = found
	return "" if found else "no client is connected"


func _rest(job: BnJob) -> void:
	var players: Array = _players.values()
	var note_drift := func() -> void:
		for player: BnPlayer in players:
			player.note_drift()
	for rest: int in MOST_RESTS:
		for player: BnPlayer in players:
			player.forget_drift()
		await job.sleep(REST_S, note_drift)
		if not players.any(func(it: BnPlayer) -> bool: return it.is_drifting()):
			return


## Presses the input with this number, among the actions and then the keys.
func _press(job: BnJob, actions: Array, number: int) -> String:
	var seconds: float = _random.randf_range(PRESS_S.x, PRESS_S.y)
	var at: int = number % (actions.size() + KEYS.size())
	if at < actions.size():
		return await _controls.do_press(job, {"action": actions[at], "for": seconds})
	return await _controls.do_key(job, {"key": KEYS[at - actions.size()], "for": seconds})


func _clients() -> Array:
	var ids: Array = Array(_network.peers()) + [_network.id()]
	ids.sort()
	return ids.filter(func(id: int) -> bool: return id > 1)


static func _deadline_ms(args: Dictionary, default_s: float) -> float:
	return Time.get_ticks_msec() + args.get("within", default_s) * 1000.0
