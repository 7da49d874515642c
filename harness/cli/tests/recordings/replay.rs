//! `botnight replay`.

use std::fs::{self, File};

use botnight_events::What;
use botnight_recording::{Recording, Writer};
use serde_json::json;

use crate::{Desk, SESSION, STORY, fixture};

#[test]
fn the_golden_recordings_match_this_build() {
    let replay = Desk::new("").command("replay").arg(fixture("recordings")).output().unwrap();
    let said = String::from_utf8([replay.stdout, replay.stderr].concat()).unwrap();
    assert!(replay.status.success(), "{said}\ndocs/recordings.md says how to make them again");
}

#[test]
fn a_journal_of_version_2_replays_by_the_rules_that_it_was_made_under() {
    let desk = Desk::new("");
    fs::copy(fixture("formats/journal-2.mcap"), desk.path("old.mcap")).unwrap();
    desk.says("replay old.mcap", 0, "identical");
}

#[test]
fn a_defect_is_replayed_as_recorded_unless_another_is_asked_for() {
    let desk = Desk::new(STORY);
    desk.run("run story.toml --clock virtual", 0);
    let said = desk.run(&format!("replay {SESSION} --defect ground-zero"), 1);
    assert!(said.contains("(player host), field y") && said.contains("host steps to"), "{said}");

    desk.command("run story.toml --clock virtual --defect ground-zero").output().unwrap();
    desk.says(&format!("replay {SESSION}"), 0, "identical");
    desk.says(&format!("replay {SESSION} --defect none"), 1, "field y");
}

#[test]
fn update_rewrites_a_whole_recording_that_differs_and_no_other() {
    let desk = Desk::new(STORY);
    desk.run("run story.toml --clock virtual", 0);
    let recording = Recording::open(&desk.path(SESSION)).unwrap();
    let stale = File::create(desk.path("stale.mcap")).unwrap();
    let mut writer = Writer::new(stale, recording.header()).unwrap();
    for mut event in recording.events().map(Result::unwrap) {
        if let What::Truth { view, .. } = &mut event.what {
            view.changes.iter_mut().filter(|it| it.1 == "gold").for_each(|it| it.2 = json!(99));
        }
        writer.add(&event).unwrap();
    }
    writer.finish().unwrap();
    let stale = fs::read(desk.path("stale.mcap")).unwrap();
    let mut damaged = stale.clone();
    let last_chunk = stale.windows(4).rposition(|it| it == b"\x28\xb5\x2f\xfd");
    damaged[last_chunk.unwrap() + 40] ^= 1;
    for (bytes, why) in [(&stale[..stale.len() - 1], "it was cut"), (&damaged, "is damaged")] {
        fs::write(desk.path("bad.mcap"), bytes).unwrap();
        desk.says("replay bad.mcap --update", 2, why);
        assert_eq!(fs::read(desk.path("bad.mcap")).unwrap(), bytes);
    }

    desk.says("replay . story.toml", 1, "1 of 4 recordings match");
    desk.says("replay stale.mcap --update", 0, "updated");
    desk.says("replay stale.mcap --update", 0, "identical");
    for kinds in ["truth", "inputs,view,samples,log,map"] {
        let events = |file| desk.run(&format!("inspect {file} --events --kind {kinds}"), 0);
        assert!(events("stale.mcap") == events(SESSION), "{kinds}");
    }
}

#[test]
fn live_plays_the_same_run_without_any_of_its_files_and_spares_the_recording() {
    let desk = Desk::new(&format!(
        "{STORY}peers.bo = {{ role = 'client', link = {{ trace = 'own.trace' }} }}"
    ));
    let traces = [("own.trace", "2\n4\n"), ("flag.trace", "3\n")];
    traces.iter().for_each(|(name, text)| fs::write(desk.path(name), text).unwrap());
    desk.run("run story.toml --clock virtual --link wifi,trace=flag.trace --seed 7", 0);
    for name in ["own.trace", "flag.trace", "story.toml"] {
        fs::remove_file(desk.path(name)).unwrap();
    }
    let live = "replay botnight-out/story-7/session.mcap --live --clock virtual";
    desk.says(&format!("{live} --out botnight-out"), 2, "choose another --out");
    desk.run(live, 0);
    let [old, new] = ["botnight-out", "botnight-out/live"]
        .map(|out| desk.inspect(&format!("{out}/story-7/session.mcap"))[0]["digest"].clone());
    assert!(old.is_string() && old == new, "{old} {new}");
}

#[test]
fn nothing_to_replay_is_bad_usage() {
    let desk = Desk::new(STORY);
    desk.says("replay .", 2, "holds no .mcap file");
    desk.says("replay absent.mcap", 2, "absent.mcap cannot be read");
    desk.says("replay story.toml", 2, "story.toml is not a botnight recording");
}
