//! Playing a case straight into a server, above ENet and with no clients. This is the fast way.

use botnight_bots::{Forged, Raw, Sight};
use sim_server::{Connection, Input};
use sim_shared::entity::{EntityId, Private};
use sim_shared::message::{DisconnectReason, ToServer};
use sim_shared::request::Request;

use super::Tally;
use super::op::{Op, Who};
use super::seat::Link;
use super::world::World;

/// The most frames that starting or stopping is given.
const TIMEOUT: usize = 60;

/// A world, and the count of what is done to it.
pub(super) struct Direct<'a> {
    pub(super) world: World,
    pub(super) tally: &'a mut Tally,
}

impl Direct<'_> {
    /// Says whether it could be done. One that could not is no part of the case's scenario.
    pub(super) fn perform(&mut self, op: &Op) -> bool {
        let world = &mut self.world;
        let is_server = |who: &Who| match who {
            Who::Server => true,
            Who::Seat(seat) => world.seats[*seat].is_local,
        };
        match op {
            Op::Stop(who) | Op::Kill(who) if is_server(who) => {
                return self.end_server(matches!(op, Op::Kill(_)));
            }
            Op::Start(who, _) if is_server(who) => return self.start_server(),
            Op::Stop(Who::Seat(seat)) | Op::Kill(Who::Seat(seat)) => {
                return self.end_player(*seat, matches!(op, Op::Kill(_)));
            }
            Op::Start(Who::Seat(seat), early) => return self.start_player(*seat, early.as_ref()),
            Op::Ask(seat, raw) => return self.ask(*seat, raw).is_some(),
            Op::Wait(frames) => (0..*frames).for_each(|_| self.frame()),
            Op::Link(seat, preset) if !world.seats[*seat].is_local => {
                world.seats[*seat].link = Link::of(preset);
            }
            Op::Console(line) if world.is_up => world.give(Input::Console(line.clone())),
            _ => return false,
        }
        true
    }

    /// What a seat would send for `raw`, if it is connected.
    pub(super) fn message(&self, seat: usize, raw: &Raw) -> Option<(Connection, ToServer)> {
        let line = self.world.line(seat)?;
        let me = self.world.entity(line.player);
        let zone = me.map(|me| me.status.zone);
        let all = self.world.checked.server().entities();
        let seen = all.filter(|entity| Some(entity.status.zone) == zone).collect();
        let sight = Sight { player: line.player, seen, gone: line.gone };
        let message = match raw.forge(&sight).expect("strategies make only what can be sent") {
            Forged::Request(actor, request) => ToServer::Request { id: 1, actor, request },
            Forged::Step(pos, is_lunge) => ToServer::Pulse(line.pulse(me, Some((pos, is_lunge)))),
        };
        Some((line.connection, message))
    }

    fn ask(&mut self, seat: usize, raw: &Raw) -> Option<()> {
        let (connection, message) = self.message(seat, raw)?;
        let player = self.world.line(seat)?.player;
        let ToServer::Request { request, .. } = &message else {
            let before = self.own(player).map(|own| own.thrown_back);
            self.world.give(Input::Message(connection, message));
            self.tally.steps += 1;
            self.tally.thrown_back +=
                u64::from(self.own(player).map(|it| it.thrown_back) != before);
            return Some(());
        };
        for _ in 0..raw.times.unwrap_or(1) {
            self.world.answer = None;
            self.world.give(Input::Message(connection, message.clone()));
            // There is none once the server has had enough of this player.
            let Some(answer) = self.world.answer else { break };
            self.tally.count(&raw.name, answer);
            if answer.is_ok() {
                self.count_feats(player, request);
            }
        }
        Some(())
    }

    fn count_feats(&mut self, player: EntityId, granted: &Request) {
        match granted {
            Request::TradeAccept { .. } => {
                let is_over = self.own(player).is_some_and(|own| own.trade.is_none());
                self.tally.trades += u64::from(is_over);
            }
            Request::Attack { target, .. } => {
                let has_fallen = self.world.entity(*target).is_some_and(|it| it.status.dead);
                self.tally.kills += u64::from(has_fallen);
            }
            _ => {}
        }
    }

    fn own(&self, player: EntityId) -> Option<&Private> {
        self.world.entity(player)?.private.as_deref()
    }

    /// Only loot makes the same players richer within a frame.
    fn frame(&mut self) {
        let wealth = |world: &World| {
            let owners = world.checked.server().entities().filter_map(|it| it.private.as_ref());
            owners.fold((0, 0), |(players, wealth), own| {
                (players + 1, wealth + u128::from(own.sheet.gold) + own.sheet.bag.len() as u128)
            })
        };
        let before = wealth(&self.world);
        self.world.frame();
        let after = wealth(&self.world);
        self.tally.pickups += u64::from(after.0 == before.0 && after.1 > before.1);
    }

    fn until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..TIMEOUT {
            if is_done(self) {
                break;
            }
            self.frame();
        }
    }

    fn is_everyone_ready(&self) -> bool {
        let is_ready = |seat| self.own(self.world.line(seat)?.player).map(|own| own.bound);
        let mut seats = self.world.seats.iter().enumerate();
        self.world.checked.server().is_ready()
            && seats.all(|(index, seat)| !seat.is_present() || is_ready(index) == Some(true))
    }

    fn end_server(&mut self, is_kill: bool) -> bool {
        let was_up = self.world.is_up;
        if was_up && !is_kill {
            self.world.give(Input::Stop("asked by the fuzzer".into()));
            self.until(|it| !it.world.is_up);
        }
        self.world.is_up = false;
        was_up
    }

    fn start_server(&mut self) -> bool {
        if self.world.is_up {
            return false;
        }
        self.world.reopen();
        for host in self.world.seats.iter_mut().filter(|seat| seat.is_local) {
            (host.is_running, host.is_sent_away) = (true, false);
        }
        self.until(Self::is_everyone_ready);
        self.tally.restarts += 1;
        true
    }

    fn end_player(&mut self, seat: usize, is_kill: bool) -> bool {
        if let Some(line) = self.world.line(seat).filter(|_| !is_kill) {
            self.world.give(Input::Parted(line.connection, DisconnectReason::Left));
        }
        std::mem::replace(&mut self.world.seats[seat].is_running, false)
    }

    fn start_player(&mut self, index: usize, early: Option<&Raw>) -> bool {
        let seat = &mut self.world.seats[index];
        if seat.is_running || seat.link == Link::Cut || !self.world.is_up {
            return false;
        }
        (seat.is_running, seat.is_sent_away, seat.line) = (true, false, None);
        self.world.dial(index);
        early.and_then(|raw| self.ask(index, raw));
        self.until(Self::is_everyone_ready);
        self.tally.rejoins += 1;
        true
    }
}
