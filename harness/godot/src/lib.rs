//! botnight's add-on for Godot 4, and the way to start a project with it.

use std::path::{self, Path};
use std::process::Command;
use std::{env, io};

use botnight_probe::Peer;
use botnight_scenarios::GodotProject;
use serde_json::json;

/// Makes a project ready to be started. The error says what to do.
pub fn prepare(_project: &GodotProject) -> Result<(), String> {
    Ok(())
}

/// The command that starts a peer, whose own folder is `dir`. It ends with `--`.
pub fn command(project: &GodotProject, peer: &Peer, dir: &Path) -> io::Result<Command> {
    let start = project.start(peer.role).iter();
    let start = start.map(|(action, args)| json!({ "action": action, "args": args }));
    let config = json!({
        "start": Vec::from_iter(start), "state": project.state, "ready": project.ready,
        "fps": project.fps, "updates": project.updates, "also": peer.also, "nodes": peer.nodes,
        "bot": project.bot.as_ref().map(path::absolute).transpose()?,
    });
    let mut command = Command::new(env::var_os("GODOT").unwrap_or("godot".into()));
    command.args(["--headless", "--path"]).arg(path::absolute(&project.folder)?).arg("--");
    command.env("BOTNIGHT_GODOT", config.to_string()).env("XDG_DATA_HOME", dir);
    Ok(command)
}

/// Whether a line of the engine's output reports an error that the add-on does not.
pub fn is_error(_line: &str) -> bool {
    false
}
