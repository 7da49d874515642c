extends RefCounted
## Finds out by trial, on loopback, the settings of an ENet connection that have no getter.
##
## The connection must be one that is about to be closed.

const UNKNOWN: int = -1
const LOOPBACK: String = "127.0.0.1"
const MODES: Array[ENetConnection.CompressionMode] = [
	ENetConnection.COMPRESS_NONE,
	ENetConnection.COMPRESS_RANGE_CODER,
	ENetConnection.COMPRESS_FASTLZ,
	ENetConnection.COMPRESS_ZLIB,
	ENetConnection.COMPRESS_ZSTD,
]
const DEFAULT_SEATS: int = 32
const MOST_SEATS: int = 128
## How many times each end is serviced before a trial has failed. Each takes up to a millisecond.
const ROUNDS: int = 12


## The mode in which a packet from `connection` can be read, or UNKNOWN.
static func compression(connection: ENetConnection) -> int:
	var prints: bool = Engine.print_error_messages
	# Each wrong mode is an error to the engine.
	Engine.print_error_messages = false
	var found: int = MODES.find_custom(_is_read.bind(connection))
	Engine.print_error_messages = prints
	return UNKNOWN if found < 0 else MODES[found]


## How many clients a server lets in, up to MOST_SEATS.
static func seats(server: ENetConnection, mode: int) -> int:
	var seated: Array[ENetConnection] = []
	while seated.size() < MOST_SEATS:
		var client: ENetConnection = _open(mode)
		client.connect_to_host(LOOPBACK, server.get_local_port())
		if not _comes(ENetConnection.EVENT_CONNECT, client, server):
			break
		seated.append(client)
	# A server that is bound to another address, or that refuses for now, lets nobody in.
	return seated.size() if seated else DEFAULT_SEATS


static func _is_read(mode: int, connection: ENetConnection) -> bool:
	var listener: ENetConnection = _open(mode)
	# This makes it forget the peers that were reset.
	connection.service()
	var callee: ENetPacketPeer = connection.connect_to_host(LOOPBACK, listener.get_local_port())
	if callee == null:
		return false
	var is_read: bool = false
	if _comes(ENetConnection.EVENT_CONNECT, connection, listener):
		callee.send(0, "0".repeat(512).to_utf8_buffer(), ENetPacketPeer.FLAG_RELIABLE)
		is_read = _comes(ENetConnection.EVENT_RECEIVE, listener, connection)
	callee.reset()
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
