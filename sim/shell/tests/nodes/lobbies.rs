//! Nodes that find each other through the lobby service.

use std::time::Duration;

use botnight_sim_shell::model::{Disk, LobbyService};
use botnight_sim_shell::{Exit, NodeState, Options, Role};
use sim_lobby::{PORT, Status};

use crate::lan::{Lan, options};

fn sociable(role: Role, name: &str, friend: &str) -> Options {
    let mut options = options(role, name, "");
    options.lobby = Some(([127, 0, 0, 1], PORT).into());
    options.friends = vec![friend.into()];
    options.join_friend = (role == Role::Client).then(|| friend.into());
    options
}

fn lan_with_service() -> Lan {
    let mut lan = Lan::default();
    lan.lobby_service = Some(LobbyService::listen(&lan.switchboard).unwrap());
    lan
}

#[test]
fn a_client_calls_where_its_friend_listens_and_a_stranger_waits_in_vain() {
    let (mut lan, mut host) = (lan_with_service(), sociable(Role::Host, "host", "ana"));
    host.overrides.push(("port".into(), "7900".into()));
    lan.start(&Disk::default(), host).unwrap();
    let ana = lan.start(&Disk::default(), sociable(Role::Client, "ana", "host")).unwrap();
    let mut stranger = sociable(Role::Client, "eve", "host");
    stranger.join_timeout = Duration::from_secs(5);
    let eve = lan.start(&Disk::default(), stranger).unwrap();

    lan.until(|lan| lan.is_ready(ana) && lan.nodes[eve].exit.is_some());
    assert!(lan.logged(ana, "joining 127.0.0.1:7900 as ana"));
    assert_eq!(lan.nodes[eve].exit.unwrap().0, Exit::Failed);
    assert!(lan.logged(eve, "not ready after 5s: waiting to join a friend's lobby"));
}

#[test]
fn a_dedicated_server_and_a_solo_player_never_use_it() {
    for role in [Role::Server, Role::Solo] {
        let mut lan = lan_with_service();
        lan.start(&Disk::default(), sociable(role, "host", "ana")).unwrap();
        let ana = lan.start(&Disk::default(), sociable(Role::Client, "ana", "host")).unwrap();
        lan.until(|lan| lan.now > Duration::from_secs(3));
        let ana = &lan.nodes[ana].node;
        assert_eq!((ana.lobbies().status(), ana.lobbies().friends()), (Status::Online, &[][..]));
        assert_eq!(ana.state(), NodeState::Choosing);
        assert_eq!(lan.nodes[0].node.lobbies().status(), Status::Off);
    }
}

#[test]
fn without_the_service_a_host_and_a_client_with_an_address_play_on() {
    let (mut lan, mut direct) = (Lan::default(), sociable(Role::Client, "ana", "host"));
    (direct.server, direct.join_friend) = (Some(Options::SERVER), None);
    lan.start(&Disk::default(), sociable(Role::Host, "host", "ana")).unwrap();
    let ana = lan.start(&Disk::default(), direct).unwrap();
    lan.until(|lan| lan.is_ready(0) && lan.is_ready(ana));
    assert!(lan.logged(ana, "the error was: connection refused") && !lan.logged(ana, "ERROR"));
}
