//! What botnight prints for shells, editors and terminals.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{BOTNIGHT, Desk};

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn bash_completes_commands_flags_and_names() {
    let script = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(botnight "$@") COMP_CWORD=$#
        _botnight botnight "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("shr", "shrink"),
        ("run --clo", "--clock"),
        ("run --link sat", "satellite"),
        ("fuzz --defect torn", "torn-save"),
    ] {
        let mut bash = Command::new("bash");
        assert_eq!(
            printed(bash.args(["-c", script, BOTNIGHT]).args(typed.split(' '))).trim(),
            offered
        );
    }
}

#[test]
fn no_color_beats_a_request_for_colour() {
    let desk = Desk::new("steps = [{ wait = '1s' }]");
    for flags in ["--help", "--clock virtual"] {
        let has_colour = |no_color| {
            let mut command = desk.command(flags);
            printed(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color)).contains('\x1b')
        };
        assert_eq!([has_colour(""), has_colour("1")], [true, false], "{flags}");
    }
}

#[test]
#[ignore = "needs check-jsonschema, in $CHECK_JSONSCHEMA or on the PATH"]
fn the_schema_takes_every_good_scenario_and_refuses_slips() {
    let desk = Desk::new("");
    let schema = desk.folder.path().join("schema.json");
    fs::write(&schema, printed(Command::new(BOTNIGHT).arg("schema"))).unwrap();
    let validator = || {
        let program = env::var_os("CHECK_JSONSCHEMA").unwrap_or("check-jsonschema".into());
        let mut command = Command::new(program);
        command.arg("--schemafile").arg(&schema);
        command
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = ["harness/games/sim/suite", "fixtures/godot/botnight"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let is_scenario =
        |path: &_| fs::read_to_string(path).is_ok_and(|text| text.contains("steps = ["));
    printed(validator().args(files.map(|entry| entry.unwrap().path()).filter(is_scenario)));

    for slip in [
        "steps = [{ wait = 2 }]",
        "steps = [{ repeat = 2, steps = [{ peer = 'ana', do = 'lot' }] }]",
        "steps = [{ peer = 'ana', do = 'travel', to = 'mars' }]",
        "steps = [{ link = 'ana', set = { lag = '1s' } }]",
        "steps = [{ wait = '1s' }]\npeers.bo = { role = 'client', options = { glod = 1 } }",
    ] {
        let desk = Desk::new(slip);
        let output = validator().arg(desk.folder.path().join(desk.scenario)).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains("validation errors"), "{slip}");
    }
}
