//! What is kept, and which files are refused.

use botnight_sim_server::{Input, Save};
use glam::Vec2;
use serde_json::Value;
use sim_shared::content::ItemKind;
use sim_shared::entity::Kind;
use sim_shared::sheet::Kit;
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::allies::Ally;

use crate::table::Table;

/// One file of each format. They are never changed.
const FORMAT_2: &str = include_str!("../../../../fixtures/saves/format-2.json");
const FORMAT_3: &str = include_str!("../../../../fixtures/saves/format-3.json");

#[test]
fn a_format_2_save_brings_back_its_bank_its_story_and_its_companion() {
    let mut table = Table::new(Save::from_json(FORMAT_2).unwrap());
    table.join("ana", Kit::default());
    table.until_ready();
    let sheet = &table.clients[0].private().unwrap().sheet;
    assert_eq!((sheet.bank.gold, sheet.bank.items.len(), sheet.story.pets), (700, 1, 6));
    let companion = Kind::Ally(Ally::Companion, table.me(0).id);
    assert!(table.clients[0].entities().any(|it| it.kind == companion));

    table.server.apply(Input::Stop("the test is over".into()));
    table.frame();
    let written: Value = serde_json::from_str(&table.last_save.unwrap().to_json()).unwrap();
    let read: Value = serde_json::from_str(FORMAT_2).unwrap();
    for key in ["items_made", "raids_repelled", "characters"] {
        assert_eq!(written[key], read[key]);
    }
}

#[test]
fn a_format_3_save_opens_whole_and_is_written_back_whole() {
    let mut table = Table::new(Save::from_json(FORMAT_3).unwrap());
    table.join("ana", Kit::default());
    table.until_ready();
    let (ana, sheet) = (table.me(0), &table.clients[0].private().unwrap().sheet);
    assert_eq!((ana.at(), ana.status.hp, ana.status.level), (Vec2::new(16.0, -64.0), 87, 3));
    assert_eq!((sheet.gold, sheet.points(), ana.status.weapon), (131, 1, Some(ItemKind::Sword)));
    assert_eq!(table.clients[0].private().unwrap().casting.cooldowns.end(Ability::Ward), 30);

    table.server.apply(Input::Stop("the test is over".into()));
    table.frame();
    let mut written: Value = serde_json::from_str(&table.last_save.unwrap().to_json()).unwrap();
    // It is rounded up each time that it is stored.
    let full_at_ms = &mut written["timers"]["ana"]["rate_limits"]["chat_lines"];
    assert!((9000..=9001).contains(&full_at_ms.as_u64().unwrap()), "{full_at_ms}");
    *full_at_ms = 9000.into();
    assert_eq!(written, serde_json::from_str::<Value>(FORMAT_3).unwrap());
}

#[test]
fn a_clock_that_was_set_back_makes_no_cooldown_longer_than_it_is() {
    let mut table = Table::new(Save::from_json(&FORMAT_3.replace("18000", "99000000")).unwrap());
    table.join("ana", Kit::default());
    table.until_ready();
    let end = table.clients[0].private().unwrap().casting.cooldowns.end(Ability::Ward);
    assert_eq!(end, Ability::Ward.stats().cooldown + 1);
}

#[test]
fn a_character_that_was_left_dead_comes_back_dead() {
    let mut table = Table::new(Save::from_json(FORMAT_3).unwrap());
    table.join("bo", Kit::default());
    table.until_ready();
    assert!(table.me(0).status.dead);
}

#[test]
fn a_save_that_is_cut_newer_or_impossible_is_refused_with_the_reason() {
    let cases = [
        (FORMAT_3[..200].to_owned(), "it is damaged: EOF"),
        (FORMAT_3.replace("\"format\": 3", "\"format\": 4"), "it has format 4, and this build"),
        (FORMAT_3.replace("\"format\": 3", "\"format\": 1"), "which no release has written"),
        (FORMAT_3.replace("\"id\": 10", "\"id\": 4"), "\"bo\" is impossible: it has an item"),
        (FORMAT_3.replace("\"pelt\"", "\"wand\""), "unknown variant `wand`"),
        (FORMAT_3.replace("131", "-131"), "invalid value: integer `-131`"),
        (FORMAT_3.replace("\"id\": 9", "\"id\": 4"), "\"ana\" is impossible: it has an item"),
        (FORMAT_3.replace("\"xp\": 50", "\"xp\": 5"), "spent points that it never had"),
        (FORMAT_2.replace("700", "7000000000000"), "too much gold"),
        (FORMAT_2.replace("\"id\": 9", "\"id\": 1"), "that is also elsewhere"),
        (FORMAT_2.replace("summon", "flare"), "learned what no book teaches"),
        (FORMAT_2.replace("\"kills\": 1", "\"kills\": 3"), "count of kills is impossible"),
        (FORMAT_2.replace("wolves", "dragons"), "unknown variant `dragons`"),
    ];
    for (json, reason) in cases {
        let error = Save::from_json(&json).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
