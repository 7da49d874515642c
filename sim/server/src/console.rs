//! The commands that an operator can type.

use sim_shared::message::{DisconnectReason, ToClient};

use crate::{Effect, Server};

const COMMANDS: &str = "commands: status, save, say TEXT, kick NAME, event, stop";

/// The most characters that `say` passes on.
const MAX_SAY: usize = 500;

/// A line that does to the world what `line` does, without any words that are not a command's own.
pub(crate) fn gist(line: &str) -> &str {
    let (command, rest) = split(line);
    match (command.as_str(), rest) {
        ("", _) | ("status" | "save" | "event" | "stop", "") | ("kick", _) => line,
        ("say", text) if !text.is_empty() => "say ...",
        _ => "...",
    }
}

fn split(line: &str) -> (String, &str) {
    let line = line.trim();
    let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (command.to_lowercase(), rest.trim())
}

impl Server {
    pub(crate) fn console(&mut self, line: &str) {
        let (command, rest) = split(line);
        match (command.as_str(), rest) {
            ("", _) => {}
            ("status", "") => self.status(),
            ("save", "") => self.saves.want(),
            ("say", text) if !text.is_empty() => self.announce(&format!("{text:.MAX_SAY$}")),
            ("kick", name) if !name.is_empty() => match self.connection_of(name) {
                Some(connection) => self.dismiss(connection, DisconnectReason::Kicked),
                None => self.world.log(format!("nobody called {name:?} is here")),
            },
            ("event", "") if self.can_start_raid() => self.start_raid(),
            ("event", "") => self.world.log("no new event can start now".into()),
            ("stop", "") => self.stop("asked at the console"),
            // The line is not echoed: it may be a password, typed into the wrong window.
            _ => self.world.log(COMMANDS.into()),
        }
    }

    fn status(&mut self) {
        let (name, most) = (&self.settings.name, self.settings.max_players);
        let (players, refused) = (self.sessions.len(), self.refusals.values().sum::<u64>());
        let up_s = self.world.now.as_secs();
        self.world.log(format!(
            "{name}: {players} of {most} players, up {up_s} s, {refused} requests refused"
        ));
        for session in self.sessions.values() {
            let whereabouts = self.world.get(session.player).map_or("arriving".into(), |player| {
                format!(
                    "level {}, in {} at {:.0}",
                    player.status.level,
                    player.status.zone.map,
                    player.at()
                )
            });
            self.world.log(format!("  {}: {whereabouts}", session.name));
        }
    }

    pub(crate) fn announce(&mut self, text: &str) {
        self.world.log(format!("announced: {text}"));
        for &connection in self.sessions.keys() {
            self.world.effects.push(Effect::Send(connection, ToClient::Announcement(text.into())));
        }
    }
}
