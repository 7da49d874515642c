extends SceneTree
## Has the engine's own parser read each script that is named after `--`, with a declaration that
## has no type as an error. Run it with `godot --headless --script`: it must print no error.


func _initialize() -> void:
	Engine.print_error_messages = true
	ProjectSettings.set_setting("debug/gdscript/warnings/untyped_declaration", 2)
	ProjectSettings.settings_changed.emit()
	for path: String in OS.get_cmdline_user_args():
		var script: GDScript = load(path)
		# An autoload was parsed before the setting was made.
		if script != get_script():
			script.reload(true)
	quit()
