extends RefCounted
## Keeps `user://` within the peer's own folder, away from the developer's saves and other peers'.

## The engine reads one of these at each use of `user://`: on Linux, on macOS, on Windows.
const VARIABLES: Array[String] = ["XDG_DATA_HOME", "HOME", "APPDATA"]
const REFUSAL: String = (
	"the game was not started, because its user://, %s, is not a folder within the peer's own, "
	+ "%s. Set GODOT to an engine that runs with no sandbox or wrapper"
)


## Moves it there if a sandbox or the platform has put it elsewhere. Gives what is wrong, or
## nothing.
static func isolate(folder: String) -> String:
	for variable: String in VARIABLES:
		if not _is_within(OS.get_user_data_dir(), folder):
			OS.set_environment(variable, folder)
	var user_dir: String = OS.get_user_data_dir()
	if _is_within(user_dir, folder):
		DirAccess.make_dir_recursive_absolute(user_dir)
		if DirAccess.dir_exists_absolute(user_dir):
			return ""
	return REFUSAL % [user_dir, folder]


## The engine loads the autoloads before a main loop can quit, unless the project has none.
static func drop_autoloads() -> void:
	for setting: Dictionary in ProjectSettings.get_property_list():
		if setting.name.get_slice("/", 0) in ["autoload", "autoload_prepend"]:
			ProjectSettings.set_setting(setting.name, null)


static func _is_within(path: String, folder: String) -> bool:
	return folder and path.simplify_path().begins_with(folder.simplify_path() + "/")
