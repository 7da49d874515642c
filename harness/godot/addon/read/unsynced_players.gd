extends RefCounted
## Reports each client's player that is in no view, since nothing synchronizes it.

const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("nodes.gd")
const BnPlayer := preload("player.gd")
const BnSkips := preload("../skips.gd")

const WHY: String = (
	"this player has no synchronizer. To compare state that travels by RPC, "
	+ "name it in checks.converges.also"
)
## A search reads the whole tree, so the wait doubles after each that finds no player.
const FIRST_WAIT_MS: int = 250
const LONGEST_WAIT_MS: int = 4000

var _nodes: BnNodes
var _network: BnNetwork
var _skips: BnSkips
## The clients whose players have been found.
var _found: Dictionary[int, bool] = {}
var _peers := PackedInt32Array()
var _wait_ms: int = FIRST_WAIT_MS
var _due_ms: int = 0


func _init(nodes: BnNodes, network: BnNetwork, skips: BnSkips) -> void:
	_nodes = nodes
	_network = network
	_skips = skips


## `is_viewed` says whether a node, or any part of it, is in the view.
func watch(is_viewed: Callable) -> void:
	if _network.peers() != _peers:
		_peers = _network.peers()
		_wait_ms = FIRST_WAIT_MS
		_due_ms = Time.get_ticks_msec() + _wait_ms
	if Time.get_ticks_msec() < _due_ms:
		return
	_wait_ms = mini(_wait_ms * 2, LONGEST_WAIT_MS)
	_due_ms = Time.get_ticks_msec() + _wait_ms
	for id: int in _peers:
		var player: Node = null if id in _found else BnPlayer.find(id, _nodes)
		if player:
			_found[id] = true
			if not is_viewed.call(player):
				_skips.add("converges", _nodes.portable_path_of(player), WHY)
