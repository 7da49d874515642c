//! The owner's side of abilities: buttons, predictions, and rolling back.
//!
//! A prediction never writes to a replicated value. It is laid over the last values received, so
//! rolling back is only forgetting it.

use std::collections::BTreeMap;
use std::mem;

use glam::Vec2;
use sim_shared::message::{Event, EventKind};
use sim_shared::request::Request;
use sim_shared::systems::abilities::{Ability, Cooldowns, Policy};
use sim_shared::systems::beat::Beat;
use sim_shared::systems::tags::Tags;

use crate::{Client, Notice, Ticket};

/// What the owner is shown of their own player: the server's word, and what they have cast since.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PredictedState {
    /// What is left.
    pub mana: u32,
    /// Their timed effects.
    pub tags: Tags,
    /// When each ability is ready.
    pub cooldowns: Cooldowns,
}

/// How casts have gone on this connection.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Casts {
    /// Shown before the server had heard of them.
    pub predicted: u32,
    /// Those of them that it granted.
    pub confirmed: u32,
    /// Those that it refused.
    pub rolled_back: u32,
    /// Run here alone.
    pub local: u32,
    /// Cues played, of anyone's abilities.
    pub cues: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Caster {
    buttons: BTreeMap<Ability, Button>,
    predictions: Vec<Prediction>,
    /// The last request for each ability.
    tickets: BTreeMap<Ability, Ticket>,
    local_cooldowns: Cooldowns,
    keys: u32,
    pub(crate) casts: Casts,
}

#[derive(Debug)]
struct Button {
    aim: Option<Vec2>,
    is_down: bool,
    /// Since the last frame. `is_down` alone would miss a press that was released before it.
    was_pressed: bool,
}

#[derive(Debug, Clone, Copy)]
struct Prediction {
    ability: Ability,
    key: u32,
    ticket: Ticket,
    beat: Beat,
}

impl Client {
    /// Presses an ability's button. It is cast in the next frame, and again whenever it is ready
    /// for as long as the button is down.
    pub fn press(&mut self, ability: Ability, aim: Option<Vec2>) {
        self.caster.buttons.insert(ability, Button { aim, is_down: true, was_pressed: true });
    }

    /// Lets an ability's button go.
    pub fn release(&mut self, ability: Ability) {
        self.caster.buttons.entry(ability).and_modify(|button| button.is_down = false);
    }

    /// The last request that a button has made for an ability.
    pub fn last_cast(&self, ability: Ability) -> Option<Ticket> {
        self.caster.tickets.get(&ability).copied()
    }

    /// How casts have gone.
    pub fn casts(&self) -> Casts {
        self.caster.casts
    }

    /// The player's own mana, tags and cooldowns, with predictions.
    pub fn outlook(&self) -> PredictedState {
        let Some((me, own)) = self.me().zip(self.private()) else {
            return PredictedState::default();
        };
        let (mana, tags, cooldowns) = (me.status.mana, me.status.tags, own.casting.cooldowns);
        let mut outlook = PredictedState { mana, tags, cooldowns };
        self.caster.local_cooldowns.iter().for_each(|(it, end)| outlook.cooldowns.set(it, end));
        for Prediction { ability, beat, .. } in
            self.caster.predictions.iter().filter(|it| it.key > own.casting.key)
        {
            let stats = ability.stats();
            outlook.mana = outlook.mana.saturating_sub(stats.mana);
            outlook.cooldowns.set(*ability, beat.saturating_add(stats.cooldown));
            if let (Some(tag), None) = (stats.tag, stats.range) {
                outlook.tags.set(tag, beat.saturating_add(tag.beats()));
            }
        }
        outlook
    }

    /// Whether the player knows an ability, can pay for it, and has let it cool down.
    pub fn can_cast(&self, ability: Ability) -> bool {
        let outlook = self.outlook();
        self.is_ready()
            && self.me().is_some_and(|me| !me.status.dead)
            && self.private().is_some_and(|own| own.sheet.knows(ability))
            && outlook.mana >= ability.stats().mana
            && self.beat() >= Some(outlook.cooldowns.end(ability))
    }

    /// Settles predictions and reads the buttons, once a frame.
    pub(crate) fn run_abilities(&mut self) {
        for prediction in mem::take(&mut self.caster.predictions) {
            match self.answer(prediction.ticket) {
                None => self.caster.predictions.push(prediction),
                Some(Ok(())) => self.caster.casts.confirmed += 1,
                Some(Err(_)) => self.caster.casts.rolled_back += 1,
            }
        }
        for (ability, button) in mem::take(&mut self.caster.buttons) {
            let is_answered = self.last_cast(ability).is_none_or(|it| self.answer(it).is_some());
            if button.was_pressed || (button.is_down && is_answered && self.can_cast(ability)) {
                self.cast(ability, button.aim);
            }
            if button.is_down {
                self.caster.buttons.insert(ability, Button { was_pressed: false, ..button });
            }
        }
    }

    /// One that looks impossible from here is still asked for, since the view is a little old.
    fn cast(&mut self, ability: Ability, aim: Option<Vec2>) {
        let Some((actor, beat)) = self.player().zip(self.beat()) else { return };
        let (stats, can) = (ability.stats(), self.can_cast(ability));
        if stats.policy != Policy::LocalOnly {
            self.caster.keys += 1;
            let key = self.caster.keys;
            let ticket = self.request(actor, Request::Cast { ability, aim, key });
            self.caster.tickets.insert(ability, ticket);
            if !can || stats.policy != Policy::Predicted {
                return;
            }
            self.caster.predictions.push(Prediction { ability, key, ticket, beat });
            self.caster.casts.predicted += 1;
        } else if can {
            self.caster.local_cooldowns.set(ability, beat.saturating_add(stats.cooldown));
            self.caster.casts.local += 1;
        } else {
            return;
        }
        self.caster.casts.cues += 1;
        self.notices.push(Notice::Happened(Event { actor, what: EventKind::Cue(ability) }));
    }
}
