//! ENet, the handshake, a server's files and the ways out.

use std::time::Duration;

use botnight_sim_shell::model::Disk;
use botnight_sim_shell::{Config, Exit, NodeState, Options, Role};
use sim_shared::message::DisconnectReason;

use crate::lan::{Lan, PASSWORD, SAVE, address, holds, options};

#[test]
fn the_password_is_on_no_wire_and_in_no_log() {
    let mut lan = Lan::with_server();
    let ana = lan.join("ana", PASSWORD);
    lan.nodes[0].node.console(PASSWORD);
    lan.until(|lan| lan.is_ready(ana));
    let carries = |text| lan.datagrams.iter().any(|it| holds(it, text));
    assert!(carries("ana") && !carries("sesame"));
    assert!(lan.logged(0, "commands:") && !lan.logged(0, "sesame") && !lan.logged(ana, "sesame"));
}

#[test]
fn after_five_wrong_guesses_an_address_gets_one_every_two_seconds() {
    let mut lan = Lan::with_server();
    let guessers = Vec::from_iter((0..8).map(|guess| lan.join("eve", &guess.to_string())));
    lan.until(|lan| guessers.iter().all(|node| lan.nodes[*node].exit.is_some()));
    let exits = guessers.iter().filter_map(|node| lan.nodes[*node].exit);
    let (how, when): (Vec<_>, Vec<_>) = exits.map(|(how, when)| (how, when.as_secs())).unzip();
    assert_eq!(how, [Exit::Refused(DisconnectReason::WrongPassword); 8]);
    assert_eq!(when, [0, 0, 0, 0, 0, 2, 4, 6]);
}

#[test]
fn a_message_that_is_lost_again_and_again_does_not_end_a_live_connection() {
    let mut lan = Lan::with_server();
    let ana = lan.join("ana", PASSWORD);
    lan.until(|lan| lan.is_ready(ana));
    lan.censored = Some("unlucky");
    lan.nodes[0].node.console("say unlucky");
    lan.until(|lan| lan.now.as_secs() >= 65);
    lan.censored = None;
    lan.until(|lan| lan.logged(ana, "unlucky"));
    assert_eq!(lan.nodes[ana].node.disconnects(), 0);
}

#[test]
fn a_silent_half_joined_peer_loses_its_slot() {
    let mut lan = Lan::with_server();
    let mute = lan.join("mute", PASSWORD);
    lan.until(|lan| lan.nodes[mute].node.state() != NodeState::Calling);
    lan.nodes[mute].frozen = true;
    lan.until(|lan| lan.logged(0, "dropped 127.0.0.1:7778"));
    assert_eq!(lan.now.as_secs(), 15);
}

#[test]
fn a_client_that_is_not_ready_in_time_says_where_it_stopped() {
    let (mut lan, mut impatient) = (Lan::with_server(), options(Role::Client, "ana", PASSWORD));
    impatient.join_timeout = Duration::from_secs(5);
    let ana = lan.start(&Disk::default(), impatient).unwrap();
    lan.until(|lan| lan.logged(0, "ana joined"));
    lan.nodes[0].frozen = true;
    lan.until(|lan| lan.nodes[ana].exit.is_some());
    assert!(lan.logged(
        ana,
        "ERROR not ready at 127.0.0.1:7777 after 5s: got as far as stage 2 of 6, authenticated"
    ));
}

#[test]
fn the_same_key_replaces_its_old_connection_which_stays_out() {
    let (mut lan, folder) = (Lan::with_server(), Disk::default());
    let first = lan.start(&folder, options(Role::Client, "ana", PASSWORD)).unwrap();
    lan.until(|lan| lan.is_ready(first));
    let second = lan.start(&folder, options(Role::Client, "ana", PASSWORD)).unwrap();
    lan.until(|lan| lan.is_ready(second));
    assert_eq!(lan.nodes[first].node.state(), NodeState::Out(DisconnectReason::Replaced));
}

#[test]
fn a_missing_config_becomes_the_annotated_one_and_a_flag_beats_its_role() {
    let (mut lan, disk) = (Lan::default(), Disk::default());
    lan.start(&disk, Options::default()).unwrap();
    assert_eq!(disk.read("server.cfg").unwrap(), Config::ANNOTATED.as_bytes());
    lan.start(&disk, options(Role::Host, "ana", "")).unwrap();
    assert_eq!([0, 1].map(|node| lan.nodes[node].node.address()), [None, Some(address(0))]);
}

#[test]
fn a_format_1_config_is_obeyed_however_it_was_saved() {
    // Written by the first release. It is never changed.
    let text = include_str!("../../../../fixtures/server-cfg/format-1.cfg").replace('\n', "\r\n");
    let (mut lan, disk) = (Lan::default(), Disk::default());
    disk.write(
        "server.cfg",
        &Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    lan.start(&disk, Options::default()).unwrap();
    assert_eq!(lan.nodes[0].node.address().unwrap().port(), 7800);

    let ana = lan.join("ana", PASSWORD);
    lan.until(|lan| lan.logged(ana, "the server says: Mind the wolves."));
    let bo = lan.join("bo", PASSWORD);
    lan.nodes[0].node.console("save");
    lan.until(|lan| {
        lan.logged(bo, "refused: server-full") && disk.read("saves/friday.json").is_some()
    });
}

#[test]
fn a_damaged_save_stops_the_start_and_is_left_alone() {
    let disk = Disk::default();
    disk.write(SAVE, b"{ \"format\": 1, \"items_ma");
    let error = Lan::default().start(&disk, options(Role::Server, "", "")).unwrap_err().to_string();
    assert!(error.starts_with("saves/world.json: it is damaged"), "{error}");
    assert_eq!(disk.read(SAVE).unwrap(), b"{ \"format\": 1, \"items_ma");
}

#[test]
fn a_stop_waits_for_its_save_and_an_old_stop_file_is_no_stop() {
    let (mut lan, disk) = (Lan::default(), Disk::default());
    disk.write("saves/STOP", b"");
    lan.start(&disk, options(Role::Host, "ana", "")).unwrap();
    lan.until(|lan| lan.is_ready(0));
    disk.write("saves/STOP", b"");
    lan.until(|lan| lan.nodes[0].exit.is_some());
    assert!(String::from_utf8(disk.read(SAVE).unwrap()).unwrap().contains("\"ana\""));
    assert!(!lan.logged(0, "ERROR") && disk.read("saves/STOP").is_none());
}
