//! What the checks follow through a relog or a restart.

use botnight_events::What;
use botnight_recording::Recording;
use botnight_runner::{Referee, Ruling};
use serde_json::json;
use sim_server::{CharacterFile, Connection, Effect, Input, Save};
use sim_shared::map::Atlas;
use sim_shared::message::DisconnectReason;

use super::assert_found;
use super::rig::{ANA, BO, Rig, findings, grant};
use crate::referee::SimReferee;

fn finish_a_save(rig: &mut Rig) -> Save {
    rig.give(Input::Console("save".into()));
    (0..60).for_each(|_| rig.frame());
    for _ in 0..2 {
        rig.give(Input::Saved(Ok(())));
        rig.give(Input::Console("save".into()));
        rig.frame();
    }
    rig.give(Input::Saved(Ok(())));
    rig.save.clone().unwrap()
}

#[test]
fn ledger_finds_a_file_that_is_ahead_of_the_save_that_a_server_restarts_from() {
    let mut rig = Rig::carrying();
    let (save_before, [ana_before, bo_before]) = (finish_a_save(&mut rig), rig.files.clone());
    rig.ask(ANA, "trade_open", json!({ "with": "bo" }));
    rig.ask(BO, "trade_open", json!({ "with": "ana" }));
    rig.ask(ANA, "trade_offer", json!({ "items": ["gem"] }));
    for step in ["trade_lock", "trade_accept"] {
        [ANA, BO].into_iter().for_each(|player| rig.ask(player, step, json!({})));
    }
    let (save_after, [ana_after, bo_after]) = (finish_a_save(&mut rig), rig.files.clone());

    for (files, who) in [([ana_before, bo_after], "bo"), ([ana_after, bo_before], "ana")] {
        let found = |save: &Save| findings(&mut rig.restarted(save.clone(), files.clone()).checked);
        let wanted =
            format!("ledger: a restart undid only one side of a transfer: {who}: the items");
        assert_found(&found(&save_before), &wanted);
        assert_found(&found(&Save::default()), &wanted);
        assert_eq!(found(&save_after), "");
    }
}

#[test]
fn durable_finds_a_character_that_is_handed_back_early_changed_or_never() {
    let mut rig = Rig::carrying();
    rig.give(Input::Parted(Connection(0), DisconnectReason::Left));
    rig.frame();
    let character = rig.save.as_ref().unwrap().characters().next().unwrap().1.clone();
    let (frame, saved) = (rig.next_frame(), Input::Saved(Ok(())));
    let early = |effects: &mut Vec<Effect>| {
        let file = Box::new(CharacterFile::new("ana", character));
        effects.push(Effect::HandBack(Connection(0), file));
    };
    assert_found(&rig.lie(frame.clone(), &frame, early), "handed back before it was saved");
    let robbed = |effects: &mut Vec<Effect>| {
        let Effect::HandBack(_, file) = &mut effects[0] else { panic!("{effects:?}") };
        file.character.sheet.gold = 0;
    };
    assert_found(&rig.lie(saved.clone(), &saved, robbed), "was handed back in part");
    assert_found(&rig.lie(saved.clone(), &saved, Vec::clear), "was not handed back");
    assert_eq!(rig.lie(saved.clone(), &saved, |_| {}), "");
}

#[test]
fn rate_limits_hold_through_a_relog_and_a_restart_and_legal_action_knows_it() {
    let cases = [
        ("say", json!({ "channel": "all", "text": "a" }), "lines came too fast"),
        ("attack", json!({ "target": "dummy" }), "blows came faster"),
    ];
    for (name, args, wanted) in cases {
        for is_restart in [false, true] {
            let mut rig = Rig::carrying();
            rig.walk(ANA, glam::Vec2::new(2.5, 0.0));
            (0..5).for_each(|_| rig.ask(ANA, name, args.clone()));
            if is_restart {
                rig.give(Input::Console("save".into()));
                rig.frame();
                rig = rig.restarted(rig.save.clone().unwrap(), rig.files.clone());
            } else {
                rig.relog(ANA);
            }
            // The time that coming back took is worth one at most.
            let refused_before = rig.checked.server().refusals().values().sum::<u64>();
            (0..2).for_each(|_| rig.ask(ANA, name, args.clone()));
            assert!(rig.checked.server().refusals().values().sum::<u64>() > refused_before);
            let request = rig.request(ANA, name, args.clone());
            assert_found(&rig.lie(request.clone(), &request, grant), wanted);
        }
    }
}

/// The server that made this recording forgot cooldowns, and still does as it is replayed.
#[test]
fn legal_action_finds_a_cooldown_that_a_relog_has_reset() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/formats/journal-2.mcap");
    let (mut referee, mut rulings) = (SimReferee::new(Atlas::default()), Vec::new());
    for event in Recording::open(path.as_ref()).unwrap().events().map(Result::unwrap) {
        if let What::Inputs { inputs, .. } = &event.what {
            referee.replay(event.at_us, &inputs.0, &mut rulings).unwrap();
        }
    }
    let is_reset = |ruling: &Ruling| matches!(ruling, Ruling::Finding(it) if it.message.contains("shortened a cooldown: ana"));
    assert!(rulings.iter().any(is_reset));
}
