extends RefCounted
## When each synchronizer heard from its authority, for `update_gap_ms`.
##
## `delta_synchronized` is left out: it is silent while nothing changes.

const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("nodes.gd")

## When the engine last took in packets.
var polled_us: int = 0

var _globs: Array
var _nodes: BnNodes
var _network: BnNetwork
## The engine appends to this itself, so that no script of the add-on's runs within the frame.
var _heard: Array = []
var _streams: Array[Stream] = []


## The arrivals of one synchronizer, since the last batch.
class Stream:
	var synchronizer: MultiplayerSynchronizer
	var note: Callable
	var at_us := PackedInt64Array()
	## Its entry in a batch, up to the times. It is empty outside a stay in view.
	var opening: String = ""
	var left_us: int = 0


func _init(globs: Array, nodes: BnNodes, network: BnNetwork) -> void:
	_globs = globs
	_nodes = nodes
	_network = network


func follow(synchronizer: MultiplayerSynchronizer) -> void:
	var stream := Stream.new()
	stream.synchronizer = synchronizer
	stream.note = Callable.create(_heard, &"append").bind(stream.at_us)
	synchronizer.synchronized.connect(stream.note)
	synchronizer.tree_exiting.connect(_on_exiting.bind(stream), CONNECT_ONE_SHOT)
	_streams.append(stream)


## Dates what arrived in the frame that has just ended.
func collect() -> void:
	for at_us: PackedInt64Array in _heard:
		at_us.append(polled_us)
	_heard.clear()


## The `updates` of a batch of samples, as JSON.
func take(now_us: int) -> String:
	var entries := PackedStringArray()
	var senders: PackedInt32Array = _network.peers()
	var has_lost_some: bool = false
	# Most synchronizers arrive together, and writing numbers is the dear part.
	var last_at_us := PackedInt64Array()
	var times: String = "[]"
	for stream: Stream in _streams:
		has_lost_some = has_lost_some or stream.left_us > 0
		if stream.opening.is_empty() and not _opens(stream):
			continue
		if stream.at_us != last_at_us:
			last_at_us = stream.at_us.duplicate()
			times = _write(stream.at_us)
		if stream.left_us or (times == "[]" and _has_no_sender(stream, senders)):
			var left_us: int = stream.left_us if stream.left_us else now_us
			entries.append('%s%s,"left_us":%d}' % [stream.opening, times, left_us])
			stream.opening = ""
		elif times != "[]":
			entries.append(stream.opening + times + "}")
		stream.at_us.clear()
	if has_lost_some:
		_streams = _streams.filter(func(stream: Stream) -> bool: return stream.left_us == 0)
	return "[%s]" % ",".join(entries)


## A stay in view begins with the first arrival.
func _opens(stream: Stream) -> bool:
	if stream.at_us.is_empty() or stream.left_us:
		return false
	var path: String = _nodes.path_of(stream.synchronizer)
	var counts: Callable = func(glob: String) -> bool:
		var filled: String = str(_nodes.fill(glob))
		return path.match(filled) or path.match(filled + "/*")
	if (
		stream.synchronizer.multiplayer == _network.api
		and (_globs.is_empty() or _globs.any(counts))
	):
		stream.opening = '{"of":%s,"at_us":' % JSON.stringify(path.strip_escapes())
		return true
	stream.synchronizer.synchronized.disconnect(stream.note)
	stream.at_us.clear()
	return false


## Two arrivals in one frame are one.
static func _write(at_us: PackedInt64Array) -> String:
	var distinct := PackedInt64Array()
	for us: int in at_us:
		if distinct.is_empty() or us > distinct[-1]:
			distinct.append(us)
	return str(distinct)


static func _has_no_sender(stream: Stream, senders: PackedInt32Array) -> bool:
	return stream.synchronizer.get_multiplayer_authority() not in senders


func _on_exiting(stream: Stream) -> void:
	if stream.synchronizer.synchronized.is_connected(stream.note):
		stream.synchronizer.synchronized.disconnect(stream.note)
	stream.left_us = maxi(polled_us, 1)
