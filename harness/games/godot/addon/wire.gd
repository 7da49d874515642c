extends RefCounted
## The probe's connection: JSON lines over loopback TCP.

const TIMEOUT_MS: int = 10_000
const NEWLINE: int = 10

var _stream := StreamPeerTCP.new()
var _is_open: bool = false
var _unread := PackedByteArray()


## Calls the runner at `HOST:PORT`, and says whether it answered.
func open(address: String) -> bool:
	var port: int = address.get_slice(":", 1).to_int()
	if port == 0 or _stream.connect_to_host(address.get_slice(":", 0), port) != OK:
		return false
	var deadline_ms: int = Time.get_ticks_msec() + TIMEOUT_MS
	while _stream.poll() == OK and _stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		if Time.get_ticks_msec() > deadline_ms:
			break
		OS.delay_msec(1)
	if not is_closed():
		_stream.set_no_delay(true)
	return _is_open


## Whether the runner has hung up.
func is_closed() -> bool:
	_stream.poll()
	_is_open = _stream.get_status() == StreamPeerTCP.STATUS_CONNECTED
	return not _is_open


func send(message: Dictionary) -> void:
	send_line(stringify(message))


## Sends a message that is JSON already. An empty one is no message.
func send_line(json: String) -> void:
	if json and _is_open:
		_is_open = _stream.put_data((json + "\n").to_utf8_buffer()) == OK


## The messages that have arrived whole.
func receive() -> Array[Dictionary]:
	var messages: Array[Dictionary] = []
	if not _is_open or _stream.get_available_bytes() <= 0:
		return messages
	_unread.append_array(_stream.get_data(_stream.get_available_bytes())[1])
	var end: int = _unread.rfind(NEWLINE) + 1
	for line: String in _unread.slice(0, end).get_string_from_utf8().split("\n", false):
		# A Godot string cannot hold a NUL.
		var message: Variant = JSON.parse_string(line.replace("\\u0000", "\\ufffd"))
		if message is Dictionary:
			messages.append(message)
	_unread = _unread.slice(end)
	return messages


## Godot's own JSON leaves most control characters bare, and writes a vertical tab as `\v`.
static func stringify(value: Variant) -> String:
	var json: String = JSON.stringify(value, "", false, true)
	if "\\v" in json:
		json = json.replace("\\\\", "\\u005c").replace("\\v", "\\u000b")
	if json.strip_escapes().length() != json.length():
		for code: int in range(1, 32):
			json = json.replace(char(code), "\\u%04x" % code)
	return json
