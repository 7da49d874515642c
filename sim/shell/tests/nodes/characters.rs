//! Characters that their players keep, and carry from world to world.

use botnight_sim_shell::model::Disk;
use botnight_sim_shell::{Exit, Role};
use sim_shared::message::DisconnectReason;
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;

use crate::lan::{Lan, SAVE, options};

/// Written by the first release that had each. They are never changed.
const FORMAT_1: &str = include_str!("../../../../fixtures/characters/format-1.json");
const OLD_WORLD: &str = include_str!("../../../../fixtures/saves/format-2.json");

const FILE: &str = "characters/ana.json";

fn folder_with(path: &str, text: &str) -> Disk {
    let disk = Disk::default();
    disk.write(path, text.as_bytes());
    disk
}

fn world(role: Role, disk: &Disk) -> Lan {
    let mut lan = Lan::default();
    lan.start(disk, options(role, "host", "")).unwrap();
    lan
}

impl Lan {
    fn bring_ana(&mut self, folder: &Disk) -> usize {
        let ana = self.start(folder, options(Role::Client, "ana", "")).unwrap();
        self.until(|lan| lan.is_ready(ana) || lan.nodes[ana].exit.is_some());
        ana
    }

    fn sheet(&self, node: usize) -> &Sheet {
        &self.nodes[node].node.client().unwrap().private().unwrap().sheet
    }

    /// Asks to throw away the first thing in the bag, and waits until that shows.
    fn discard(&mut self, node: usize) {
        let (item, count) = (self.sheet(node).bag[0].id, self.sheet(node).bag.len());
        let client = self.nodes[node].node.client_mut().unwrap();
        client.request(client.player().unwrap(), Request::Discard { item });
        self.until(|lan| lan.sheet(node).bag.len() < count);
    }

    fn stop(&mut self, node: usize) {
        self.nodes[node].node.stop("the test says so");
        self.until(|lan| lan.nodes[node].exit.is_some());
        assert_eq!(self.nodes[node].exit.unwrap().0, Exit::Stopped);
    }
}

#[test]
fn a_format_1_character_takes_its_last_moment_from_one_world_to_the_next_and_home() {
    let folder = folder_with(FILE, FORMAT_1);
    for items in [2, 1] {
        let mut lan = world(Role::Host, &Disk::default());
        let ana = lan.bring_ana(&folder);
        let sheet = lan.sheet(ana);
        assert_eq!((sheet.gold, sheet.level(), sheet.damage()), (250, 3, 24));
        assert_eq!(sheet.bag.len(), items);
        lan.discard(ana);
        lan.stop(ana);
    }
    let mut home = Lan::default();
    home.start(&folder, options(Role::Solo, "ana", "")).unwrap();
    home.until(|lan| lan.is_ready(0));
    assert_eq!((home.sheet(0).gold, home.sheet(0).bag.len()), (250, 0));
}

#[test]
fn a_host_that_stops_hands_every_character_back_first() {
    let (folder, hosts) = (folder_with(FILE, FORMAT_1), Disk::default());
    let mut lan = world(Role::Host, &hosts);
    let ana = lan.bring_ana(&folder);
    lan.discard(ana);
    lan.stop(0);
    lan.stop(ana);
    assert_eq!(lan.nodes[ana].node.kept_character().unwrap().sheet.bag.len(), 1);
    assert!(hosts.read("characters/host.json").is_some());
}

#[test]
fn a_player_whose_file_fell_behind_gets_the_worlds_copy_even_in_its_next_life() {
    let (folder, hosts) = (folder_with(FILE, FORMAT_1), Disk::default());
    let mut lan = world(Role::Host, &hosts);
    let ana = lan.bring_ana(&folder);
    lan.discard(ana);
    lan.nodes[ana].frozen = true;
    lan.stop(0);
    assert_eq!(lan.nodes[ana].node.kept_character().unwrap().sheet.bag.len(), 2);

    let mut lan = world(Role::Host, &hosts);
    let ana = lan.bring_ana(&folder);
    assert_eq!(lan.sheet(ana).bag.len(), 1);
}

#[test]
fn a_dedicated_server_neither_takes_a_character_nor_touches_its_file() {
    let folder = folder_with(FILE, FORMAT_1);
    let mut lan = world(Role::Server, &Disk::default());
    let ana = lan.bring_ana(&folder);
    assert_eq!(lan.sheet(ana).gold, 0);
    lan.stop(ana);
    assert_eq!(folder.read(FILE).unwrap(), FORMAT_1.as_bytes());
}

#[test]
fn a_character_in_an_old_world_is_never_replaced_and_goes_home_with_its_player() {
    let mut lan = world(Role::Host, &folder_with(SAVE, OLD_WORLD));
    let other = lan.bring_ana(&folder_with(FILE, FORMAT_1));
    assert_eq!(lan.nodes[other].exit.unwrap().0, Exit::Refused(DisconnectReason::CharacterInUse));
    assert!(lan.logged(0, "this world has the only copy of another ana"));

    let ana = lan.bring_ana(&Disk::default());
    lan.stop(ana);
    assert_eq!(lan.nodes[ana].node.kept_character().unwrap().sheet.gold, 131);
}

#[test]
fn a_file_that_is_corrupt_newer_or_impossible_stops_the_start_and_is_left_alone() {
    let cases = [
        (String::new(), "it is damaged: EOF"),
        (FORMAT_1[..120].to_owned(), "it is damaged: EOF"),
        (FORMAT_1.replace("\"name\"", "\"nom\""), "it is damaged: missing field `name`"),
        (FORMAT_1.replace("\"format\": 1", "\"format\": 99"), "it has format 99"),
        (FORMAT_1.replace("\"gem\"", "\"wand\""), "unknown variant `wand`"),
        (FORMAT_1.replace("250", "-250"), "invalid value: integer `-250`"),
        (FORMAT_1.replace("87", "870"), "is impossible: it has more health"),
        (FORMAT_1.replace("\"ana\"", "\"bo\""), "it holds \"bo\", not \"ana\""),
    ];
    for ((text, reason), role) in cases.iter().zip([Role::Client, Role::Host, Role::Solo].repeat(3))
    {
        let folder = folder_with(FILE, text);
        let error =
            Lan::default().start(&folder, options(role, "ana", "")).unwrap_err().to_string();
        assert!(error.starts_with(FILE) && error.contains(reason), "{error}");
        assert_eq!(folder.read(FILE).unwrap(), text.as_bytes());
    }
}
