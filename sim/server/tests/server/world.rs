//! Joining, maps, packs and monsters.

use botnight_sim_server::{Connection, Input};
use glam::Vec2;
use sim_client::Stage;
use sim_shared::content::{MapId, Species};
use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::message::{DisconnectReason, ToServer};
use sim_shared::request::{Refusal, Request};
use sim_shared::sheet::Kit;

use crate::table::Table;

fn monsters(table: &Table, map: MapId) -> Vec<Entity> {
    let is_wanted = |it: &&Entity| matches!(it.kind, Kind::Monster(_)) && it.status.zone.map == map;
    table.server.entities().filter(is_wanted).cloned().collect()
}

pub(crate) fn walk_to_portal(table: &mut Table, to: MapId) -> Request {
    let portal =
        table.clients[0].entities().find(|it| it.kind == Kind::Portal(to)).unwrap().clone();
    table.walk(0, portal.at());
    Request::Travel { portal: portal.id }
}

#[test]
fn a_request_before_ready_is_refused_and_counted() {
    let mut table = Table::of(&[]);
    table.join("ana", Kit::default());
    table.until(|table| table.clients[0].me().is_some());
    assert!(table.clients[0].stage() < Stage::Bound);
    assert_eq!(table.ask(0, Request::LeaveParty), Err(Refusal::NotReady));
    assert_eq!(Vec::from_iter(table.server.refusals().clone()), [(Refusal::NotReady, 1)]);
}

#[test]
fn a_flood_of_requests_ends_that_connection_and_no_other() {
    let mut table = Table::of(&["ana", "flooder"]);
    for id in 0..1000 {
        let request = ToServer::Request { id, actor: EntityId(0), request: Request::Respawn };
        table.server.apply(Input::Message(Connection(1), request));
    }
    table.frame();
    assert_eq!(Vec::from_iter(table.server.entities().filter_map(Entity::name)), ["ana"]);
}

#[test]
fn packs_arrive_one_a_frame_the_closest_first() {
    let mut table = Table::of(&["ana"]);
    let travel = walk_to_portal(&mut table, MapId::Marsh);
    table.ask(0, travel).unwrap();
    table.until(|table| table.truth(0).status.zone.map == MapId::Marsh);
    let mut counts = Vec::new();
    table.until(|table| {
        counts.push(monsters(table, MapId::Marsh).len());
        table.clients[0].private().unwrap().settled
    });
    assert_eq!(counts[..3], [3, 5, 7]);
    assert_eq!(monsters(&table, MapId::Marsh)[5].kind, Kind::Monster(Species::Wolf));
}

#[test]
fn an_empty_map_stands_still_and_going_back_to_it_costs_no_wait() {
    let mut table = Table::of(&["ana"]);
    let travel = walk_to_portal(&mut table, MapId::Crypt);
    table.ask(0, travel).unwrap();
    table.until(|table| table.me(0).status.zone.map == MapId::Crypt);
    let wolves = monsters(&table, MapId::Vale);
    table.frames(1800);
    assert_eq!(monsters(&table, MapId::Vale), wolves);

    let (back, asked_at) = (walk_to_portal(&mut table, MapId::Vale), table.server.tick());
    table.ask(0, back).unwrap();
    assert_eq!((table.me(0).status.zone.map, table.server.tick()), (MapId::Vale, asked_at + 1));
    assert_eq!(monsters(&table, MapId::Crypt), [], "a dungeon closes behind its last visitor");
}

#[test]
fn a_lurker_pulls_its_prey_and_the_owner_follows() {
    let mut table = Table::of(&["ana"]);
    let travel = walk_to_portal(&mut table, MapId::Marsh);
    table.ask(0, travel).unwrap();
    table.until(|table| table.me(0).status.zone.map == MapId::Marsh);
    let (spot, lair) = (Vec2::new(41.0, 22.0), Vec2::new(52.0, 22.0));
    table.walk(0, spot);
    table.until(|table| table.me(0).at() != spot);
    assert!((table.me(0).at().distance(spot) - 2.0).abs() < 0.01);
    assert!(table.me(0).at().distance(lair) < spot.distance(lair) && table.me(0).status.hp < 100);
    assert_eq!(table.thrown_back(0), 0);
}

#[test]
fn a_leaver_is_gone_from_every_view() {
    let mut table = Table::of(&["ana", "bo"]);
    let bo = table.me(1).id;
    table.ask(1, Request::Invite { player: table.me(0).id }).unwrap();
    table.server.apply(Input::Parted(Connection(1), DisconnectReason::Left));
    assert_eq!(table.ask(0, Request::AcceptParty), Err(Refusal::NoInvite));
    assert_eq!(table.clients[0].get(bo), None);
}
