extends SceneTree
## A connection that is moved keeps its settings. Run it with `godot --headless --script`: it must
## print no error.

const BnEnetSettings := preload("../addon/net/enet_settings.gd")
const BnReroute := preload("../addon/net/reroute.gd")

const LOOPBACK: String = BnEnetSettings.LOOPBACK


func _init() -> void:
	quit()
	var server := ENetMultiplayerPeer.new()
	server.set_bind_ip(LOOPBACK)
	server.create_server(0, 3)
	server.host.compress(ENetConnection.COMPRESS_ZLIB)
	server.host.bandwidth_limit(50_000, 60_000)
	server.host.channel_limit(7)
	var client := ENetMultiplayerPeer.new()
	client.create_client(LOOPBACK, server.host.get_local_port(), 4, 70_000, 80_000)
	client.get_peer(1).throttle_configure(4000, 3, 0)

	assert(BnReroute.server(server, LOOPBACK, 0) == "")
	assert(server.host.get_max_channels() == 7)
	assert(BnEnetSettings.compression(server.host) == ENetConnection.COMPRESS_ZLIB)
	assert(BnEnetSettings.bandwidth(server.host) == Vector2i(50_000, 60_000))
	assert(BnEnetSettings.max_clients(server.host) == 3)

	assert(BnReroute.client(client, LOOPBACK, server.host.get_local_port()) == "")
	var remote: ENetPacketPeer = client.get_peer(1)
	assert(remote.get_channels() == 4 + BnReroute.OWN_CHANNELS)
	assert(BnReroute.THROTTLE.map(remote.get_statistic) == [4000.0, 3.0, 0.0])
	remote.reset()
	assert(BnEnetSettings.bandwidth(client.host) == Vector2i(70_000, 80_000))
