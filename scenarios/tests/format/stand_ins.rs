//! A scenario's text with its passwords replaced.

use crate::toy::{Toy, parse};

/// The replaced text, which must still be a scenario with the same lines.
fn hidden(text: &str) -> String {
    let hidden = parse(text).unwrap().without_passwords(&Toy::Described);
    parse(&hidden).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(hidden.matches('\n').count(), text.matches('\n').count());
    hidden
}

#[test]
fn equal_passwords_stay_equal_however_they_are_written_and_different_ones_differ() {
    let text = r#"
peers.host = { role = "host", options.password = "open\u0020sesame" }
peers.ana = { role = "client", password = """open \
  sesame""" }
peers.bo = { role = "client", password = 'open sesame 2' }
peers.cy = { role = "client", password = "hidden-1" }
peers.di = { role = "client", password = "" }
steps = [{ wait = "1s" }]
"#;
    let scenario = parse(&hidden(text)).unwrap();
    let passwords = scenario.peers.iter().map(|peer| peer.password.as_ref().unwrap().expose());
    assert_eq!(passwords.collect::<Vec<_>>(), ["hidden-2", "hidden-2", "hidden-3", "hidden-1", ""]);
}

#[test]
fn no_place_keeps_a_password() {
    let text = r##"# It was leak1 before.
description = "Gets in with leak2, #1 of all."
[[steps]]
console = "host"
line = "say try leak2" # or leak3
[[steps]]
console = "host"
line = "login password leak4"
[[steps]]
expect = 'host.map != "leak2"'
[peers.host]
role = "host"
password = "leak2"
args = ["--admin-password", "leak5", "--token=leak6", "--fast", "leak2"]
env = { DB_PASSWORD = "leak7", OTHER = "x:leak2" }
"##;
    let hidden = hidden(text);
    assert!(!hidden.contains("leak"), "{hidden}");
    let password = parse(&hidden).unwrap().peers.remove(0).password.unwrap();
    assert!(
        hidden.contains(&format!("Gets in with {}, #1 of all.", password.expose())),
        "{hidden}"
    );
    assert!(hidden.contains("--fast"));
}

#[test]
fn a_password_that_is_also_a_word_of_the_format_leaves_that_word_alone() {
    let peers = "peers.host = { role = 'host', password = 'host' }\n";
    assert_eq!(
        hidden(&format!("{peers}steps = [{{ console = 'host', line = 'say host' }}]")),
        "peers.host = { role = 'host', password = \"hidden-1\" }\n\
         steps = [{ console = 'host', line = 'say host' }]"
    );
    let peers = "peers.ana = { role = 'solo', password = 'sword', options.items = ['sword'] }\n";
    let hidden = hidden(&format!("{peers}steps = [{{ console = 'ana', line = 'a sword' }}]"));
    assert!(hidden.contains("['sword']") && hidden.contains("a hidden-1"), "{hidden}");
}
