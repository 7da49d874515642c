//! botnight's add-on for Godot 4, and the way to start a project with it.
//!
//! The add-on is the GDScript in `addon`. It is embedded here, unpacked into each peer's own folder
//! and given to the engine as its main loop. The engine runs in a mirror of the user's project,
//! so nothing in the project is ever changed.

mod engine;
mod files;
mod guess;
mod import;
mod mirror;
mod sections;

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use botnight_probe::Peer;
use botnight_scenarios::GodotProject;
use engine::Engine;
pub use guess::FirstScenario;
use serde_json::json;

/// Each script's path within this crate, and its text.
const ADDON: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/addon.rs"));

/// The variable that says where `user://` is.
const USER_DIR_VAR: &str = if cfg!(target_os = "macos") { "HOME" } else { "XDG_DATA_HOME" };

/// Makes a project ready to be started. The error says what to do.
pub fn prepare(project: &GodotProject, interrupt: &AtomicBool) -> Result<(), String> {
    files::settings(&project.folder)?;
    mirror::folder(Engine::get(interrupt)?, &project.folder, interrupt).map(drop)
}

/// The command that starts a peer, whose own folder is `dir`. It ends with `--`, for the caller to
/// add the peer's `args`.
pub fn command(
    project: &GodotProject,
    peer: &Peer,
    args: &[String],
    dir: &Path,
) -> io::Result<Command> {
    // After `prepare`, neither of these has anything to wait for.
    let (never, dir) = (AtomicBool::new(false), path::absolute(dir)?);
    let engine = Engine::get(&never).map_err(io::Error::other)?;
    let folder = mirror::folder(engine, &project.folder, &never).map_err(io::Error::other)?;
    let start = project.start(peer.role).iter();
    let start = start.map(|(action, args)| json!({ "action": action, "args": args }));
    let config = json!({
        "actions": GodotProject::actions(),
        "start": Vec::from_iter(start),
        "state": project.state,
        "ready": project.ready,
        "fps": project.fps,
        "updates": project.updates,
        "bot": project.bot.as_ref().map(|bot| as_played(bot, &project.folder, &folder)).transpose()?,
    });
    let mut command = engine.command(&folder)?;
    // The engine opens its log in `user://` before the add-on can see where that is.
    command.arg("--log-file").arg(dir.join("godot.log")).arg("--script").arg(unpack(&dir)?);
    // Games look for their flags on either side of the `--`.
    command.args(args.iter().filter(|_| !args.iter().any(|it| engine.takes(it)))).arg("--");
    command.env("BOTNIGHT_GODOT", config.to_string()).env(USER_DIR_VAR, dir);
    Ok(command)
}

/// Whether a line of the engine's output reports an error that the add-on cannot.
pub fn is_error(line: &str) -> bool {
    line.starts_with("handle_crash:")
}

/// Why a line is let pass, if it is an error that the engine raises once the add-on has been
/// unloaded. The add-on reports the leaks that grow as a game goes on.
pub fn excuse(line: &str) -> Option<&'static str> {
    let is_leak = ["in use at exit", "leaked at exit", "exist at exit"].map(|it| line.contains(it));
    (line.starts_with("ERROR: ") && is_leak.contains(&true))
        .then_some("a game that is stopped in the middle of a sound or a tween leaks it at exit")
}

/// Whether an error is the renderer's or the physics' own refusal of a node's transform.
pub fn is_about_a_wild_place(error: &str) -> bool {
    let complaints = [
        ("!v.is_finite()", "instance_set_transform"),
        ("Object went too far away", "_set_transform"),
        ("det == 0", "invert"),
    ];
    complaints.iter().any(|(words, function)| error.contains(words) && error.contains(function))
}

/// A script's path in the mirror, if it is one of the project's, so that it has a `res://` path.
fn as_played(script: &Path, project: &Path, mirror: &Path) -> io::Result<PathBuf> {
    let script = fs::canonicalize(script)?;
    let mirrored = script.strip_prefix(fs::canonicalize(project)?).map(|it| mirror.join(it));
    Ok(mirrored.ok().filter(|it| it.exists()).unwrap_or(script))
}

/// Gives the script to start.
fn unpack(dir: &Path) -> io::Result<PathBuf> {
    for (path, text) in ADDON {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().expect("it is within `dir`"))?;
        fs::write(path, text)?;
    }
    Ok(dir.join("addon/boot.gd"))
}
