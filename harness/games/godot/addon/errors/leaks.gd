extends RefCounted
## Finds the nodes that are left when the tree has been freed.
##
## The engine's own errors about leaks do not say what leaked. They also come of a sound or a tween
## that was running when the game was stopped, so they are only counted.

const BnSkips := preload("../skips.gd")

const LEAKED: String = "leaked nodes: %s was removed from the tree and never freed, %d in all"
const UNUSED: String = "it had not been freed at exit, but may have been about to enter the tree"


## An error for each kind of node that was removed and never freed, which grows as a game goes on.
static func find(skips: BnSkips) -> Array[String]:
	var counts: Dictionary[String, int] = {}
	for id: int in Node.get_orphan_node_ids():
		var node: Node = instance_from_id(id)
		if node.get_parent():
			continue
		if node.is_node_ready():
			counts[_kind(node)] = counts.get(_kind(node), 0) + 1
		else:
			skips.add("health", "a leaked %s" % _kind(node), UNUSED)
	var errors: Array[String] = []
	for kind: String in counts:
		errors.append(LEAKED % [kind, counts[kind]])
	return errors


static func _kind(node: Node) -> String:
	var script: Script = node.get_script()
	if node.scene_file_path:
		return node.scene_file_path
	return script.resource_path if script and script.resource_path else node.get_class()
