//! Finding the Blender through which Godot imports `.blend` files.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{env, fs, io};

use crate::engine::Engine;
use crate::files;
use crate::sections::Section;

const PATH_SETTING: &str = "filesystem/import/blender/blender_path";
/// Where the editor keeps its settings, within a home, when XDG does not say.
const MACOS_SETTINGS: &str = "Library/Application Support/Godot";
const OTHER_SETTINGS: [&str; 3] =
    [".config/godot", ".var/app/org.godotengine.Godot/config/godot", MACOS_SETTINGS];
const MACOS_BLENDER: &str = "/Applications/Blender.app/Contents/MacOS/Blender";
/// How long a Blender gets to say what it is.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Whether the text of `project.godot` says not to import `.blend` files.
pub(super) fn is_turned_off(settings: &str) -> bool {
    let off = ("import/blender/enabled", "false");
    Section::all(settings).iter().any(|it| it.tag == "filesystem" && it.entries.contains(&off))
}

/// The one in the user's editor settings, or else on PATH, if it runs.
pub(super) fn find(interrupt: &AtomicBool) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|folder| folder.join("blender"));
    let candidates = configured().into_iter().chain(on_path).chain([MACOS_BLENDER.into()]);
    candidates.filter(|it| it.is_file()).filter_map(|it| path::absolute(it).ok()).find(|program| {
        let mut command = Command::new(program);
        command.arg("--version");
        botnight_process::run(command, TIMEOUT, interrupt)
            .is_ok_and(|it| it.text.lines().any(|line| line.starts_with("Blender ")))
    })
}

/// Gives the importer its settings, in a home of its own.
pub(super) fn write_editor_settings(
    home: &Path,
    engine: &Engine,
    blender: Option<&Path>,
) -> io::Result<()> {
    let folder = home.join(if cfg!(target_os = "macos") { MACOS_SETTINGS } else { "godot" });
    let release = Vec::from_iter(engine.version.split('.').take(2)).join(".");
    let blender = serde_json::to_string(blender.unwrap_or(Path::new("")))?;
    // With a port, Blender would be left running as a server, or an open editor's would be called.
    let settings = format!(
        "[gd_resource type=\"EditorSettings\" format=3]\n\n[resource]\n\
         {PATH_SETTING} = {blender}\nfilesystem/import/blender/rpc_port = 0\n"
    );
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(format!("editor_settings-{release}.tres")), settings)
}

/// The paths in the settings of each version of the editor, the last one used first.
fn configured() -> Vec<PathBuf> {
    let xdg = env::var_os("XDG_CONFIG_HOME").map(|it| PathBuf::from(it).join("godot"));
    let homes = env::home_dir().into_iter().flat_map(|home| OTHER_SETTINGS.map(|it| home.join(it)));
    let found = xdg.into_iter().chain(homes).flat_map(fs::read_dir).flatten().flatten();
    let mut settings = Vec::from_iter(
        found.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"editor_settings-4")),
    );
    settings.sort_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
    let paths = settings.iter().rev().filter_map(|file| {
        let text = files::text(&file.path()).ok()?;
        Section::all(&text).iter().find_map(|it| it.text(PATH_SETTING).map(PathBuf::from))
    });
    paths.collect()
}
