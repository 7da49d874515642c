//! `botnight sim` by hand: real processes, sockets, files and signals.

#[path = "sim/faults.rs"]
mod faults;

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(60);

fn sim(dir: &Path, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_botnight"));
    command.arg("sim").arg("--dir").arg(dir).args(flags.split(' ')).env_remove("BOTNIGHT_PASSWORD");
    command
}

/// Runs to its end with `script` on standard input: its exit code, and all that it printed.
fn typed(command: Command, script: &str) -> (Option<i32>, String) {
    let output = assert_cmd::Command::from_std(command)
        .write_stdin(script)
        .timeout(PATIENCE)
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A server whose standard input stays open and silent.
struct Server {
    child: Child,
    lines: Receiver<String>,
}

impl Server {
    fn start(dir: &Path) -> Self {
        Self::spawn(sim(dir, "--server --port 0"))
    }

    fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    fn line_with(&self, text: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok());
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("no line has {text:?}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn a_client_plays_on_a_server_with_a_password_which_saves_on_sigterm() {
    let folder = tempfile::tempdir().unwrap();
    let [home, ana] = ["server", "ana"].map(|name| folder.path().join(name));
    std::fs::create_dir(&home).unwrap();
    std::fs::write(home.join("server.cfg"), "password = open sesame\n").unwrap();
    let mut server = Server::start(&home);
    let address = server
        .line_with("listening on")
        .split([' ', ','])
        .find(|word| word.contains(':'))
        .unwrap()
        .to_owned();
    let client = |password| {
        let mut command = sim(&ana, &format!("--client --character ana --connect {address}"));
        command.env("BOTNIGHT_PASSWORD", password);
        typed(command, "goto [3,4]\nrespawn\nstop\n")
    };

    let (code, said) = client("guess");
    assert!(code == Some(1) && said.contains("refused: wrong-password"), "{said}");
    let (code, said) = client("open sesame");
    assert!(
        code == Some(0) && said.contains("goto: done\ninfo  respawn: refused: not-dead"),
        "{said}"
    );
    let (code, said) = typed(sim(&home, "--server --port 0"), "");
    assert!(code == Some(2) && said.contains("another server has this world open"), "{said}");

    kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
    server.line_with("stopping: SIGTERM");
    server.line_with("saved");
    // `wait` would close its standard input, which must not be what lets it go.
    let _held_open = server.child.stdin.take();
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    let save: serde_json::Value =
        serde_json::from_slice(&std::fs::read(home.join("saves/world.json")).unwrap()).unwrap();
    assert_eq!(save["characters"]["ana"]["at"], serde_json::json!([3.0, 4.0]));
}

#[test]
fn a_hang_up_stops_a_server_unless_it_is_ignored() {
    for (setting, cause) in [("--default-signal=HUP", "SIGHUP"), ("--ignore-signal=HUP", "SIGTERM")]
    {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new("env"));
        command.args([setting, env!("CARGO_BIN_EXE_botnight"), "sim", "--server", "--port=0"]);
        command.current_dir(&folder);
        let server = Server::spawn(command);
        server.line_with("listening on");
        // Of two signals that are both heeded, either may be handled first.
        let signals =
            if cause == "SIGHUP" { &[Signal::HUP][..] } else { &[Signal::HUP, Signal::TERM] };
        signals.iter().for_each(|it| kill_process(Pid::from_child(&server.child), *it).unwrap());
        assert!(server.line_with("stopping:").contains(cause));
    }
}

#[test]
fn a_solo_player_finds_their_character_again() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(typed(sim(folder.path(), "--solo --items axe"), "use_item axe\nstop\n").0, Some(0));
    let (code, said) = typed(sim(folder.path(), "--solo"), "loot\nstate\nstop\n");
    assert!(code == Some(0) && said.contains(r#""weapon":"axe""#), "{said}");
}

#[test]
fn what_stops_a_start_is_named() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    let cases = [
        (
            format!("--host --port {port}"),
            3,
            format!("cannot open UDP port {port} on 127.0.0.1: Address already in use"),
        ),
        (
            "--server --set password=sesame".into(),
            2,
            "put the password in BOTNIGHT_PASSWORD".into(),
        ),
        ("--server --set max_player=3".into(), 2, "the nearest is `max_players`".into()),
        ("--solo --items axe,gem --bag-slots 1".into(), 2, "2 items do not fit in 1 slots".into()),
    ];
    for (flags, expected, cause) in cases {
        let (code, said) = typed(sim(folder.path(), &flags), "stop\n");
        assert!(code == Some(expected) && said.contains(&cause), "{flags}: {code:?} {said}");
    }
}

#[test]
fn a_friend_joins_through_the_lobby_service_with_a_character_from_a_solo_game() {
    let folder = tempfile::tempdir().unwrap();
    let [home, bo] = ["ana", "bo"].map(|name| folder.path().join(name));
    let solo = typed(sim(&bo, "--solo --character bo --items axe"), "use_item axe\nstop\n");
    assert_eq!(solo.0, Some(0));

    let mut service = Server::spawn(sim(folder.path(), "--lobby-service --lobby 0"));
    let line = service.line_with("serving lobbies on 127.0.0.1:");
    let lobby = line.rsplit(' ').next().unwrap();
    let flags = format!("--host --port 0 --character ana --lobby {lobby} --friends bo");
    let _host = Server::spawn(sim(&home, &flags));
    let flags = format!("--client --character bo --lobby {lobby} --join-friend ana");
    let (code, said) = typed(sim(&bo, &flags), "goto [3,4]\nstate\nstop\n");
    assert!(code == Some(0) && said.contains(r#""weapon":"axe""#), "{said}");
    let file = std::fs::read(bo.join("characters/bo.json")).unwrap();
    let file: serde_json::Value = serde_json::from_slice(&file).unwrap();
    assert_eq!(file["character"]["at"], serde_json::json!([3.0, 4.0]));

    kill_process(Pid::from_child(&service.child), Signal::TERM).unwrap();
    assert_eq!(service.child.wait().unwrap().code(), Some(0));
}
