//! The real stage, with small shell scripts for peers.
#![cfg(target_os = "linux")]

#[path = "../told/mod.rs"]
mod told;

use std::net::UdpSocket;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use botnight_events::Verdict::{Fail, Unknown};
use botnight_events::{Clock, Event, Metric, What};
use botnight_probe::{Action, Arg, Role};
use botnight_runner::{Game, Launch};
use botnight_scenarios::Vocabulary;
use told::Told;

/// A game whose every peer is this script, run by this shell after `peer.bash`.
struct Script(&'static str, &'static str);

impl Vocabulary for Script {
    fn actions(&self) -> Vec<Action> {
        vec![Action::new("act", "runs the script's function `act`", [])]
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

impl Game for Script {
    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<Command> {
        let mut command = Command::new(self.0);
        let script = format!("{}\n{}", include_str!("peer.bash"), self.1);
        command.args(["-c", &script, &launch.name]).current_dir(dir);
        command.envs(launch.server.map(|server| ("LINK_PORT", server.port().to_string())));
        Ok(command)
    }

    fn is_error(&self, line: &str) -> bool {
        line.starts_with("ERROR")
    }
}

const ACT: &str = "{ peer = 'ana', do = 'act' }";

fn scenario(steps: &str) -> String {
    format!("peers.ana = {{ role = 'solo', args = ['-x'], env.MOOD = 'calm' }}\nsteps = [{steps}]")
}

fn play(script: &'static str, steps: &str) -> Told {
    told::play_watched(&Script("bash", script), Clock::Real, &scenario(steps), |_, _| {})
}

/// The letter that `ps` shows for a process, if there is such a process.
fn state(pid: &str) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next()
}

#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "it never came true");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn assert_all_end(pids: &str) {
    assert_eq!(pids.split_whitespace().count(), 2, "{pids}");
    eventually(|| pids.split_whitespace().all(|pid| matches!(state(pid), None | Some('Z'))));
}

#[test]
fn a_peer_keeps_its_folder_between_lives_and_loses_it_with_the_run() {
    let script = r#"echo "$0 $1 $MOOD" >> diary; act() { paste -s -d+ diary; pwd; }; serve"#;
    let steps = format!("{{ kill = 'ana' }}, {{ start = 'ana' }}, {ACT}, {{ wait = '300ms' }}");
    let told = play(script, &steps).passes();
    assert_eq!(told.log()[0], "ana -x calm+ana -x calm");
    assert!(told.log()[1].ends_with("/ana") && !Path::new(told.log()[1]).exists());
    assert!(told.stats("ana", Metric::RssMb).max > 0.5);
}

#[test]
fn each_way_to_stop_reaches_the_process() {
    let script = r#"
        trap 'echo terminated; exit 0' TERM
        connect; up '{"type":"ready"}'
        until [ -e STOP ]; do read -r -t 0.05 line && echo "typed $line" && exit 0; done
        echo found"#;
    let stop = |by| format!("{{ start = 'ana' }}, {{ stop = 'ana', by = {by} }}");
    let ways = ["'sigterm'", "{ console = 'stop' }", "{ file = 'STOP' }"];
    let told = play(script, &ways.map(stop).join(",")).passes();
    assert_eq!(told.log(), ["terminated", "typed stop", "found"]);
}

#[test]
fn floods_on_both_pipes_and_a_deaf_console_block_nothing() {
    let script = r"
        act() { seq 50000 >&2; head -c 3000000 /dev/zero; printf '\n\377\nERROR at last'; }
        serve";
    let console = format!("{{ console = 'ana', line = '{}' }}", "x".repeat(900));
    let told = play(script, &format!("{{ repeat = 200, steps = [{console}] }}, {ACT}"));
    told.only(Fail, "health", "ERROR at last");
    assert!(told.log().len() < 6000 && told.log().iter().all(|line| line.len() < 5000));
}

#[test]
fn a_program_that_will_not_start_is_named_with_the_cause() {
    told::play_watched(&Script("./no-such-game", ""), Clock::Real, &scenario(ACT), |_, _| {}).only(
        Unknown,
        "health",
        "./no-such-game: No such file",
    );
    let told = play("echo 'ERROR the port is taken' >&2; exit 1", ACT);
    assert_eq!(told.only(Unknown, "health", "(exit code 1): ERROR the port").log_tail.len(), 1);
    play("connect '' 99; sleep 60", ACT).only(Unknown, "health", "probe protocol 99");
}

#[test]
fn a_crash_comes_with_the_last_lines() {
    let told = play("act() { echo last words; kill -KILL $$; }; serve", ACT);
    assert_eq!(told.only(Fail, "health", "crashed (killed by signal 9)").log_tail, ["last words"]);
}

#[test]
fn only_a_connection_with_the_token_is_heard() {
    let script = r#"
        (trap '' PIPE; connect stale; up '{"type":"error","message":"from a stranger"}') 2>&-
        act() { up '{"type":"nonsense"}'; }
        serve"#;
    play(script, ACT).only(Unknown, "health", "a probe message is unreadable");
}

#[test]
fn a_probe_that_is_wrong_is_told_what_to_do() {
    let cases = [
        ("connect stale", "send the value of BOTNIGHT_TOKEN"),
        (r#"exec 3<>"/dev/tcp/${BOTNIGHT_PROBE/://}"; up hi"#, "first line must be JSON"),
        ("connect; cat /dev/zero >&3; sleep 60", "end each message with a newline"),
    ];
    for (script, advice) in cases {
        let told = play(script, ACT);
        assert!(told.findings()[0].message.contains(advice), "{:?}", told.findings());
    }
}

#[test]
fn a_client_reaches_the_server_through_its_link() {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    server.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let script = r#"
        act() { printf hello > "/dev/udp/127.0.0.1/$LINK_PORT"; }
        connect; up "{\"type\":\"listening\",\"port\":${PORT:-0}}"; obey"#;
    let text = format!(
        "peers.host = {{ role = 'host', env.PORT = '{}' }}
        peers.ana = {{ role = 'client', link = {{ delay = '50ms', duplicate = '100%' }} }}
        steps = [{{ wait = '1100ms' }}, {ACT}, {{ wait = '300ms' }},
          {{ link = 'ana', set = 'cut' }}, {ACT}, {{ wait = '1100ms' }}]",
        server.local_addr().unwrap().port()
    );
    let told = told::play_watched(&Script("bash", script), Clock::Real, &text, |_, _| {}).passes();
    assert_eq!(server.recv(&mut [0; 16]).unwrap(), 5);
    let used = told.pick(|what| if let What::LinkUsed(it) = what { Some(&it.up) } else { None });
    let counts: Vec<_> = used.iter().map(|up| (up.packets, up.delivered, up.lost)).collect();
    assert_eq!(counts, [(1, 2, 0), (1, 0, 1)]);
    assert!(used[0].delay_ms.min >= 50.0 && used[0].lateness_ms.count == 2, "{used:?}");
    let total = |peer, it| (told.stats(peer, it).mean * told.stats(peer, it).count as f64).round();
    assert_eq!(
        (total("ana", Metric::BytesOutPerS), total("host", Metric::BytesInPerS)),
        (10.0, 10.0)
    );
}

/// Starts a child of its own, and logs both process ids when it acts.
const PARENT: &str = r#"sleep 120 & act() { echo "$$ $!"; }; serve"#;

#[test]
fn a_peers_own_children_end_with_it() {
    assert_all_end(play(PARENT, ACT).passes().log()[0]);
}

#[test]
fn a_paused_process_goes_on_afterwards() {
    play(PARENT, &format!("{{ pause = 'ana', for = '100ms' }}, {ACT}")).passes();
}

/// Plays [`PARENT`] until it is paused, and then calls `paused` with the process ids.
fn play_until_paused(mut paused: impl FnMut(&str)) {
    let steps = format!("{ACT}, {{ wait = '200ms' }}, {{ pause = 'ana', for = '1m' }}");
    let mut pids = String::new();
    let watch = |event: &Event, _: &_| match &event.what {
        What::Log { line, .. } => pids.clone_from(line),
        What::StepStarted { id: 2, .. } => paused(&pids),
        _ => {}
    };
    told::play_watched(&Script("bash", PARENT), Clock::Real, &scenario(&steps), watch);
}

#[test]
fn no_process_outlives_a_runner_that_panics() {
    let mut seen = String::new();
    let played = catch_unwind(AssertUnwindSafe(|| {
        play_until_paused(|pids| {
            seen = pids.into();
            panic!("the runner breaks");
        });
    }));
    assert!(played.is_err());
    assert_all_end(&seen);
}

#[test]
fn no_process_outlives_a_runner_that_is_killed() {
    const NAME: &str = "no_process_outlives_a_runner_that_is_killed";
    if let Some(folder) = env::var_os(NAME) {
        return play_until_paused(|pids| fs::write(Path::new(&folder).join("pids"), pids).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let mut runner = Command::new(env::current_exe().unwrap())
        .args(["--exact", NAME])
        .envs([(NAME, folder.path()), ("TMPDIR", folder.path())])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let pids = || fs::read_to_string(folder.path().join("pids")).unwrap_or_default();
    eventually(|| !pids().is_empty() && pids().split(' ').all(|pid| state(pid) == Some('T')));
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert_all_end(&pids());
}
