//! Starting a user's own game: a command, or a Godot project.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::{self, Path};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use botnight_probe::PASSWORD_VAR;
use botnight_scenarios::{Launcher, Program};
use regex::{Captures, Regex};

use crate::{Game, Launch};

impl Game for Program {
    fn prepare(&self, interrupt: &AtomicBool) -> Result<(), String> {
        self.godot().map_or(Ok(()), |project| botnight_godot::prepare(project, interrupt))
    }

    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<Command> {
        let mut command = match &self.launcher {
            Launcher::Command(words) => {
                let words = words.iter().map(|word| fill(word, launch, dir));
                command(words, &path::absolute(&self.folder)?)
            }
            Launcher::Godot(project) => {
                botnight_godot::command(project, &launch.peer(), &launch.args, dir)?
            }
        };
        command.envs(launch.password.iter().map(|password| (PASSWORD_VAR, password)));
        Ok(command)
    }

    fn server_answers(&self) -> bool {
        true
    }

    fn is_error(&self, line: &str) -> bool {
        self.error_log.as_ref().is_some_and(|pattern| pattern.is_match(line))
            || (self.godot().is_some() && botnight_godot::is_error(line))
    }

    fn excuse(&self, line: &str) -> Option<&'static str> {
        self.godot().and_then(|_| botnight_godot::excuse(line))
    }

    fn is_about_a_wild_place(&self, error: &str) -> bool {
        self.godot().is_some() && botnight_godot::is_about_a_wild_place(error)
    }
}

fn command(mut words: impl Iterator<Item = String>, folder: &Path) -> Command {
    let program = words.next().expect("a command is never empty");
    // A bare name is looked for on PATH.
    let mut command = if program.contains('/') {
        Command::new(folder.join(program))
    } else {
        Command::new(program)
    };
    command.args(words).current_dir(folder);
    command
}

/// Fills in the placeholders in one pass, so that what one stands for is never read as another.
pub(super) fn fill(word: &str, launch: &Launch, dir: &Path) -> String {
    static BRACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$?\{\w+\}").expect("it is valid"));
    let filled = BRACED.replace_all(word, |found: &Captures| match (&found[0], launch.server) {
        ("{role}", _) => launch.role.to_string(),
        ("{name}", _) => launch.name.clone(),
        ("{dir}", _) => dir.display().to_string(),
        ("{port}", Some(address)) => address.port().to_string(),
        ("{address}", Some(address)) => address.to_string(),
        (other, _) => other.into(),
    });
    filled.into_owned()
}

/// An address for a server to bind. It is one that was free just now.
pub(super) fn free_address() -> io::Result<SocketAddr> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()
}
