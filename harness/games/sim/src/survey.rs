//! What the referee notes for reports: each map's picture, and what players have reached.

use std::collections::BTreeMap;

use botnight_events::Reach;
use botnight_runner::Ruling;
use sim_server::{Connection, Effect, Input, Server};
use sim_shared::entity::{Entity, EntityId};
use sim_shared::map::{Map, Surface};
use sim_shared::message::{MapSet, ToClient, ToServer};
use sim_shared::request::{Refusal, Request};
use strum::{VariantArray, VariantNames};

use crate::picture::picture;

/// Players are looked at ten times a second, in which a walker crosses less than a cell.
const TICKS_BETWEEN_LOOKS: u64 = 6;

const GROUND: &str = "ground";
const REQUEST: &str = "request";
const GRANTED: &str = "granted";
const REFUSAL: &str = "refusal";

/// Follows all the lives of one server.
pub(crate) struct Survey {
    pictured: MapSet,
    /// This frame's requests that have yet to be answered.
    asked: Vec<(Connection, u32, &'static str)>,
    players: BTreeMap<EntityId, Player>,
    untold: Vec<Reach>,
}

/// A player at the last look.
#[derive(Default)]
struct Player {
    /// A bit for each kind of [`Surface`].
    surfaces: u32,
    trades_ended: u32,
}

impl Default for Survey {
    fn default() -> Self {
        let named =
            |group, names: &'static [_]| names.iter().map(move |it| Reach::new(group, *it, 0));
        let grounds = Surface::VARIANTS.iter().map(|it| Reach::new(GROUND, <&str>::from(it), 0));
        let untold = grounds
            .chain(named(REQUEST, Request::VARIANTS))
            .chain(named(GRANTED, Request::VARIANTS))
            .chain(named(REFUSAL, <Refusal as VariantNames>::VARIANTS))
            .collect();
        Self { pictured: MapSet::default(), asked: Vec::new(), players: BTreeMap::new(), untold }
    }
}

impl Survey {
    /// Takes something that the server is about to be given.
    pub(crate) fn given(&mut self, input: &Input) {
        if let Input::Message(from, ToServer::Request { id, request, .. }) = input {
            self.asked.push((*from, *id, request.into()));
            self.untold.push(Reach::new(REQUEST, <&str>::from(request), 1));
        }
    }

    /// Takes something that the server did about it.
    pub(crate) fn done(&mut self, effect: &Effect) {
        let Effect::Send(to, ToClient::Answer { id, answer, .. }) = effect else { return };
        let asked = self.asked.iter().position(|asked| (asked.0, asked.1) == (*to, *id));
        let Some((.., request)) = asked.map(|at| self.asked.remove(at)) else { return };
        self.untold.push(match answer {
            Ok(()) => Reach::new(GRANTED, request, 1),
            Err(refusal) => Reach::new(REFUSAL, refusal.to_string(), 1),
        });
    }

    /// Ends a frame.
    pub(crate) fn tell(&mut self, server: &Server, rulings: &mut Vec<Ruling>) {
        self.asked.clear();
        let new = server.maps().filter(|map| self.pictured.insert(map.id()));
        rulings.extend(new.map(|map| Ruling::Map(picture(map))));
        if server.tick().is_multiple_of(TICKS_BETWEEN_LOOKS) {
            let mut before = std::mem::take(&mut self.players);
            for player in server.entities().filter(|entity| entity.name().is_some()) {
                let map = server.maps().find(|map| map.id() == player.status.zone.map);
                self.look(player, map, &before.remove(&player.id).unwrap_or_default());
            }
        }
        if !self.untold.is_empty() {
            rulings.push(Ruling::Reached(std::mem::take(&mut self.untold)));
        }
    }

    /// A kind of ground counts each time that a player comes on to it.
    fn look(&mut self, player: &Entity, map: Option<&Map>, before: &Player) {
        let (Some(map), Some(own)) = (map, &player.private) else { return };
        let mut surfaces = 0;
        for kind in map.surfaces(Map::cell(player.at())) {
            if (before.surfaces | surfaces) & (1 << kind as u32) == 0 {
                self.untold.push(Reach::new(GROUND, <&str>::from(kind), 1));
            }
            surfaces |= 1 << kind as u32;
        }
        // The one refusal that is never an answer.
        if own.trades_ended != before.trades_ended && own.trade_refusal == Some(Refusal::Cancelled)
        {
            self.untold.push(Reach::new(REFUSAL, Refusal::Cancelled.to_string(), 1));
        }
        self.players.insert(player.id, Player { surfaces, trades_ended: own.trades_ended });
    }
}
