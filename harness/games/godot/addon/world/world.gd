extends RefCounted
## Reports what the checks that need no configuration judge: all that this peer holds, what RPCs do
## to it, and what play has reached.

const BnAnimations := preload("animations.gd")
const BnAvatars := preload("avatars.gd")
const BnClientOwned := preload("../owned/client_owned.gd")
const BnFlights := preload("flights.gd")
const BnRpcTracer := preload("rpc_tracer.gd")
const BnSnapshots := preload("snapshots.gd")
const BnTrackedNode := preload("tracked_node.gd")
const BnNetwork := preload("../net/network.gd")
const BnNodes := preload("../read/nodes.gd")
const BnCoverage := preload("coverage.gd")
const BnRpcHooks := preload("../launch/rpc_hooks.gd")
const BnSkips := preload("../skips.gd")
const BnSynchronized := preload("synchronized.gd")
const BnWire := preload("../wire.gd")

const MOST_PLACES: int = 64

var avatars: BnAvatars
var client_owned: BnClientOwned
var snapshots: BnSnapshots
var coverage := BnCoverage.new()
var wire: BnWire

var _animations: BnAnimations
var _flights: BnFlights
var _synchronized: BnSynchronized
var _tracer: BnRpcTracer


## `is_filtered` says whether a synchronizer is kept from some peer. `aside` does the add-on's work
## within a frame.
func _init(
	tree: SceneTree,
	nodes: BnNodes,
	network: BnNetwork,
	to: BnWire,
	skips: BnSkips,
	is_filtered: Callable,
	aside: Callable
) -> void:
	wire = to
	avatars = BnAvatars.new(network)
	_synchronized = BnSynchronized.new(is_filtered)
	client_owned = BnClientOwned.new(nodes, network, skips)
	_animations = BnAnimations.new(nodes, avatars, _synchronized)
	_flights = BnFlights.new(nodes, network, avatars, _synchronized)
	var extras: Array[Callable] = [client_owned.take, _animations.take, _flights.take]
	snapshots = BnSnapshots.new(tree.root, network, avatars, _synchronized, extras)
	_tracer = BnRpcTracer.new(tree.root, nodes, snapshots, coverage, wire, aside)
	tree.node_added.connect(_on_node_added)
	tree.node_removed.connect(_tracer.note_removed)
	tree.node_removed.connect(snapshots.note_removed)
	Engine.register_singleton(BnRpcHooks.LISTENER, _tracer)


func step(now_us: int) -> void:
	_animations.step()
	_flights.step(now_us)
	var message: String = snapshots.step(now_us)
	if message:
		wire.send_line(message)
		send_coverage()


## What a game has there to be walked up to: its areas and its scripted things, but for players.
func places() -> Array:
	var found: Array = []
	for tracked: BnTrackedNode in snapshots.tracked_nodes.values():
		if found.size() < MOST_PLACES and is_instance_valid(tracked.node) and _is_a_place(tracked):
			found.append(tracked.node)
	return found


func send_coverage() -> void:
	var message: Dictionary = coverage.take()
	if message:
		wire.send(message)


func close() -> void:
	send_coverage()
	Engine.unregister_singleton(BnRpcHooks.LISTENER)
	_tracer.free()


func _is_a_place(tracked: BnTrackedNode) -> bool:
	var node: Node = tracked.node
	var is_area: bool = node is Area2D or node is Area3D
	# A scripted node at its parent's origin mostly just holds others.
	var is_a_thing: bool = node.get_script() and tracked.is_spatial and node.get(&"position")
	if not (is_area or is_a_thing) or not node.is_inside_tree():
		return false
	return node != node.get_tree().current_scene and not avatars.is_in_a_player(node)


func _on_node_added(node: Node) -> void:
	avatars.follow(node)
	_synchronized.follow(node)
	client_owned.follow(node)
	_animations.follow(node)
	_flights.follow(node)
	snapshots.note_added(node)
	_tracer.note_added(node)
	coverage.note_added(node)
	coverage.listen(node)
