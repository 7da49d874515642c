//! `botnight proxy` as a user runs it, between sockets on loopback.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(20);

/// A running proxy with a server behind it.
struct Rig {
    child: Child,
    stdout: Option<BufReader<ChildStdout>>,
    address: SocketAddr,
    server: UdpSocket,
}

fn socket(address: &str) -> UdpSocket {
    let socket = UdpSocket::bind(address).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

fn proxy(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_botnight"));
    command.current_dir(folder).arg("proxy").args(arguments.split(' '));
    command
}

impl Rig {
    fn start(folder: &Path, server: &str, arguments: &str) -> Self {
        let server = socket(server);
        let arguments = format!("{arguments} --to {}", server.local_addr().unwrap());
        let mut child = proxy(folder, &arguments).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut heading) =
            (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut heading).unwrap();
        let address = heading.split(' ').nth(2).unwrap().parse().unwrap();
        Self { child, stdout: Some(stdout), address, server }
    }

    /// One round trip from a new client, which is returned so that its port stays taken.
    fn echo(&self, text: &str) -> UdpSocket {
        let client = socket(&SocketAddr::new(self.address.ip(), 0).to_string());
        let mut room = [0; 100];
        client.send_to(text.as_bytes(), self.address).unwrap();
        let (length, source) = self.server.recv_from(&mut room).unwrap();
        self.server.send_to(&room[..length].to_ascii_uppercase(), source).unwrap();
        let length = client.recv(&mut room).unwrap();
        assert_eq!(&room[..length], text.to_uppercase().as_bytes());
        client
    }

    /// The exit code, and the rest of the output with its spacing evened out.
    fn stop(mut self, signal: Signal) -> (Option<i32>, String) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        let mut rest = String::new();
        if let Some(stdout) = &mut self.stdout {
            stdout.read_to_string(&mut rest).unwrap();
        }
        (self.child.wait().unwrap().code(), rest.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn it_delays_each_client_and_sums_up_on_either_signal() {
    let folder = tempfile::tempdir().unwrap();
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let rig = Rig::start(folder.path(), "127.0.0.1:0", "--listen :0 --link delay=15ms");
        assert!(rig.address.ip().is_loopback());
        let began = Instant::now();
        let clients = [rig.echo("one"), rig.echo("three")];
        assert!(began.elapsed() > Duration::from_millis(59));
        let (ended, summary) = rig.stop(signal);
        assert_eq!(ended, Some(code));
        let second = format!("{} up 1 5 1 0", clients[1].local_addr().unwrap());
        for part in [&second, "all 2 up 2 8 2 0 0 0 0 0 down 2 8 2", "(asked: delay=15ms)", "late"]
        {
            assert!(summary.contains(part), "{part} is not in {summary}");
        }
    }
}

#[test]
fn the_seed_decides_which_datagrams_get_through() {
    let folder = tempfile::tempdir().unwrap();
    let survivors = |seed: u32| {
        let arguments = format!("--listen 0 --link loss=50% --seed {seed}");
        let (rig, client) =
            (Rig::start(folder.path(), "127.0.0.1:0", &arguments), socket("127.0.0.1:0"));
        (0..100).for_each(|length| _ = client.send_to(&vec![0; length], rig.address).unwrap());
        [(); 25].map(|()| rig.server.recv(&mut [0; 100]).unwrap())
    };
    assert_eq!(survivors(7), survivors(7));
    assert_ne!(survivors(7), survivors(8));
}

#[test]
#[ignore = "needs tshark"]
fn a_capture_holds_both_directions_in_either_family() {
    let folder = tempfile::tempdir().unwrap();
    for (listen, server) in [("0", "127.0.0.1:0"), ("[::1]:0", "[::1]:0"), ("0", "[::1]:0")] {
        let rig = Rig::start(folder.path(), server, &format!("--listen {listen} --pcap a.pcap"));
        let [client, server] =
            [&rig.echo("hi"), &rig.server].map(|it| it.local_addr().unwrap().port());
        rig.stop(Signal::INT);
        let file = fs::read(folder.path().join("a.pcap")).unwrap();
        assert!(file.ends_with(b"HI") && file.windows(2).any(|pair| pair == b"hi"));

        let mut tshark = Command::new("tshark");
        tshark.args("-r a.pcap -o udp.check_checksum:TRUE -T fields".split(' '));
        let fields = ["udp.srcport", "udp.dstport", "udp.checksum.status", "udp.payload"];
        tshark.args(fields.iter().flat_map(|field| ["-e", field]));
        let read = tshark.current_dir(&folder).output().expect("tshark is on PATH");
        assert_eq!(
            String::from_utf8_lossy(&read.stdout),
            format!("{client}\t{server}\t1\t6869\n{server}\t{client}\t1\t4849\n")
        );
    }
}

#[test]
fn a_capture_replaces_only_botnights_own_and_only_once_there_is_a_datagram() {
    let folder = tempfile::tempdir().unwrap();
    let (path, arguments) = (folder.path().join("a.pcap"), "--listen 0 --pcap a.pcap");
    let capture = |text: Option<&str>| {
        let rig = Rig::start(folder.path(), "127.0.0.1:0", arguments);
        let _client = text.map(|text| rig.echo(text));
        rig.stop(Signal::INT);
        fs::read(&path).unwrap()
    };
    let mut first = capture(Some("hi"));
    assert_eq!(capture(None), first);
    assert!(capture(Some("ho")).ends_with(b"HO"));

    let tcpdumps_snap_length = (1_u32 << 18).to_ne_bytes();
    first[16..20].copy_from_slice(&tcpdumps_snap_length);
    fs::write(&path, &first).unwrap();
    let server = socket("127.0.0.1:0");
    let arguments = format!("{arguments} --to {}", server.local_addr().unwrap());
    let status = proxy(folder.path(), &arguments).output().unwrap().status;
    assert_eq!((status.code(), fs::read(&path).unwrap()), (Some(2), first));
}

#[test]
fn a_trace_file_paces_the_link_and_a_closed_pipe_does_not_stop_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cell.txt"), "\u{feff}10\r\n20\r\n").unwrap();
    let mut rig = Rig::start(folder.path(), "127.0.0.1:0", "--listen 0 --link trace=cell.txt");
    rig.stdout = None;
    let began = Instant::now();
    rig.echo("paced");
    assert!(began.elapsed() > Duration::from_millis(19));
    assert_eq!(rig.stop(Signal::TERM).0, Some(143));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_loses_nothing() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), socket("127.0.0.1:0"));
    let taken = taken.local_addr().unwrap();
    for (name, text) in [("empty", ""), ("unsorted", "5\n3\n")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, code, cause) in [
        ("--listen 0 --link delay=-5ms", 2, "is negative"),
        ("--listen 0 --link loss=150%", 2, "is over 100%"),
        ("--listen 0 --link loss=2", 2, "such as `2%`"),
        ("--listen 0 --link wfii", 2, "did you mean `wifi`?"),
        ("--listen 0 --link trace=empty", 2, "is empty"),
        ("--listen 0 --link trace=unsorted", 2, "not sorted: line 2"),
        ("--listen 0 --link trace=absent", 2, "cannot read `absent`"),
        ("--listen 0 --pcap no/such.pcap", 2, "cannot write no/such.pcap"),
        ("--listen 0 --pcap unsorted", 2, "is not a pcap file"),
        ("--listen 70000", 2, "up to 65535"),
        (&format!("--listen {taken}"), 3, &format!("cannot listen on {taken}")),
    ] {
        let mut command = proxy(folder.path(), &format!("{arguments} --to {taken}"));
        command.stdin(Stdio::null());
        let output = assert_cmd::Command::from_std(command).timeout(PATIENCE).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && said.contains(cause), "{arguments}: {said}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("unsorted")).unwrap(), "5\n3\n");
}

#[test]
fn the_manual_gives_each_preset_as_it_is() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/links.md");
    let manual = fs::read_to_string(manual).unwrap();
    for preset in botnight_link::PRESETS {
        let row = format!("| `{}` | `{}` |", preset.name, preset.settings);
        assert!(manual.contains(&row), "docs/links.md lacks {row}");
    }
}
