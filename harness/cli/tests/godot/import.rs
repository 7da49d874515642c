//! The mirror and the import, mostly with a shell script in place of the engine.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use assert_cmd::cargo::cargo_bin;
use rustix::process::{Pid, Signal, kill_process};

use crate::{contents, said};

const SOLO: &str = "game.godot = '..'\npeers.me = { role = 'solo' }\nsteps = [{ wait = '100ms' }]";
/// The exit code of a run whose peer, like the stand-in's, ends before it is ready.
const UNKNOWN: i32 = 3;

/// A project in `game`, and beside it what the stand-in engine notes down.
struct Desk {
    notes: tempfile::TempDir,
    game: PathBuf,
}

impl Desk {
    fn new() -> Self {
        let notes = tempfile::tempdir().unwrap();
        let desk = Self { game: notes.path().join("my game"), notes };
        desk.write("project.godot", "config_version=5\n");
        desk.write("botnight/solo.toml", SOLO);
        desk
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.game.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn note(&self, name: &str) -> String {
        fs::read_to_string(self.notes.path().join(name)).unwrap_or_default()
    }

    fn imports(&self) -> usize {
        self.note("imports").lines().count()
    }

    fn command(&self, hooks: &[(&str, &str)]) -> Command {
        let engine = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/godot/engine.sh");
        let mut command = Command::new(cargo_bin!());
        command.current_dir(&self.game).arg("run").envs(hooks.iter().copied());
        command.env("GODOT", engine).env("NOTES", self.notes.path()).env("GAME", &self.game);
        command
    }

    #[track_caller]
    fn run(&self, hooks: &[(&str, &str)]) -> String {
        said(&mut self.command(hooks).into(), UNKNOWN)
    }

    fn spawn(&self, hooks: &[(&str, &str)]) -> Child {
        self.command(hooks).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !condition() {
        assert!(Instant::now() < deadline, "it never came true");
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn what_the_user_saves_stays_and_what_the_engine_writes_never_reaches_the_project() {
    let desk = Desk::new();
    desk.write("art/sky.dds.import", "old");
    let importer = r#"echo "; saved" >> "$GAME/project.godot"; echo mine > "$GAME/new.gd.uid"
        echo godot | tee project.godot art/sky.dds.import main.gd.uid"#;
    let mut expected = contents(&desk.game);
    let play = r#"cp project.godot "$NOTES/played"; echo game > art/sky.dds.import"#;
    desk.run(&[("ON_IMPORT", importer), ("ON_PLAY", play)]);
    expected.insert("project.godot".into(), "config_version=5\n; saved\n".into());
    expected.insert("new.gd.uid".into(), "mine\n".into());
    assert_eq!(contents(&desk.game), expected);
    assert_eq!(desk.note("played"), "config_version=5\n");
}

#[test]
fn the_game_that_is_played_is_the_project_as_it_is_now() {
    let desk = Desk::new();
    for path in ["a.gd", "gone/b.dds", "kept/.gdignore", "kept/c", "../rust/lib.so"] {
        desk.write(path, "1");
    }
    desk.write("rust.gdextension", r#"linux = "res://../rust/lib.so""#);
    let play = r#"tail -n+1 a.gd gone/* kept/c ../rust/lib.so save > "$NOTES/seen" 2>/dev/null
        echo game | tee save a.gd"#;
    let seen = |importer| {
        desk.run(&[("ON_IMPORT", importer), ("ON_PLAY", play)]);
        Vec::from_iter(desk.note("seen").split_whitespace().filter(|it| !it.contains("==")))
            .join(" ")
    };
    let first = seen("printf 0 > gone/b.dds.import");
    assert_eq!(first, "a.gd 1 gone/b.dds 1 gone/b.dds.import 0 kept/c 1 ../rust/lib.so 1");
    assert_eq!(seen(""), first, "what the game wrote was kept");

    desk.write("a.gd", "2");
    assert!(seen("").starts_with("a.gd 2 "));
    assert_eq!(desk.imports(), 1);

    fs::remove_file(desk.game.join("gone/b.dds")).unwrap();
    assert_eq!(seen(""), "a.gd 2 kept/c 1 ../rust/lib.so 1");
    desk.write("a.gd", "class_name A");
    seen("");
    assert_eq!(desk.imports(), 3);
}

#[test]
fn a_second_botnight_shares_a_mirror_and_never_changes_one_that_is_being_played() {
    let desk = Desk::new();
    desk.write("a.gd", "old");
    let waits = r#"echo > "$NOTES/playing"
        for _ in $(seq 300); do [ -e "$NOTES/go" ] || sleep 0.1; done; cat a.gd > "$NOTES/first""#;
    let mut first = desk.spawn(&[("ON_PLAY", waits)]);
    wait_until(|| !desk.note("playing").is_empty());
    let second = || {
        let mut command = desk.command(&[("ON_PLAY", r#"cat a.gd > "$NOTES/second""#)]);
        command.args(["--out", "second"]);
        said(&mut command.into(), UNKNOWN);
        (desk.note("second"), desk.imports())
    };
    assert_eq!(second(), ("old".into(), 1));
    desk.write("a.gd", "new");
    assert_eq!(second(), ("new".into(), 2));
    desk.write("../go", "");
    first.wait().unwrap();
    assert_eq!(desk.note("first"), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn no_signal_leaves_the_engine_or_its_children_running_or_an_import_marked_done() {
    // One child leaves the process group, as those of `OS.create_process` do. It is noted down only
    // when botnight has had many chances to see it.
    let hangs = r#"sleep 60 & near=$!; setsid sleep 60 & far=$!
        sleep 0.5; echo $$ $near $far > "$NOTES/pids"; wait"#;
    let is_running = |pid: &str| {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z "))
    };
    for (hook, signal, code) in [
        ("ON_IMPORT", Signal::KILL, None),
        ("ON_IMPORT", Signal::TERM, Some(143)),
        ("ON_IMPORT", Signal::INT, Some(130)),
        ("ON_VERSION", Signal::KILL, None),
        ("ON_VERSION", Signal::INT, Some(130)),
        ("ON_PLAY", Signal::KILL, None),
    ] {
        let desk = Desk::new();
        let mut botnight = desk.spawn(&[(hook, hangs)]);
        wait_until(|| desk.note("pids").ends_with('\n'));
        assert!(desk.note("pids").split_whitespace().all(is_running));
        kill_process(Pid::from_child(&botnight), signal).unwrap();
        wait_until(|| !desk.note("pids").split_whitespace().any(is_running));
        assert_eq!(botnight.wait().unwrap().code(), code, "{hook}");
        assert_eq!(desk.run(&[]).contains("importing"), hook != "ON_PLAY", "{hook}");
    }
}

#[test]
fn an_importer_that_crashes_is_tried_again_and_its_errors_are_shown_for_as_long_as_they_stand() {
    let desk = Desk::new();
    let said = desk.run(&[("ON_IMPORT", "echo 'ERROR: no licence'; kill -SEGV $$")]);
    assert!(said.contains("failed 3 times") && said.contains("ERROR: no licence"), "{said}");

    let crashes_once = r#"printf '\033[31mERROR:\033[0m bad art\n   at: res://a.gd:3\n'
        [ -e .godot/seen ] || { mkdir .godot; touch .godot/seen; kill -SEGV $$; }"#;
    for _ in 0..2 {
        let said = desk.run(&[("ON_IMPORT", crashes_once)]);
        assert!(said.contains("ERROR: bad art at: res://a.gd:3"), "{said}");
        assert!(!said.contains("cannot import"), "{said}");
        assert_eq!(desk.imports(), 5);
    }
}

#[test]
fn an_import_that_leaves_an_asset_out_is_not_done() {
    let desk = Desk::new();
    desk.write("sky.png", "");
    let promises = r#"printf '[deps]\ndest_files=["res://.godot/sky"]\n' > sky.png.import"#;
    for importer in ["", promises] {
        let said = desk.run(&[("ON_IMPORT", importer)]);
        assert!(said.contains("importing") && said.contains("not import: res://sky.png"), "{said}");
    }
    desk.run(&[("ON_IMPORT", "mkdir .godot; touch .godot/sky")]);
    assert!(!desk.run(&[]).contains("import"));
}

#[test]
fn no_output_within_the_project_is_seen_by_the_engine_and_no_file_of_the_games_is_hidden() {
    let desk = Desk::new();
    desk.write("art/a.gd", "");
    let looks = r#"find "$GAME" -name .godot -prune -o -type d -exec test -e {}/.gdignore \; -prune \
        -o -type f -print > "$NOTES/scanned""#;
    for out in ["botnight-out", "deep/er", "art", "art", "."] {
        let mut command = desk.command(&[("ON_PLAY", looks)]);
        command.args(["--repeat", "2", "--csv", "--out", out]);
        said(&mut command.into(), UNKNOWN);
        assert!(desk.game.join(out).join("solo-1/session.mcap").exists());
        let scanned = desk.note("scanned");
        assert!(scanned.contains("art/a.gd") && !scanned.contains("solo-1"), "{scanned}");
    }
    desk.run(&[]);
    assert_eq!(desk.imports(), 1);
}

#[test]
#[ignore = "needs Godot"]
fn a_blend_file_is_imported_with_the_users_blender_and_stops_nothing_else_without_one() {
    let desk = Desk::new();
    desk.write(
        "project.godot",
        "config_version=5\n[application]\nrun/main_scene=\"res://main.tscn\"",
    );
    desk.write("main.tscn", "[gd_scene format=3]\n[node name=\"Main\" type=\"Node\"]");
    desk.write("sky.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>"#);
    desk.write("hill.blend", "BLENDER");
    let bot = "extends Node\nfunc has(file: String) -> bool:\n\treturn load(file) != null\n";
    desk.write("botnight/bot.gd", bot);
    let before = contents(&desk.game);
    let loads = |file: &str| {
        let step = format!("peer = 'me', do = 'has', file = 'res://{file}'");
        let scenario = format!("game.bot = 'bot.gd'\n{}", SOLO.replace("wait = '100ms'", &step));
        desk.write("botnight/solo.toml", &scenario);
        let mut command = crate::botnight(&desk.game);
        said(command.arg("run").env("XDG_CONFIG_HOME", desk.notes.path()), 0)
    };
    // On a machine that has a Blender, the file is no model.
    let said = loads("sky.svg");
    assert!(said.contains("res://hill.blend"), "{said}");

    let blender = desk.notes.path().join("blender");
    let script = r#"#!/bin/sh
        echo Blender 4.2.0
        file=$(echo "$*" | grep -o "/[^']*\.gltf") || exit 0
        echo '{"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0]}],"nodes":[{}]}' > "$file""#;
    fs::write(&blender, script).unwrap();
    fs::set_permissions(&blender, fs::Permissions::from_mode(0o755)).unwrap();
    let settings = format!("[resource]\nfilesystem/import/blender/blender_path = {blender:?}");
    desk.write("../godot/editor_settings-4.5.tres", &settings);
    let said = loads("hill.blend");
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(contents(&desk.game), before);
}

#[test]
fn a_scenario_and_its_passwords_are_not_copied_with_the_project() {
    let desk = Desk::new();
    desk.write("botnight/solo.toml", &SOLO.replace("'solo'", "'solo', password = 'open sesame'"));
    desk.write("botnight/bot.gd", "");
    desk.write("net/other.toml", SOLO);
    desk.write("net/servers.toml", "peers = 8");
    desk.run(&[("ON_PLAY", r#"echo botnight/* net/* > "$NOTES/seen""#)]);
    assert_eq!(desk.note("seen"), "botnight/bot.gd net/servers.toml\n");
}

#[test]
fn what_a_game_saves_in_a_folder_that_the_engine_does_not_scan_stays_in_the_copy() {
    let desk = Desk::new();
    for path in ["saves/.gdignore", "saves/one", "saves/two", "saves/shot.png", ".local/prefs"] {
        desk.write(path, "mine");
    }
    let before = contents(&desk.game);
    let play =
        r#"cat saves/one > "$NOTES/seen"; echo game | tee saves/one .local/prefs; rm saves/two"#;
    for _ in 0..2 {
        assert!(!desk.run(&[("ON_PLAY", play)]).contains("did not import"));
        assert_eq!((&contents(&desk.game), &*desk.note("seen")), (&before, "mine"));
    }
}
