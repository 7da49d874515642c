extends RefCounted
## The object that expressions read under this peer's name.

const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("nodes.gd")
const BnProperty := preload("property.gd")
const BnSetup := preload("../launch/setup.gd")
const BnValues := preload("../values.gd")

## With more, an answer could be longer than the probe's longest line.
const MOST_ITEMS: int = 100_000
const TOO_LARGE: String = "%s is too large to read: it has over %d items or %d levels"

var _setup: BnSetup
var _nodes: BnNodes
var _network: BnNetwork


func _init(setup: BnSetup, nodes: BnNodes, network: BnNetwork) -> void:
	_setup = setup
	_nodes = nodes
	_network = network


## The fields `state` and `absent` of the answer.
func read(is_ready: bool) -> Dictionary:
	var peers: Array = Array(_network.peers())
	peers.sort()
	var state: Dictionary = {"id": _network.id(), "peers": peers, "ready": is_ready, "nodes": {}}
	var absent: Dictionary = {}
	for key: String in _setup.state:
		_read_into(state, absent, key, _setup.state[key])
	for path: String in _setup.nodes:
		_read_into(state.nodes, absent, path, path)
	return {"state": state, "absent": absent}


## Why a source is missing, null or false, or nothing if it is none of these.
func unmet(source: Variant) -> String:
	if source is Dictionary:
		return "" if _nodes.find(source.exists) else _nodes.why_not(source.exists)
	var found: Dictionary = {}
	var absent: Dictionary = {}
	_read_into(found, absent, "it", source)
	if absent:
		return absent.it
	var holds: bool = found.it if found.it is bool else found.it != null
	return "" if holds else "%s is %s" % [source, JSON.stringify(found.it)]


## A source is `PATH`, `PATH:PROPERTY` or `{exists = PATH}`. A path that ends in `/*` gives a table
## with an entry for each child that has the property.
func _read_into(table: Dictionary, absent: Dictionary, key: String, source: Variant) -> void:
	if source is Dictionary:
		table[key] = _nodes.find(source.exists) != null
		return
	var path: String = source.get_slice(":", 0)
	var property: String = str(_nodes.fill(source.substr(path.length() + 1)))
	var is_for_each: bool = path.ends_with("/*")
	var holder: String = path.trim_suffix("/*")
	var node: Node = _nodes.find(holder)
	if node == null:
		absent[key] = _nodes.why_not(holder)
		return
	var values: Dictionary = {}
	var error: String = ""
	for it: Node in node.get_children() if is_for_each else [node]:
		var reading := BnProperty.new(it, property)
		if reading.error:
			error = "%s %s" % [_nodes.path_of(it), reading.error]
		elif not BnValues.fits(reading.value, MOST_ITEMS):
			absent[key] = TOO_LARGE % [source, MOST_ITEMS, BnValues.DEEPEST]
			return
		else:
			values[it.name] = BnValues.encode(reading.value, MOST_ITEMS)
	if error and values.is_empty():
		absent[key] = error
	else:
		table[key] = values if is_for_each else values[node.name]
