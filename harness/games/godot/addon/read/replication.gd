extends RefCounted
## What a node's configuration says that it sends and accepts.


## The properties that a synchronizer keeps up to date, as paths from its root.
static func properties(synchronizer: MultiplayerSynchronizer) -> Array[NodePath]:
	var config: SceneReplicationConfig = synchronizer.replication_config
	var kept: Array[NodePath] = []
	if config:
		for property: NodePath in config.get_properties():
			var mode: int = config.property_get_replication_mode(property)
			if mode != SceneReplicationConfig.REPLICATION_MODE_NEVER:
				kept.append(property)
	return kept


static func root_of(synchronizer: MultiplayerSynchronizer) -> Node:
	return synchronizer.get_node_or_null(synchronizer.root_path)


## The node that holds one of those properties, or null.
static func holder_of(synchronizer: MultiplayerSynchronizer, property: NodePath) -> Node:
	var root: Node = root_of(synchronizer)
	if root == null or property.get_name_count() == 0:
		return root
	return root.get_node_or_null(NodePath(property.get_concatenated_names()))


## The nodes whose properties a synchronizer keeps up to date.
static func holders(synchronizer: MultiplayerSynchronizer) -> Array:
	var holder: Callable = func(it: NodePath) -> Node: return holder_of(synchronizer, it)
	return properties(synchronizer).map(holder).filter(is_instance_valid)


## The longest that a synchronizer may take to send a node's property, or -1 if none sends it.
static func interval_of(node: Node, name: String) -> float:
	if not node.is_inside_tree():
		return -1.0
	var root: Node = node.get_tree().root
	for it: MultiplayerSynchronizer in root.find_children(
		"*", "MultiplayerSynchronizer", true, false
	):
		for property: NodePath in properties(it):
			var is_named: bool = property.get_subname(0) == name.get_slice(":", 0)
			if is_named and holder_of(it, property) == node:
				return maxf(it.replication_interval, it.delta_interval)
	return -1.0


## The configuration of each of a node's RPCs, by the name of its method.
static func rpcs(node: Node) -> Dictionary[String, Dictionary]:
	var configs: Array = [node.get_node_rpc_config()]
	var script: Script = node.get_script()
	if script:
		configs.push_front(script.get_rpc_config())
	var found: Dictionary[String, Dictionary] = {}
	for config: Variant in configs:
		for method: String in config if config is Dictionary else {}:
			if config[method] is Dictionary and node.has_method(method):
				found[method] = config[method]
	return found
