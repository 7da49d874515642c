//! Ports as the runner and `botnight proxy` use them, over real sockets on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use botnight_link::{Direction, LinkSpec};
use botnight_proxy::{Options, Outcome, Port, Proxy, ProxyError, Status};

const PATIENCE: Duration = Duration::from_secs(20);

/// A client's or a server's socket.
struct End(UdpSocket);

impl End {
    fn at(address: &str) -> Self {
        let socket = UdpSocket::bind(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(socket)
    }

    fn new() -> Self {
        Self::at("127.0.0.1:0")
    }

    fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    fn say(&self, to: SocketAddr, text: &str) {
        self.0.send_to(text.as_bytes(), to).unwrap();
    }

    /// Waits for the next datagram, which must be `text`, and tells who sent it.
    #[track_caller]
    fn hear(&self, text: &str) -> SocketAddr {
        let mut room = vec![0; 1 << 16];
        let (length, source) = self.0.recv_from(&mut room).unwrap();
        assert_eq!(String::from_utf8_lossy(&room[..length]), text);
        source
    }
}

/// A port with a server behind it.
struct Rig {
    port: Port,
    server: End,
    _proxy: Proxy,
}

impl Rig {
    fn new(mut options: Options) -> Self {
        let (proxy, server) = (Proxy::start(Instant::now()).unwrap(), End::new());
        options.target = Some(server.address());
        Self { port: proxy.open(options).unwrap(), server, _proxy: proxy }
    }

    /// One round trip. Tells the address that the server knows the client by.
    #[track_caller]
    fn ping(&self, client: &End) -> SocketAddr {
        client.say(self.port.address(), "ping");
        let seen_as = self.server.hear("ping");
        self.server.say(seen_as, "pong");
        assert_eq!(client.hear("pong"), self.port.address());
        seen_as
    }
}

fn spec(text: &str) -> LinkSpec {
    text.parse().unwrap()
}

fn one(link: &str) -> Options {
    Options::one_client(spec(link), 1, 0)
}

fn many(link: &str) -> Options {
    Options::many_clients(spec(link), 1)
}

#[track_caller]
fn until(port: &Port, mut holds: impl FnMut(&Status) -> bool) -> Status {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let status = port.status();
        if holds(&status) {
            return status;
        }
        assert!(Instant::now() < deadline, "{:?} {:?}", status.totals, status.trouble);
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_round_trip_takes_each_directions_delay_and_is_logged() {
    let (rig, client) = (Rig::new(one("up.delay=20ms,down.delay=5ms")), End::new());
    let began = Instant::now();
    rig.ping(&client);
    assert!(began.elapsed() >= Duration::from_micros(24_990));
    let logged = rig.port.take_crossings().list.into_iter().map(|crossing| {
        let Outcome::Sent { due_us, sent_us } = crossing.outcome else { panic!("{crossing:?}") };
        assert!(sent_us >= due_us);
        (crossing.direction, crossing.client, crossing.bytes, due_us - crossing.entered_us)
    });
    let at = client.address();
    let expected = [(Direction::Up, at, 4, 20_000), (Direction::Down, at, 4, 5_000)];
    assert_eq!(logged.collect::<Vec<_>>(), expected);
}

#[test]
fn a_change_of_link_waits_for_nothing_and_is_counted_apart() {
    let (rig, client) = (Rig::new(one("delay=1h")), End::new());
    client.say(rig.port.address(), "stuck");
    until(&rig.port, |status| status.totals.up.packets == 1);
    rig.port.set_link(&spec("delay=1ms"));
    rig.ping(&client);
    rig.port.set_link(&spec("cut"));
    client.say(rig.port.address(), "lost");
    until(&rig.port, |status| status.totals.up.packets == 3);
    let usage = rig.port.usage();
    let counts: Vec<_> = usage.iter().map(|it| (it.up.delivered, it.up.lost)).collect();
    assert_eq!(counts, [(0, 1), (1, 0), (0, 1)]);
}

#[test]
fn a_restarted_client_has_a_new_source_port_and_the_same_link() {
    let (rig, first, second) = (Rig::new(one("none")), End::new(), End::new());
    let (old, new) = (rig.ping(&first), rig.ping(&second));
    assert_ne!(old, new);
    rig.server.say(old, "for the old life");
    first.hear("for the old life");
    assert_eq!(rig.ping(&second), new);
    assert_eq!(rig.port.usage()[0].up.packets, 3);
}

#[test]
fn the_target_may_come_late_and_move_even_to_another_family() {
    let proxy = Proxy::start(Instant::now()).unwrap();
    let (port, client) = (proxy.open(one("none")).unwrap(), End::new());
    client.say(port.address(), "too soon");
    until(&port, |status| status.trouble.unsent == 1);
    let seen_as = [End::new(), End::new(), End::at("[::1]:0")].map(|server| {
        port.set_target(server.address()).unwrap();
        client.say(port.address(), "hello");
        let seen_as = server.hear("hello");
        server.say(seen_as, "welcome");
        client.hear("welcome");
        seen_as
    });
    assert_eq!(seen_as[0], seen_as[1]);
}

#[test]
fn an_unreachable_target_is_counted_and_then_reached() {
    let (rig, client) = (Rig::new(many("none")), End::new());
    // While it is connected to another, the server's port refuses the proxy as a closed one would.
    rig.server.0.connect(client.address()).unwrap();
    for sent in 1..=3 {
        client.say(rig.port.address(), "anyone?");
        until(&rig.port, |status| status.trouble.refused == sent);
    }
    let server = End::new();
    rig.port.set_target(server.address()).unwrap();
    client.say(rig.port.address(), "again");
    server.hear("again");
}

#[test]
fn the_largest_and_the_smallest_datagrams_cross_on_ipv6() {
    let mut options = many("none");
    options.listen = "[::1]:0".parse().unwrap();
    let (rig, client) = (Rig::new(options), End::at("[::1]:0"));
    for text in ["x".repeat(65_507), String::new()] {
        client.say(rig.port.address(), &text);
        rig.server.say(rig.server.hear(&text), &text);
        client.hear(&text);
    }
}

#[test]
fn a_seed_picks_the_same_datagrams_and_each_client_its_own() {
    let survivors = |seed| {
        let rig = Rig::new(Options::many_clients(spec("loss=50%"), seed));
        let clients = [End::new(), End::new()];
        for client in &clients {
            (0..64).for_each(|length| client.say(rig.port.address(), &"x".repeat(length)));
        }
        until(&rig.port, |status| status.totals.up.packets == 128);
        let log = rig.port.take_crossings().list;
        clients.map(|client| {
            let own = log.iter().filter(|it| it.client == client.address());
            own.filter(|it| it.outcome != Outcome::Lost).map(|it| it.bytes).collect::<Vec<_>>()
        })
    };
    let first = survivors(5);
    assert_eq!(first, survivors(5));
    assert_ne!(first, survivors(6));
    assert_ne!(first[0], first[1]);
}

#[test]
fn thousands_of_sources_push_out_each_other_and_not_a_player() {
    let mut options = many("none");
    options.max_clients = 50;
    let (rig, player) = (Rig::new(options), End::new());
    let seen_as = [rig.ping(&player), rig.ping(&player)];
    for round in 0..3000 {
        End::new().say(rig.port.address(), "knock");
        rig.server.hear("knock");
        if round % 100 == 0 {
            assert_eq!([rig.ping(&player); 2], seen_as);
        }
    }
    rig.ping(&End::new());
    let status = rig.port.status();
    assert_eq!((status.clients.len(), status.totals.up.packets), (50, 3033));
    assert!(status.clients_seen > 2500);
}

#[test]
fn a_port_full_of_players_turns_a_newcomer_away() {
    let mut options = many("none");
    options.max_clients = 1;
    let (rig, player) = (Rig::new(options), End::new());
    assert_eq!(rig.ping(&player), rig.ping(&player));
    End::new().say(rig.port.address(), "room for me?");
    until(&rig.port, |status| status.trouble.turned_away == 1);
    rig.ping(&player);
}

#[test]
fn an_idle_client_is_forgotten_once_its_link_is_empty_and_its_counts_are_kept() {
    let mut options = many("up.delay=100ms");
    options.idle = Some(Duration::from_millis(10));
    let (rig, client) = (Rig::new(options), End::new());
    client.say(rig.port.address(), "slow");
    rig.server.hear("slow");
    assert_eq!(until(&rig.port, |status| status.clients.is_empty()).totals.up.delivered, 1);
}

#[test]
fn a_flood_into_long_delays_is_bounded_and_every_datagram_is_accounted_for() {
    let rig = Rig::new(many("delay=1h"));
    let (clients, payload) = ([(); 6].map(|()| End::new()), "x".repeat(60_000));
    let accounted = |Status { totals, trouble, .. }: &Status| {
        totals.up.packets + trouble.turned_away + trouble.overflowed
    };
    let mut sent = 0;
    for client in &clients {
        for _ in 0..300 {
            (0..2).for_each(|_| client.say(rig.port.address(), &payload));
            sent += 2;
            until(&rig.port, |status| accounted(status) == sent);
        }
    }
    let status = rig.port.status();
    assert!(status.totals.up.dropped > 0 && status.trouble.turned_away > 0, "{status:?}");
    assert!(status.totals.up.in_flight() * 60_000 < 160 << 20, "{status:?}");
    rig.port.set_link(&spec("none"));
    rig.ping(&End::new());
}

#[test]
fn a_log_that_nobody_reads_stops_growing() {
    let (rig, client) = (Rig::new(one("cut")), End::new());
    for round in 1..=660 {
        (0..100).for_each(|_| client.say(rig.port.address(), ""));
        until(&rig.port, |status| status.totals.up.lost == round * 100);
    }
    let log = rig.port.take_crossings();
    assert_eq!((log.list.len(), log.missed), (65_536, 464));
}

#[test]
fn a_taken_address_and_a_loop_are_refused() {
    let (proxy, taken) = (Proxy::start(Instant::now()).unwrap(), End::new());
    let mut options = many("none");
    options.listen = taken.address();
    assert!(matches!(proxy.open(options), Err(ProxyError::Listen(..))));
    let port = proxy.open(many("none")).unwrap();
    assert!(matches!(port.set_target(port.address()), Err(ProxyError::Loop(_))));
}
