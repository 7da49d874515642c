extends RefCounted
## The properties that an AnimationPlayer's animations would set, and whether anything else does.

var has_changed: bool = false

var _player: AnimationPlayer
## By the path of each track, that of its property within its node.
var _targets: Dictionary[NodePath, NodePath] = {}
var _digest: int


func _init(player: AnimationPlayer) -> void:
	_player = player
	for name: String in player.get_animation_list():
		var animation: Animation = player.get_animation(name)
		for track: int in animation.get_track_count():
			if animation.track_get_type(track) == Animation.TYPE_VALUE:
				var path: NodePath = animation.track_get_path(track)
				_targets[path] = NodePath(path.get_concatenated_subnames())
	_digest = _read()


func watch() -> void:
	if is_instance_valid(_player):
		var digest: int = _read()
		has_changed = has_changed or digest != _digest
		_digest = digest


func _read() -> int:
	var root: Node = _player.get_node_or_null(_player.root_node)
	var values: Array = []
	for path: NodePath in _targets if root else {}:
		var target: Node = root.get_node_or_null(path)
		values.append(target.get_indexed(_targets[path]) if target else null)
	return hash(values)
