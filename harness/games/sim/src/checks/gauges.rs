//! What the server holds, against the most that the rules give it reason to hold.

use std::collections::BTreeSet;
use std::time::Duration;

use botnight_probe::Gauge;
use sim_server::Server;
use sim_shared::entity::{Kind, Zone};
use sim_shared::map::Plan;

use super::ledger::Ledger;
use super::rules::{DROP_LASTS, is_drop};
use super::scene::Past;

/// The most snapshots that a server remembers for one client.
const HISTORY: usize = 256;
/// What a round trip of some seconds leaves unacknowledged.
const HISTORY_AT_REST: usize = 200;
/// The most despawns that may wait for one client's acknowledgement, and what is usual.
const DESPAWNS: usize = 4096;
const DESPAWNS_AT_REST: usize = 16;
/// A companion and two shadows.
const ALLIES: usize = 3;

pub(super) fn read(server: &Server, past: &Past, ledger: &Ledger) -> Vec<Gauge> {
    let (load, connections) = (server.load(), past.seats.len());
    let zones: BTreeSet<Zone> = server.entities().map(|it| it.status.zone).collect();
    let players = Vec::from_iter(server.entities().filter(|it| it.name().is_some()));
    let is_busy = |zone: Zone| players.iter().any(|player| player.status.zone == zone);
    let raid = |plan: &Plan| plan.raid.len() + usize::from(!plan.raid.is_empty());
    let planned = zones.iter().map(|zone| zone.map.plan()).map(|plan| {
        plan.spawns.len() + plan.packs.iter().map(Vec::len).sum::<usize>() + raid(plan)
    });
    let planned = planned.sum();
    let allies = server.entities().filter(|it| matches!(it.kind, Kind::Ally(..))).count();
    let placed =
        server.entities().filter(|it| it.name().is_none() && !is_drop(it)).count() - allies;
    let deserted = zones.iter().filter(|zone| zone.map.plan().instanced && !is_busy(**zone));
    // In a zone that has stood empty, drops are cleared only once someone has come back.
    let stale = ledger.fell_at.iter().filter(|(id, fell_at)| {
        past.now > **fell_at + DROP_LASTS + Duration::from_secs(1)
            && server.entity(**id).is_some_and(|drop| is_busy(drop.status.zone))
    });
    let gauge = |name, value: usize, cap: usize| Gauge::new(name, value as u64, cap as u64);
    vec![
        gauge("sessions", load.sessions, connections.min(load.max_players)),
        gauge("replication seats", load.seats, connections),
        gauge("snapshots unacknowledged by one client", load.history, HISTORY)
            .resting_at(HISTORY_AT_REST as u64),
        gauge("despawns unacknowledged", load.despawning, DESPAWNS * connections)
            .resting_at((DESPAWNS_AT_REST * connections) as u64),
        gauge("trades open or asked for", load.trades, players.len()),
        gauge("monsters and portals", placed, planned),
        gauge("allies", allies, ALLIES * players.len()),
        gauge("running mechanisms", server.mechanisms().count(), players.len()),
        gauge("deserted dungeons", deserted.count(), 0),
        gauge("drops past their time", stale.count(), ledger.fell_at.len()).resting_at(0),
    ]
}
