//! What a player is told. The log stands in for a screen.

use sim_client::{Client, Notice, Property};

use crate::{Level, Machine};

pub(super) fn narrate(machine: &mut impl Machine, client: &Client, notices: &[Notice]) {
    let mine = |id| client.me().filter(|me| me.id == id).map(|me| me.status);
    for notice in notices {
        let line = match notice {
            Notice::Announced(text) => format!("the server says: {text}"),
            Notice::Changed(id, property) => match (property, mine(*id)) {
                (Property::Zone, Some(status)) => format!("you are in {}", status.zone.map),
                (Property::Level, Some(status)) => format!("you are level {}", status.level),
                (Property::Dead, Some(status)) if status.dead => "you are dead".into(),
                _ => continue,
            },
            _ => continue,
        };
        machine.log(Level::Info, &line);
    }
}
