extends RefCounted
## Opens the game's own ENet peer again at another address, with the settings that it had.
##
## Each function gives what went wrong, or nothing.

const BnEnetSettings := preload("enet_settings.gd")

## The channels that ENetMultiplayerPeer adds to those that it is asked for.
const OWN_CHANNELS: int = 2
## The arguments of `throttle_configure`.
const THROTTLE: Array[ENetPacketPeer.PeerStatistic] = [
	ENetPacketPeer.PEER_PACKET_THROTTLE_INTERVAL,
	ENetPacketPeer.PEER_PACKET_THROTTLE_ACCELERATION,
	ENetPacketPeer.PEER_PACKET_THROTTLE_DECELERATION,
]
const UNMOVABLE: String = (
	"the game's connection cannot be moved to the run's own port, as with DTLS. "
	+ "Give the game {address} and {port} in its start actions"
)


## Moves a server to `port`, or to any port if that one has been taken.
static func server(peer: ENetMultiplayerPeer, host: String, port: int) -> String:
	if peer.host.get_local_port() == port:
		return ""
	var compression: int = BnEnetSettings.compression(peer.host)
	if compression == BnEnetSettings.UNKNOWN:
		return UNMOVABLE
	var bandwidth: Vector2i = BnEnetSettings.bandwidth(peer.host)
	var channels: int = peer.host.get_max_channels()
	var max_clients: int = BnEnetSettings.max_clients(peer.host)
	var is_refusing: bool = peer.refuse_new_connections
	peer.close()
	peer.set_bind_ip(host)
	if peer.create_server(port, max_clients) != OK and peer.create_server(0, max_clients) != OK:
		return "the game's server could not be opened again on loopback"
	peer.host.compress(compression)
	peer.host.bandwidth_limit(bandwidth.x, bandwidth.y)
	peer.host.channel_limit(channels)
	peer.refuse_new_connections = is_refusing
	return ""


## Has a client that has sent nothing yet call `host` and `port` instead. It gets a new id.
static func client(peer: ENetMultiplayerPeer, host: String, port: int) -> String:
	var remote: ENetPacketPeer = peer.get_peer(1)
	if remote.get_remote_port() == port and remote.get_remote_address() == host:
		return ""
	var channels: int = remote.get_channels() - OWN_CHANNELS
	var throttle: Array = THROTTLE.map(remote.get_statistic)
	# Closing would otherwise send the call that is waiting.
	remote.reset()
	var compression: int = BnEnetSettings.compression(peer.host)
	if compression == BnEnetSettings.UNKNOWN:
		peer.close()
		return UNMOVABLE
	var bandwidth: Vector2i = BnEnetSettings.bandwidth(peer.host)
	peer.close()
	if peer.create_client(host, port, channels, bandwidth.x, bandwidth.y) != OK:
		return "the game's client could not be opened again"
	peer.host.compress(compression)
	if throttle != THROTTLE.map(peer.get_peer(1).get_statistic):
		peer.get_peer(1).throttle_configure(throttle[0], throttle[1], throttle[2])
	return ""
