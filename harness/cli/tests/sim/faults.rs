//! A game whose process is killed, or whose disk fails it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::{Server, sim, typed};

#[test]
fn kills_among_200_saves_lose_none_that_finished_and_duplicate_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let world = folder.path().join("saves/world.json");
    for life in 1..=20 {
        // Each life opens what the last one left, adds a character, and saves as fast as it can.
        let flags = format!("--solo --character c{life} --items gem,axe --set autosave=1ms");
        let game = Server::spawn(sim(folder.path(), &flags));
        (0..10).for_each(|_| _ = game.line_with(&format!("saved, characters: {life}")));
        // The next write begins in the frame that tells of this one. The kills fall all over it.
        std::thread::sleep(Duration::from_micros(life * life * 45));
        drop(game);

        let save: Value = serde_json::from_slice(&fs::read(&world).unwrap()).unwrap();
        let characters = save["characters"].as_object().unwrap().values();
        let items = characters.flat_map(|it| it["sheet"]["bag"].as_array().unwrap());
        let ids = Vec::from_iter(items.map(|item| item["id"].as_u64().unwrap()));
        assert_eq!([ids.len(), BTreeSet::from_iter(&ids).len()], [2 * life as usize; 2]);
    }
}

#[test]
fn what_a_killed_write_left_is_cleared_away_and_nothing_else_is() {
    let folder = tempfile::tempdir().unwrap();
    let saves = folder.path().join("saves");
    fs::create_dir(&saves).unwrap();
    let names = [".world.json.botnight-draft-a1B2c3", ".world.json.backup", "world.json.backup"];
    for name in names {
        File::create(saves.join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    assert_eq!(typed(sim(folder.path(), "--solo"), "stop\n").0, Some(0));
    assert_eq!(names.map(|name| saves.join(name).exists()), [false, true, true]);
}

#[test]
fn a_full_disk_is_named_and_leaves_the_last_saves_whole() {
    let folder = tempfile::tempdir().unwrap();
    let on_a_full_disk = |script| {
        let mut command = Command::new("sh");
        command.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" sim --solo"]);
        command.arg(env!("CARGO_BIN_EXE_botnight")).current_dir(&folder);
        typed(command, script)
    };
    let (code, said) = on_a_full_disk("stop\n");
    assert!(code == Some(3) && said.contains("cannot write server.cfg: File too large"), "{said}");

    assert_eq!(typed(sim(folder.path(), "--solo --gold 5"), "loot\nstop\n").0, Some(0));
    let files = ["saves/world.json", "characters/player.json"];
    let contents = || files.map(|file| fs::read(folder.path().join(file)).unwrap());
    let before = contents();
    let (code, said) = on_a_full_disk("goto [3,3]\nstop\n");
    let is_named = |file| said.contains(&format!("ERROR could not save: {file}: File too large"));
    assert!(code == Some(1) && files.into_iter().all(is_named), "{said}");
    assert_eq!(contents(), before);
}
