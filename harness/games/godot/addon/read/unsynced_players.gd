extends RefCounted
## Finds the clients' players that nothing synchronizes, so that no comparison covers them.

const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("nodes.gd")
const BnPlayer := preload("player.gd")

## A search reads the whole tree, so the wait doubles after each that misses a player.
const FIRST_WAIT_MS: int = 200
const LONGEST_WAIT_MS: int = 3200

var _nodes: BnNodes
var _network: BnNetwork
## The instance id of each client's player, or 0 while it has none.
var _players: Dictionary[int, int] = {}
## The instance ids of the players that something was seen to synchronize.
var _synced: Dictionary[int, bool] = {}
var _wait_ms: int = FIRST_WAIT_MS
var _due_ms: int = 0


func _init(nodes: BnNodes, network: BnNetwork) -> void:
	_nodes = nodes
	_network = network


## Their instance ids. `is_synced` says whether a node, or any part of it, is compared.
func list(is_synced: Callable) -> Array:
	_update_players()
	var unsynced: Array = []
	for id: int in _players.values():
		if id == 0 or id in _synced:
			continue
		if is_synced.call(instance_from_id(id)):
			_synced[id] = true
		else:
			unsynced.append(id)
	return unsynced


func _update_players() -> void:
	var before: Dictionary[int, int] = _players
	_players = {}
	for client: int in _network.peers():
		var node: Node = instance_from_id(before.get(client, 0))
		_players[client] = node.get_instance_id() if node and node.is_inside_tree() else 0
	if _players != before:
		_synced.clear()
		_wait_ms = FIRST_WAIT_MS
		_due_ms = 0
	if Time.get_ticks_msec() < _due_ms:
		return
	_due_ms = Time.get_ticks_msec() + _wait_ms
	_wait_ms = mini(_wait_ms * 2, LONGEST_WAIT_MS)
	for client: int in _players:
		var node: Node = null if _players[client] else BnPlayer.find(client, _nodes)
		if node:
			_players[client] = node.get_instance_id()
