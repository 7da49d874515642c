//! What the systems do that no scenario can see, or wait for.

use botnight_sim_server::{Connection, Input, JournalFrame};
use glam::Vec2;
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::message::{ToClient, ToServer};
use sim_shared::request::Request;
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::chat::Channel;
use sim_shared::systems::raid::{RAID_EVERY, RAID_LASTS};

use crate::table::Table;
use crate::world::walk_to_portal;

fn in_the_crypt() -> Table {
    let mut table = Table::of(&["ana"]);
    let travel = walk_to_portal(&mut table, MapId::Crypt);
    table.ask(0, travel).unwrap();
    table.until(|table| table.me(0).status.zone.map == MapId::Crypt);
    table
}

#[test]
fn a_predicted_cost_shows_at_once_and_is_never_taken_twice() {
    let mut table = Table::of(&["ana"]);
    table.until(|table| table.server.beat() == 1);
    table.loses = Box::new(|_| true);
    table.clients[0].press(Ability::Ward, None);
    table.clients[0].release(Ability::Ward);
    table.frames(5);
    assert_eq!((table.clients[0].outlook().mana, table.me(0).status.mana), (20, 30));

    table.loses = Box::new(|_| false);
    table.until(|table| {
        assert_eq!(table.clients[0].outlook().mana, 20);
        table.clients[0].casts().confirmed == 1
    });
    assert_eq!((table.me(0).status.mana, table.clients[0].casts().cues), (20, 1));
}

#[test]
fn a_monster_is_pulled_up_to_its_caster_and_knocked_back_only_as_far_as_the_wall() {
    let mut table = in_the_crypt();
    for at in [[8.0, -24.0], [-24.0, -24.0], [-30.0, -28.0]] {
        table.walk(0, at.into());
    }
    table.frames(120);
    table.walk(0, Vec2::new(-24.0, -28.0));
    let is_near = |it: &&Entity| it.is_living_monster() && it.is_within(6.0, table.truth(0));
    let skeleton = table.server.entities().find(is_near).unwrap().id;
    let mut cast = |ability| {
        let aim = table.server.entity(skeleton).map(Entity::at);
        table.ask(0, Request::Cast { ability, aim, key: 0 }).unwrap();
        (aim.unwrap(), table.server.entity(skeleton).unwrap().at())
    };
    let (from, to) = cast(Ability::Repel);
    assert!(
        (-31.0..-30.0).contains(&to.min_element()) && from.distance(to) < 5.5,
        "{from} to {to}"
    );
    let (_, to) = cast(Ability::Hook);
    assert!(to.distance(Vec2::new(-24.0, -28.0)) < 2.0, "{to}");
}

#[test]
fn a_raid_comes_unasked_and_withdraws_if_nobody_meets_it() {
    let mut table = Table::of(&["ana"]);
    table.frames(10);
    let count = |table: &Table| table.clients[0].entities().count();
    let in_peace = count(&table);
    table.now += RAID_EVERY;
    table.frames(10);
    let banner = table.clients[0].entities().find(|it| it.kind == Kind::Banner);
    assert_eq!((banner.map(|it| it.status.hp), count(&table)), (Some(4), in_peace + 5));

    table.now += RAID_LASTS;
    table.frames(10);
    assert_eq!((count(&table), table.server.raids_repelled()), (in_peace, 0));
}

#[test]
fn mechanisms_at_rest_cost_one_unreliable_message_a_second_and_the_town_costs_none() {
    let others = |mut table: Table| {
        table.frames(10);
        table.sent.clear();
        table.frames(180);
        let sent = table.sent.iter().filter(|(_, it)| !matches!(it, ToClient::Snapshot(_)));
        Vec::from_iter(sent.map(|(_, message)| message.is_reliable()))
    };
    assert_eq!(others(in_the_crypt()), [false; 3]);
    assert_eq!(others(Table::of(&["ana"])), [false; 0]);
}

#[test]
fn a_journal_keeps_the_shape_of_a_line_of_chat_and_none_of_its_words() {
    let page = |text: &str| {
        let request = Request::Say { channel: Channel::All, text: text.into() };
        let message = ToServer::Request { id: 1, actor: EntityId(1), request };
        JournalFrame {
            inputs: vec![Input::Message(Connection(1), message)],
            ..JournalFrame::default()
        }
    };
    assert_eq!(*page("it is 語2\n").without_free_text(), page(".. .. ..\n"));
}
