//! Passing on what a player says, under their own name, to those who can hear it. None is logged.

use sim_shared::Bucket;
use sim_shared::entity::{Entity, EntityId};
use sim_shared::message::ToClient;
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::chat::{Channel, ChatLine, EARSHOT, MAX_LINE};

use crate::limits::Limit;
use crate::world::require;
use crate::{Connection, Effect, Server};

/// One line becomes a reliable message to every player, so there are few of them.
pub(crate) const LINES: Bucket = Bucket::new(0.5, 5.0);

impl Server {
    pub(crate) fn say(
        &mut self,
        from: Connection,
        player: EntityId,
        channel: Channel,
        text: String,
    ) -> Answer {
        let world = &mut self.world;
        let is_a_line = !text.trim().is_empty() && !text.contains(char::is_control);
        require(is_a_line && text.chars().count() <= MAX_LINE, Refusal::BadText)?;
        let party = self.parties.members(player);
        require(channel != Channel::Party || party.len() > 1, Refusal::NoParty)?;
        let session = self.sessions.get_mut(&from).expect("the request was vetted");
        require(session.limits[Limit::ChatLines].take(world.now, 1.0), Refusal::TooSoon)?;

        let speaker = &world[player];
        let hears = |listener: &Entity| match channel {
            Channel::Near => listener.is_within(EARSHOT, speaker),
            Channel::Party => party.contains(&listener.id),
            _ => true,
        };
        let from = speaker.name().expect("the entity is a player").into();
        let line = ToClient::Chat(ChatLine { from, channel, text });
        let audience =
            self.sessions.iter().filter(|(_, it)| world.get(it.player).is_some_and(hears));
        let sends = Vec::from_iter(audience.map(|(to, _)| Effect::Send(*to, line.clone())));
        world.effects.extend(sends);
        Ok(())
    }
}

/// A line that is granted or refused as `text` is, without its words.
pub(crate) fn gist(text: &str) -> String {
    let is_kept = |letter: char| letter.is_control() || letter.is_whitespace();
    text.chars().map(|letter| if is_kept(letter) { letter } else { '.' }).collect()
}
