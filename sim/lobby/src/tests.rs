use std::cell::RefCell;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use crate::protocol::{Presence, Reply, pack, unpack};
use crate::*;

const HERE: Ipv4Addr = Ipv4Addr::LOCALHOST;
const FRAME: Duration = Duration::from_millis(50);

/// What is at the service's address.
enum Answerer {
    Service(Service),
    Nothing,
    Silence,
    Junk,
}

struct Town {
    now: Duration,
    answerer: Answerer,
    sent: Vec<(Duration, Vec<u8>)>,
}

struct Wire(Rc<RefCell<Town>>, Option<Vec<u8>>);

impl LobbyTransport for Wire {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        let Town { now, answerer, sent } = &mut *self.0.borrow_mut();
        sent.push((*now, datagram.into()));
        self.1 = match answerer {
            Answerer::Service(service) => service.answer(*now, HERE.into(), datagram),
            Answerer::Nothing => return Err(io::Error::other("nobody is listening")),
            Answerer::Silence => None,
            Answerer::Junk => Some(b"HTTP/1.1 400".into()),
        };
        Ok(())
    }

    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(self.1.take())
    }
}

fn town(answerer: Answerer) -> Rc<RefCell<Town>> {
    Rc::new(RefCell::new(Town { now: Duration::ZERO, answerer, sent: Vec::new() }))
}

fn player(town: &Rc<RefCell<Town>>, name: &str, token: u64, friends: &[&str]) -> LobbyClient {
    let friends = friends.iter().map(|name| name.to_string()).collect();
    LobbyClient::new(
        Box::new(Wire(town.clone(), None)),
        (HERE, PORT).into(),
        (name, token),
        friends,
    )
}

/// Gives all that the players were told meanwhile.
fn pass(town: &Rc<RefCell<Town>>, seconds: u32, players: &mut [&mut LobbyClient]) -> Vec<String> {
    let mut news = Vec::new();
    for _ in 0..seconds * 20 {
        let now = town.borrow().now;
        players.iter_mut().for_each(|player| news.extend(player.frame(now)));
        town.borrow_mut().now += FRAME;
    }
    news
}

#[test]
fn a_lobby_is_for_the_hosts_friends_and_those_whom_its_members_invite() {
    let town = town(Answerer::Service(Service::default()));
    let host = &mut player(&town, "host", 1, &["ana"]);
    let ana = &mut player(&town, "ana", 2, &["host", "bo"]);
    let bo = &mut player(&town, "bo", 3, &["ana", "host"]);
    host.set_place(Place::Hosting(7800));
    pass(&town, 2, &mut [host, ana, bo]);
    assert_eq!(ana.lobby_of("host").unwrap().address, SocketAddr::from((HERE, 7800)));
    assert_eq!(bo.lobby_of("host"), Err(Refusal::NotFriends));
    assert_eq!(bo.lobby_of("ana"), Err(Refusal::NoLobby));
    assert_eq!(ana.invite("bo"), Err(Refusal::NoLobby));

    ana.set_place(Place::Visiting("host".into()));
    pass(&town, 2, &mut [host, ana, bo]);
    assert_eq!(bo.lobby_of("ana"), Err(Refusal::FriendsOnly));
    assert_eq!(bo.invitation(), Err(Refusal::NoInvite));

    ana.invite("bo").unwrap();
    assert_eq!(pass(&town, 2, &mut [host, ana, bo]), ["ana invites you to host's lobby"]);
    assert_eq!(bo.invitation(), ana.lobby_of("host"));

    pass(&town, 7, &mut [ana, bo]);
    assert_eq!(ana.lobby_of("host"), Err(Refusal::NotFriends));
    assert_eq!(bo.invitation(), Err(Refusal::NoInvite));
}

#[test]
fn a_stranger_who_claims_to_be_in_a_lobby_can_let_nobody_in() {
    let town = town(Answerer::Service(Service::default()));
    let host = &mut player(&town, "host", 1, &[]);
    let eve = &mut player(&town, "eve", 2, &["host", "bo", "eve"]);
    let bo = &mut player(&town, "bo", 3, &["eve"]);
    host.set_place(Place::Hosting(7800));
    eve.set_place(Place::Visiting("host".into()));
    pass(&town, 2, &mut [host, eve, bo]);
    eve.invite("bo").unwrap();
    pass(&town, 2, &mut [host, eve, bo]);
    assert_eq!(bo.lobby_of("eve"), Err(Refusal::NoLobby));
}

#[test]
fn a_name_is_one_players_while_they_are_online() {
    let town = town(Answerer::Service(Service::default()));
    let (ana, other) = (&mut player(&town, "ana", 1, &[]), &mut player(&town, "ana", 2, &[]));
    let news = pass(&town, 1, &mut [ana, other]);
    assert!(news.contains(&"the error was: someone else is online as ana".into()), "{news:?}");
    pass(&town, 10, &mut [other]);
    assert_eq!(other.status(), Status::Online);
}

#[test]
fn an_outage_is_explained_once_with_its_error_and_tried_again_every_five_seconds() {
    let cases = [
        (Answerer::Nothing, "nobody is listening"),
        (Answerer::Silence, "no answer in 3 s"),
        (Answerer::Junk, "what answers is not a lobby service"),
    ];
    for (answerer, cause) in cases {
        let town = town(answerer);
        let ana = &mut player(&town, "ana", 1, &[]);
        let news = pass(&town, 19, &mut [ana]);
        assert_eq!(news[0], "cannot use the lobby service at 127.0.0.1:7770. Check that:");
        assert_eq!((news.len(), &news[4]), (6, &format!("the error was: {cause}")));
        assert_eq!(ana.status(), Status::Unreachable { cause: cause.into(), retries: 3 });
        assert_eq!(ana.invitation(), Err(Refusal::LobbiesUnreachable));
        let times = Vec::from_iter(town.borrow().sent.iter().rev().take(4).map(|it| it.0));
        assert!(times.windows(2).all(|it| it[0] - it[1] == Duration::from_secs(5)), "{times:?}");

        town.borrow_mut().answerer = Answerer::Service(Service::default());
        assert_eq!(pass(&town, 5, &mut [ana]), ["online at the lobby service, 127.0.0.1:7770"]);
    }
}

fn presence(name: String, friends: Vec<String>) -> Presence {
    let (place, invited) = (Place::Hosting(u16::MAX), friends.clone());
    Presence { sequence: u64::MAX, name, token: u64::MAX, friends, place, invited }
}

#[test]
fn the_longest_messages_fit_and_impossible_ones_get_no_answer() {
    let names = Vec::from_iter((0..=MAX_FRIENDS).map(|number| format!("{number:032}")));
    let mut service = Service::default();
    let mut ask = |said: &Presence| service.answer(FRAME, [0xffff; 8].into(), &pack(said));
    for name in &names[1..] {
        ask(&presence(name.clone(), names[..1].into())).unwrap();
    }
    let reply = ask(&presence(names[0].clone(), names[1..].into())).unwrap();
    assert_eq!(unpack::<Reply>(&reply).unwrap().friends.unwrap().len(), MAX_FRIENDS);

    let uninvitable = Presence { friends: Vec::new(), ..presence("ana".into(), vec!["bo".into()]) };
    for said in [
        presence("ana".into(), names.clone()),
        presence(String::new(), Vec::new()),
        presence("ana".into(), vec!["two\nlines".into()]),
        uninvitable,
    ] {
        assert_eq!(ask(&said), None, "{said:?}");
    }
}

#[test]
fn no_damage_to_a_datagram_upsets_the_service() {
    let good = pack(&presence("ana".into(), vec!["bo".into()]));
    let mut service = Service::default();
    for at in 0..good.len() {
        assert_eq!(service.answer(FRAME, HERE.into(), &good[..at]), None);
        for byte in [0, 1, 0x7f, 0x80, 0xff] {
            let mut damaged = good.clone();
            damaged[at] = byte;
            let reply = service.answer(FRAME, HERE.into(), &damaged);
            assert!(reply.is_none_or(|reply| unpack::<Reply>(&reply).is_some()));
        }
    }
    let later = Duration::from_secs(6);
    let reply = service.answer(later, HERE.into(), &good).unwrap();
    assert_eq!(unpack::<Reply>(&reply).unwrap().friends, Ok(Vec::new()));
}

#[test]
fn a_full_service_says_so() {
    let mut service = Service::default();
    let replies = (0..=1000).map(|number| {
        let said = pack(&presence(number.to_string(), Vec::new()));
        unpack::<Reply>(&service.answer(FRAME, HERE.into(), &said).unwrap()).unwrap().friends
    });
    assert_eq!(Vec::from_iter(replies.filter_map(Result::err)), ["the service is full"]);
}
