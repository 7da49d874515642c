extends RefCounted
## Asks the engine which peers a synchronizer is visible to, with its filters.
##
## No method tells, but an RPC goes only to the peers that see one of its node's synchronizers. So
## this lends the synchronizers to a MultiplayerAPI of its own, whose transport only notes each
## packet's target, and sends an RPC there. The game's own API and its synchronizers are unchanged.

const BnLogger := preload("../errors/logger.gd")

const METHOD: StringName = &"botnight_visibility"

var _api := SceneMultiplayer.new()
var _transport := Transport.new()
## The node that the RPC is for.
var _subject: Node


class Transport:
	extends MultiplayerPeerExtension

	var targets: Dictionary[int, bool] = {}

	func _set_target_peer(peer: int) -> void:
		targets[peer] = true

	## No synchronizer has this authority, so the API never sends their state.
	func _get_unique_id() -> int:
		return -1

	func _get_connection_status() -> MultiplayerPeer.ConnectionStatus:
		return MultiplayerPeer.CONNECTION_CONNECTED

	func _put_packet_script(_packet: PackedByteArray) -> Error:
		return OK

	func _set_transfer_channel(_channel: int) -> void:
		pass

	func _set_transfer_mode(_mode: MultiplayerPeer.TransferMode) -> void:
		pass


func _init(root: Node) -> void:
	_subject = root
	_subject.rpc_config(METHOD, {"rpc_mode": MultiplayerAPI.RPC_MODE_DISABLED})
	_api.root_path = ^"/root"
	_api.server_relay = false
	_api.multiplayer_peer = _transport


## Those of `peers` that see any of `synchronizers`. As in `update_visibility`, the filters are
## asked about `for_peer` alone, unless that is 0.
func viewers(synchronizers: Array, peers: PackedInt32Array, for_peer: int) -> Array:
	_set_peers(peers)
	_transport.targets.clear()
	for synchronizer: MultiplayerSynchronizer in synchronizers:
		_api.object_configuration_add(_subject, synchronizer)
	# An RPC to one peer that cannot see the node is an error.
	BnLogger.muted(_api.rpc.bind(for_peer, _subject, METHOD))
	for synchronizer: MultiplayerSynchronizer in synchronizers:
		_api.object_configuration_remove(_subject, synchronizer)
	return _transport.targets.keys()


func _set_peers(peers: PackedInt32Array) -> void:
	var known: PackedInt32Array = _api.get_peers()
	if known == peers:
		return
	for peer: int in known:
		if peer not in peers:
			_transport.peer_disconnected.emit(peer)
	for peer: int in peers:
		if peer not in known:
			_transport.peer_connected.emit(peer)
