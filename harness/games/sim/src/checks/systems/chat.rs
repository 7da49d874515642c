//! A line reaches those who can hear it and nobody else, once, unchanged and under its speaker's name.

use sim_server::Effect;
use sim_shared::entity::Entity;
use sim_shared::message::ToClient;
use sim_shared::request::Request;
use sim_shared::systems::chat::{Channel, EARSHOT, MAX_LINE};

use super::{Attempt, Findings, Permission, Rules, Scene};
use crate::checks::attempt::need;
use crate::checks::check;
use crate::checks::findings::Subject;
use crate::checks::rules::{ROUNDING, apart};

#[derive(Clone)]
pub(super) struct Chat;

impl Rules for Chat {
    fn permit(&self, Attempt { request, .. }: Attempt) -> Permission<bool> {
        let Request::Say { text, .. } = request else { return Ok(false) };
        let is_fit =
            (1..=MAX_LINE).contains(&text.chars().count()) && !text.chars().any(char::is_control);
        need(is_fit, "chat", "a line that is empty, too long or not text was passed on")?;
        Ok(true)
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        let mut sent = Vec::from_iter(scene.effects.iter().filter_map(|effect| match effect {
            Effect::Send(to, ToClient::Chat(line)) => {
                Some((scene.past.seats.get(to)?.player, line))
            }
            _ => None,
        }));
        if let Some((speaker, Request::Say { channel, text })) = scene.deed() {
            for listener in scene.players() {
                let said = (listener.id, speaker.name(), channel, text);
                let place = sent
                    .iter()
                    .position(|(to, it)| (*to, Some(&*it.from), &it.channel, &it.text) == said);
                match (place, beyond_hearing(speaker, *channel, listener)) {
                    (Some(place), ..=ROUNDING) => _ = sent.swap_remove(place),
                    (None, metres) if metres < -ROUNDING => {
                        let detail = format_args!("{} spoke to {channel}", speaker.id);
                        findings.under(check::WIRE).breach(
                            listener,
                            "chat",
                            "a line was not passed on",
                            detail,
                        );
                    }
                    _ => {}
                }
            }
        }
        for (to, line) in sent {
            let (cause, detail) =
                ("a line went where it was not said", format_args!("it is from {}", line.from));
            findings.under(check::WIRE).breach(Subject::Id(to), "chat", cause, detail);
        }
    }
}

/// In metres. It is negative for one who hears.
fn beyond_hearing(speaker: &Entity, channel: Channel, listener: &Entity) -> f32 {
    let mut party = speaker.private.iter().flat_map(|own| &own.party);
    match channel {
        Channel::Near => apart(speaker, listener) - EARSHOT,
        Channel::Party if !party.any(|name| listener.name() == Some(name)) => f32::INFINITY,
        _ => f32::NEG_INFINITY,
    }
}
