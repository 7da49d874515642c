extends RefCounted
## Finds out by trial, on loopback, the settings of an ENet connection that have no getter.
##
## The connection must be one that is about to be closed.

const BnLogger := preload("../errors/logger.gd")

const UNKNOWN: int = -1
const LOOPBACK: String = "127.0.0.1"
const MODES: Array[ENetConnection.CompressionMode] = [
	ENetConnection.COMPRESS_NONE,
	ENetConnection.COMPRESS_RANGE_CODER,
	ENetConnection.COMPRESS_FASTLZ,
	ENetConnection.COMPRESS_ZLIB,
	ENetConnection.COMPRESS_ZSTD,
]
const DEFAULT_MAX_CLIENTS: int = 32
const MOST_CLIENTS: int = 128
## How many times each end is serviced before a trial has failed. Each takes up to a millisecond.
const ROUNDS: int = 12
## Where ENet's request to connect has the two limits on bandwidth.
const BANDWIDTH_AT: int = 24


## The mode in which a packet from `connection` can be read, or UNKNOWN.
static func compression(connection: ENetConnection) -> int:
	# Each wrong mode is an error to the engine.
	var found: int = BnLogger.muted(
		func() -> int: return MODES.find_custom(_is_read.bind(connection))
	)
	return UNKNOWN if found < 0 else MODES[found]


## The bytes a second that `connection` takes in and sends, where 0 is no limit. It tells them to
## whoever it calls. This leaves it with no compression.
static func bandwidth(connection: ENetConnection) -> Vector2i:
	var listener := PacketPeerUDP.new()
	listener.bind(0, LOOPBACK)
	connection.compress(ENetConnection.COMPRESS_NONE)
	connection.service()
	var remote: ENetPacketPeer = connection.connect_to_host(LOOPBACK, listener.get_local_port())
	if remote == null:
		return Vector2i.ZERO
	connection.flush()
	remote.reset()
	for attempt: int in ROUNDS:
		if listener.get_available_packet_count() > 0:
			var request := StreamPeerBuffer.new()
			request.big_endian = true
			request.data_array = listener.get_packet().slice(BANDWIDTH_AT)
			return Vector2i(request.get_u32(), request.get_u32())
		OS.delay_msec(1)
	return Vector2i.ZERO


## How many clients a server with no compression lets in, up to MOST_CLIENTS.
static func max_clients(server: ENetConnection) -> int:
	var accepted: Array[ENetConnection] = []
	server.service()
	while accepted.size() < MOST_CLIENTS:
		var client: ENetConnection = _open(ENetConnection.COMPRESS_NONE)
		client.connect_to_host(LOOPBACK, server.get_local_port())
		if not _comes(ENetConnection.EVENT_CONNECT, client, server):
			break
		accepted.append(client)
	# A server that is bound to another address, or that refuses for now, lets nobody in.
	return accepted.size() if accepted else DEFAULT_MAX_CLIENTS


static func _is_read(mode: int, connection: ENetConnection) -> bool:
	var listener: ENetConnection = _open(mode)
	# This makes it forget the peers that were reset.
	connection.service()
	var remote: ENetPacketPeer = connection.connect_to_host(LOOPBACK, listener.get_local_port())
	if remote == null:
		return false
	var is_read: bool = false
	if _comes(ENetConnection.EVENT_CONNECT, connection, listener):
		remote.send(0, "0".repeat(512).to_utf8_buffer(), ENetPacketPeer.FLAG_RELIABLE)
		is_read = _comes(ENetConnection.EVENT_RECEIVE, listener, connection)
	remote.reset()
	return is_read


static func _open(mode: int) -> ENetConnection:
	var connection := ENetConnection.new()
	connection.create_host_bound(LOOPBACK, 0, 1)
	connection.compress(mode)
	return connection


static func _comes(event: int, at: ENetConnection, other: ENetConnection) -> bool:
	for attempt: int in ROUNDS:
		other.service()
		if at.service()[0] == event:
			return true
		# On loopback the first few rounds are nearly always enough.
		if attempt >= 3:
			OS.delay_msec(1)
	return false
