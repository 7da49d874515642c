//! What clients end up seeing, and what is put on the wire to get them there.

use glam::Vec2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sim_client::{Notice, Property};
use sim_shared::content::ItemKind;
use sim_shared::message::{MAX_SNAPSHOT, Snapshot, ToClient, encoded_len};
use sim_shared::movement::Lunge;
use sim_shared::request::{MAX_OFFER, MAX_PARTY, Refusal, Request};
use sim_shared::sheet::{Kit, MAX_BAG_SLOTS, MAX_GOLD, MAX_NAME};
use sim_shared::systems::bank::BANK_SLOTS;
use sim_shared::systems::merchant::Vendor;

use crate::table::Table;

fn snapshots(table: &Table, to: usize) -> impl Iterator<Item = &Snapshot> {
    table.sent.iter().filter_map(move |(player, message)| match message {
        ToClient::Snapshot(snapshot) if *player == to => Some(snapshot),
        _ => None,
    })
}

fn kit(items: &[ItemKind]) -> Kit {
    let mut kit = Kit::default();
    (kit.gold, kit.items, kit.bag_slots) = (MAX_GOLD, items.into(), MAX_BAG_SLOTS);
    kit
}

#[test]
fn a_view_converges_through_heavy_loss_and_its_callbacks_fire_once_for_each_change() {
    let (mut table, mut dice) = (Table::of(&["watcher"]), ChaCha8Rng::seed_from_u64(1));
    table.loses = Box::new(move |player| player == 0 && dice.random_bool(0.8));
    table.join("ana", kit(&[ItemKind::Axe]));
    table.until_ready();
    table.frames(60);
    let item = table.clients[1].private().unwrap().sheet.bag[0].id;
    table.ask(1, Request::UseItem { item }).unwrap();
    table.frames(60);

    let ana = table.truth(1).clone();
    assert_eq!(table.clients[0].get(ana.id).unwrap().status, ana.status);
    assert_eq!(ana.status.weapon, Some(ItemKind::Axe));
    let mut times = |property| {
        table.clients[0].notices().filter(|it| *it == Notice::Changed(ana.id, property)).count()
    };
    assert_eq!(times(Property::Weapon), 2, "on first arrival, and on change");
}

#[test]
fn players_are_sent_thirty_times_a_second_when_still_and_portals_only_once() {
    let mut table = Table::of(&["ana", "bo"]);
    table.frames(10);
    table.sent.clear();
    table.frames(60);
    let times =
        |id| snapshots(&table, 0).flat_map(|it| &it.updates).filter(|it| it.id == id).count();
    let portal =
        table.server.entities().find(|it| it.kind.is_always_relevant() && it.name().is_none());
    assert_eq!([table.me(1).id, table.me(0).id, portal.unwrap().id].map(times), [30, 0, 0]);
}

#[test]
fn a_sheet_goes_to_its_owner_alone_and_a_pose_to_all_but_its_owner() {
    let table = Table::of(&["ana", "bo"]);
    let about = |player: usize| {
        let (id, updates) = (table.me(player).id, snapshots(&table, 0).flat_map(|it| &it.updates));
        let groups =
            updates.filter(|it| it.id == id).map(|it| (it.private.is_some(), it.pose.is_some()));
        groups.reduce(|a, b| (a.0 || b.0, a.1 || b.1))
    };
    assert_eq!([about(0), about(1)], [Some((true, false)), Some((false, true))]);
}

#[test]
fn an_event_waits_for_no_one_who_has_not_acknowledged_its_actor() {
    let mut table = Table::of(&["ana", "watcher"]);
    table.loses = Box::new(|player| player == 2);
    table.join("late", Kit::default());
    table.frames(10);
    assert!(table.clients[0].lunge(Lunge::Dash, Vec2::X * 50.0));
    table.frames(10);
    let events = |to| snapshots(&table, to).map(|snapshot| snapshot.events.len()).sum::<usize>();
    assert_eq!([events(1), events(2)], [1, 0]);
}

#[test]
fn the_fullest_sheet_among_a_crowd_still_fits_in_a_datagram() {
    let mut table = Table::of(&[]);
    for player in 0..70 {
        table.join(&format!("{player:x<MAX_NAME$}"), kit(&[ItemKind::Gem; MAX_BAG_SLOTS]));
    }
    table.until_ready();
    for guest in 1..=MAX_PARTY {
        let invited = table.ask(0, Request::Invite { player: table.me(guest).id });
        let joined = invited.and_then(|()| table.ask(guest, Request::AcceptParty));
        assert_eq!(joined, if guest < MAX_PARTY { Ok(()) } else { Err(Refusal::PartyFull) });
    }
    let bag = &table.clients[0].private().unwrap().sheet.bag;
    let items = bag.iter().take(BANK_SLOTS).map(|item| item.id).collect();
    table.ask(0, Request::Deposit { items, gold: MAX_GOLD as i64 / 4 }).unwrap();
    let (vendor, quantity) = (Vendor::Merchant, BANK_SLOTS as u32);
    table.ask(0, Request::Buy { vendor, kind: ItemKind::Gem, quantity }).unwrap();
    for (player, other) in [(0, 69), (69, 0)] {
        table.ask(player, Request::TradeOpen { with: table.me(other).id }).unwrap();
    }
    for player in [0, 69] {
        let bag = &table.clients[player].private().unwrap().sheet.bag;
        let items = bag.iter().take(MAX_OFFER).map(|item| item.id).collect();
        table.ask(player, Request::TradeOffer { items, gold: MAX_GOLD as i64 / 2 }).unwrap();
    }
    let longest = table.sent.iter().map(|(_, message)| encoded_len(message)).max().unwrap();
    assert!((MAX_SNAPSHOT / 2..=MAX_SNAPSHOT).contains(&longest), "{longest}");
    assert!(snapshots(&table, 0).any(|snapshot| snapshot.parts > 1));
}
