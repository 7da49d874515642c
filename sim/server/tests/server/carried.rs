//! What a world makes of the characters that are brought to it, whatever their players' files say.

use std::time::Duration;

use botnight_sim_server::{
    Applicant, Character, CharacterFile, Connection, Effect, Input, Save, Server, Settings,
};
use glam::Vec2;
use sim_shared::content::{ItemKind, MapId};
use sim_shared::message::DisconnectReason;
use sim_shared::sheet::{Kit, MAX_GOLD};

use crate::table::ATLAS;

fn ana() -> Character {
    let json = include_str!("../../../../fixtures/characters/format-1.json");
    CharacterFile::from_json(json).unwrap().character
}

fn world() -> Server {
    let mut settings = Settings::default();
    (settings.max_players, settings.carried_characters) = (4, true);
    Server::new(settings, Save::default(), ATLAS.clone())
}

/// Joins and leaves at once. Gives the character that was handed back, or the refusal and the log.
fn visit(
    server: &mut Server,
    name: &str,
    identity: u64,
    brought: Option<Character>,
) -> Result<Character, (DisconnectReason, String)> {
    let (name, brought) = (name.into(), brought.map(Box::new));
    let (connection, mut log) = (Connection(identity as u32), String::new());
    let applicant = Applicant { name, identity, kit: Kit::default(), brought };
    server.apply(Input::Applied(connection, applicant));
    server.apply(Input::Parted(connection, DisconnectReason::Left));
    server.apply(Input::Frame(Duration::ZERO));
    server.apply(Input::Saved(Ok(())));
    let outcome = server.effects().find_map(|effect| match effect {
        Effect::HandBack(_, file) => Some(Ok(file.character)),
        Effect::Dismiss(_, why) => Some(Err((why, log.clone()))),
        Effect::Info(line) => {
            log += &line;
            None
        }
        _ => None,
    });
    outcome.expect("a visitor is let in or refused")
}

#[test]
fn an_impossible_character_is_refused_with_the_reason() {
    type Forgery = fn(&mut Character);
    let cases: [(Forgery, &str); 8] = [
        (|it| it.sheet.gold = MAX_GOLD + 1, "too much gold"),
        (|it| it.sheet.bag_slots = 1, "too large or too full"),
        (|it| it.sheet.xp = 0, "points that it never had"),
        (|it| it.hp = 5000, "more health"),
        (|it| it.sheet.weapon.as_mut().unwrap().kind = ItemKind::Pelt, "no weapon"),
        (|it| it.sheet.bag[0].id = it.sheet.bag[1].id, "one item twice"),
        (|it| it.at = Some(Vec2::NAN), "stands where"),
        (|it| it.map = MapId::Crypt, "stands where"),
    ];
    for (forge, reason) in cases {
        let mut character = ana();
        forge(&mut character);
        let (why, log) = visit(&mut world(), "ana", 1, Some(character)).unwrap_err();
        assert!(why == DisconnectReason::BadCharacter && log.contains(reason), "{why}: {log}");
    }
}

#[test]
fn items_from_elsewhere_get_ids_that_are_free_in_this_world() {
    let mut server = world();
    let ids = [("ana", 1), ("twin", 2)].map(|(name, identity)| {
        let character = visit(&mut server, name, identity, Some(ana())).unwrap();
        Vec::from_iter(character.sheet.items().map(|item| item.id.0))
    });
    assert_eq!(ids, [[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn a_copy_goes_only_to_its_own_player_and_gives_way_to_a_version_from_elsewhere() {
    let mut server = world();
    let mut gold =
        |identity, brought| visit(&mut server, "ana", identity, brought).unwrap().sheet.gold;
    let mut richer = ana();
    richer.sheet.gold = 900;
    assert_eq!(gold(1, Some(ana())), 250);
    assert_eq!(gold(1, None), 250);
    assert_eq!(gold(1, Some(richer)), 900);
    assert_eq!(gold(2, None), 0);
    assert_eq!(gold(1, None), 900, "a namesake only sets a copy aside");
}

#[test]
fn a_character_is_handed_back_once_its_save_has_finished_or_failed() {
    for result in [Ok(()), Err("the disk is full".into())] {
        let mut server = world();
        let mut hand_backs = |input| {
            server.apply(input);
            server.effects().filter(|it| matches!(it, Effect::HandBack(..))).count()
        };
        let applicant =
            Applicant { name: "ana".into(), identity: 1, kit: Kit::default(), brought: None };
        assert_eq!(hand_backs(Input::Applied(Connection(1), applicant)), 1);
        assert_eq!(hand_backs(Input::Parted(Connection(1), DisconnectReason::Left)), 0);
        assert_eq!(hand_backs(Input::Frame(Duration::ZERO)), 0);
        assert_eq!(hand_backs(Input::Saved(result)), 1);
    }
}

/// Saves hold fingerprints. If this fails, a stale character file would pass for a newer one.
#[test]
fn a_characters_fingerprint_is_the_same_in_every_release() {
    let mut richer = ana();
    richer.sheet.gold += 1;
    assert_ne!(richer.fingerprint(), ana().fingerprint());
    assert_eq!(ana().fingerprint(), 18_279_746_518_933_343_954);
}
