use std::fs;

use super::*;

/// The scenario for a project of these files, whose main scene is `main.tscn`.
fn guess(settings: &str, files: &[(&str, &str)]) -> FirstScenario {
    let folder = tempfile::tempdir().unwrap();
    let settings = format!("[application]\nrun/main_scene=\"res://main.tscn\"\n{settings}");
    for (name, text) in files.iter().chain(&[("project.godot", settings.as_str())]) {
        fs::write(folder.path().join(name), text.replace('\n', "\r\n")).unwrap();
    }
    let first = FirstScenario::guess(folder.path(), "..").unwrap();
    first.text.parse::<toml::Table>().unwrap();
    first
}

/// Each start action of a role, as its values in a line.
fn actions(first: &FirstScenario, role: &str) -> Vec<String> {
    let scenario: toml::Table = first.text.parse().unwrap();
    let line = |action: &toml::Value| {
        let values = action.as_table().unwrap().values();
        Vec::from_iter(values.map(|it| it.as_str().map_or(it.to_string(), String::from))).join(" ")
    };
    scenario["game"]["start"][role].as_array().unwrap().iter().map(line).collect()
}

const NET: &str = "
func serve(port, nick = 'x'):
\tENetMultiplayerPeer.new().create_server(port, SEATS)
func dial(ip: String, port: int):
\tENetMultiplayerPeer.new().create_client(ip, port)
const SEATS := 1
";
const AUTOLOAD: &str = "[autoload]\nNet=\"*res://net.gd\"";

#[test]
fn buttons_are_found_by_what_they_do_through_scenes_panels_and_signals() {
    let main = r#"
[ext_resource type="Script" path="res://title.gd" id="1"]
[node name="Title" type="Control"]
script = ExtResource("1")
[node name="Online" type="Button" parent="."]
[connection signal="pressed" from="Online" to="." method="_go"]
"#;
    let lobby = r#"
[ext_resource type="Script" path="res://lobby.gd" id="1"]
[node name="Lobby" type="Control"]
script = ExtResource("1")
[node name="Eins" type="Button" parent="."]
[node name="More" type="Button" parent="."]
[node name="Drawer" type="Panel" parent="."]
visible = false
[node name="IPField" type="LineEdit" parent="Drawer"]
[node name="Zwei" type="Button" parent="Drawer"]
"#;
    let script = "
signal chosen
@onready var second: Button = %Zwei
func _ready():
\t$Eins.pressed.connect(func(): chosen.emit())
\tchosen.connect(_serve)
\t$More.pressed.connect($Drawer.show)
\tsecond.pressed.connect(_dial)
func _serve():
\tNet.serve(7000)
func _dial():
\tNet.dial($Drawer/IPField.text, 7000)
";
    let title = "func _go():\n\tget_tree().change_scene_to_file(\"res://lobby.tscn\")";
    let files = [
        ("main.tscn", main),
        ("title.gd", title),
        ("lobby.tscn", lobby),
        ("lobby.gd", script),
        ("net.gd", NET),
    ];
    let first = guess(AUTOLOAD, &files);
    let address = "set Lobby/Drawer/IPField text {address}";
    assert_eq!(actions(&first, "host"), ["click Title/Online", "click Lobby/Eins"]);
    assert_eq!(
        actions(&first, "client"),
        ["click Title/Online", "click Lobby/More", address, "click Lobby/Drawer/Zwei"]
    );
    assert!(first.text.contains("count = 1"), "{}", first.text);
}

#[test]
fn with_no_buttons_an_autoload_is_called_or_a_flag_is_given() {
    let main = ("main.tscn", r#"[node name="Main" type="Node"]"#);
    let first = guess(AUTOLOAD, &[main, ("net.gd", NET)]);
    assert_eq!(actions(&first, "client"), [r#"call Net dial ["{address}", "{port}"]"#]);

    let flagged =
        format!("{NET}func _ready():\n\tif \"--server\" in OS.get_cmdline_args(): serve(1)");
    let first = guess(AUTOLOAD, &[main, ("net.gd", &flagged)]);
    assert!(first.text.contains(r#"role = "host", args = ["--server"]"#), "{}", first.text);
}

#[test]
fn what_cannot_be_guessed_is_said_and_the_monkey_does_not_quit() {
    let first = guess("[input]\njump={\n\"events\": []\n}\nquit_game={\n}", &[]);
    assert_eq!(first.gaps.len(), 2);
    assert!(first.text.contains(r#"actions = ["jump"]"#), "{}", first.text);
}

#[test]
fn a_menu_behind_another_is_reached_by_the_buttons_that_speak_of_hosting() {
    let main = r#"
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
[node name="Solo" type="Button" parent="."]
[node name="Together" type="Button" parent="."]
[node name="Sides" type="Panel" parent="."]
visible = false
[node name="Host" type="Button" parent="Sides"]
[node name="Modes" type="Panel" parent="."]
visible = false
[node name="Duel" type="Button" parent="Modes"]
"#;
    let script = "
func _ready():
\t$Solo.pressed.connect(func(): open($Modes))
\t$Together.pressed.connect(func(): open($Sides))
\t$Sides/Host.pressed.connect(func(): open($Modes))
\t$Modes/Duel.pressed.connect(func(): Net.serve(1))
\t$Solo.pressed.connect(func(): Net.dial('', 1))
";
    let first = guess(AUTOLOAD, &[("main.tscn", main), ("main.gd", script), ("net.gd", NET)]);
    assert_eq!(
        actions(&first, "host"),
        ["click Main/Together", "click Main/Sides/Host", "click Main/Modes/Duel"]
    );
}

#[test]
fn a_game_for_two_gets_one_guest() {
    for (script, guests) in [
        ("create_server(int(port.text), 1)", 1),
        ("const SEATS: int = 2\ncreate_server(PORT, Net.SEATS - 1)", 1),
        ("const MAX_PLAYERS = 2 # A duel.\ncreate_server(PORT)", 1),
        ("const SEATS = 2\ncreate_server(PORT, SEATS)", 2),
        ("const MAX_PLAYERS = 20\ncreate_server(1)", 2),
    ] {
        let first = guess("", &[("net.gd", script)]);
        assert!(first.text.contains(&format!("count = {guests}")), "{script}");
    }
}
