//! Mechanisms move only when worked, a gate opens only once its puzzle is solved, and visitors are told.

use std::collections::BTreeMap;

use sim_server::Effect;
use sim_shared::entity::{Entity, EntityId, Zone};
use sim_shared::message::ToClient;
use sim_shared::request::Request;
use sim_shared::systems::mechanisms::{
    CONTROL_RANGE, Control, LAVA_BURN, Layout, Mechanisms, lava,
};
use sim_shared::{Tick, millis};

use super::{Attempt, Findings, Permission, Rules, Scene, Vitals};
use crate::checks::check;
use crate::checks::findings::Subject;
use crate::checks::rules::{FOOTING, ROUNDING, THROWN, apart};
use crate::checks::scene::Cause;

/// A visitor hears of the mechanisms at least this often.
const REMINDED_EVERY: Tick = 60;

#[derive(Clone, Default)]
pub(super) struct Dungeons {
    /// Who last pulled each lever.
    pullers: BTreeMap<(Zone, usize), EntityId>,
    /// What each visitor was last sent reliably, and when they were last sent anything.
    told: BTreeMap<EntityId, (Option<Mechanisms>, Tick)>,
}

impl Rules for Dungeons {
    fn permit(&self, attempt @ Attempt { player, request, .. }: Attempt) -> Permission<bool> {
        let Request::Operate { control, index } = *request else { return Ok(false) };
        let at =
            layout(player.status.zone).and_then(|it| it.places(control).get(usize::from(index)));
        let at = at.ok_or(("target", "a player worked a control that is not there"))?;
        attempt.is_near(player.status.zone.map, *at, CONTROL_RANGE)?;
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        let pool = layout(after.status.zone).and_then(|it| it.lava).filter(|_| scene.is_beat());
        let is_in_it = pool.is_some_and(|it| it.at.distance(after.at()) <= it.radius + FOOTING);
        if is_in_it && after.name().is_some() && lava(scene.now) > 0.5 {
            wanted.allow_hp(after, LAVA_BURN, 0);
            if after.status.dead && apart(before, after) <= FOOTING {
                wanted.at = after.at();
            }
        }
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        for state in scene.server.mechanisms() {
            let before = scene.past.mechanisms(state.zone).unwrap_or(Mechanisms::new(state.zone));
            let Some(layout) = layout(state.zone) else { continue };
            let mut wanted = self.work(scene, layout, before);
            wanted.levers = self.levers(scene, layout, &wanted, state.levers);
            let (subject, cause) =
                (Subject::Zone(state.zone), "mechanisms are not as they were worked");
            findings.under(check::LEGAL_ACTION).same(
                subject,
                "mechanisms",
                cause,
                (*state, wanted),
            );
        }
        if matches!(scene.cause, Cause::Frame) {
            self.pullers.retain(|(zone, _), _| !scene.is_closed(*zone));
            self.follow_messages(scene, findings.under(check::WIRE));
        }
    }
}

impl Dungeons {
    /// The state after this input's request, if it worked one of these controls.
    fn work(&mut self, scene: &Scene, layout: &Layout, mut state: Mechanisms) -> Mechanisms {
        let deed = scene.deed().filter(|(player, _)| player.status.zone == state.zone);
        let Some((player, &Request::Operate { control, index })) = deed else { return state };
        let (now_ms, bells) = (millis(scene.now), layout.bells.len() as u8);
        match control {
            Control::Lever => {
                self.pullers.insert((state.zone, index.into()), player.id);
                state.levers |= 1_u8.unbounded_shl(index.into());
            }
            Control::Bell if state.rung < bells => {
                state.rung = if index == state.rung || index == 0 { index + 1 } else { 0 };
            }
            Control::Mirror => {
                (state.quarter, state.turned_ms) = ((state.quarter + 1) % 4, Some(now_ms))
            }
            _ => {}
        }
        let is_solved = state.levers.count_ones() as usize == layout.levers.len()
            && state.rung == bells
            && layout.mirror.iter().all(|mirror| mirror.aligned == state.quarter);
        state.opened_ms = state.opened_ms.or(is_solved.then_some(now_ms));
        state
    }

    /// A lever must rise once its puller has gone, and may while a blow moves them in this frame.
    fn levers(&self, scene: &Scene, layout: &Layout, state: &Mechanisms, found: u8) -> u8 {
        let is_frame = matches!(scene.cause, Cause::Frame);
        let stays_down = |(index, at): &(usize, &glam::Vec2)| {
            let puller = self.pullers.get(&(state.zone, *index)).and_then(|id| scene.after(*id));
            let Some(puller) = puller else { return false };
            let is_here = puller.status.zone == state.zone;
            let was_alive = scene.before(puller.id).is_some_and(|it| !it.status.dead);
            let was_moved = scene.before(puller.id).is_some_and(|it| it.at() != puller.at());
            let beyond = puller.at().distance(**at) - CONTROL_RANGE;
            match beyond.abs() <= if was_moved { THROWN } else { ROUNDING } {
                _ if !is_frame => true,
                true if is_here && was_alive => found >> index & 1 == 1,
                _ => is_here && was_alive && beyond < 0.0,
            }
        };
        let down = layout.levers.iter().enumerate().filter(stays_down);
        state.levers & down.map(|(index, _)| 1 << index).sum::<u8>()
    }

    fn follow_messages(&mut self, scene: &Scene, findings: &mut Findings) {
        let truth =
            |player: &Entity| scene.server.mechanisms().find(|it| it.zone == player.status.zone);
        for effect in scene.effects {
            let Effect::Send(to, ToClient::Mechanisms { tick, state, is_reminder }) = effect else {
                continue;
            };
            let Some(player) = scene.past.seats.get(to).and_then(|it| scene.after(it.player))
            else {
                continue;
            };
            let cause = "a player was sent mechanisms that are not their dungeon's";
            findings.same(player, "mechanisms", cause, (Some(state), truth(player)));
            let told = self.told.entry(player.id).or_default();
            *told = (if *is_reminder { told.0 } else { Some(*state) }, *tick);
        }
        self.told.retain(|id, _| scene.after(*id).and_then(truth).is_some());
        if scene.server.mechanisms().next().is_none() {
            return;
        }
        for (player, state) in scene.players().filter_map(|it| Some((it, *truth(it)?))) {
            let (told, tick) = self.told.get(&player.id).copied().unwrap_or_default();
            findings.same(
                player,
                "mechanisms",
                "a change was not sent reliably",
                (told, Some(state)),
            );
            let silence = scene.server.tick().saturating_sub(tick);
            findings.at_most(
                player,
                "ticks",
                "a visitor was not reminded",
                (silence, REMINDED_EVERY),
            );
        }
    }
}

fn layout(zone: Zone) -> Option<&'static Layout> {
    zone.map.plan().mechanisms.as_ref()
}
