//! A healthy server whose checks can be lied to, so that each rule can be seen to fail.

use std::sync::LazyLock;
use std::time::Duration;

use botnight_bots::{Forged, Raw, Sight};
use glam::Vec2;
use serde_json::Value;
use sim_client::Client;
use sim_server::{Applicant, Character, Connection, Effect, Input, Save, Settings};
use sim_shared::content::ItemKind::{Gem, Grimoire, Pelt, Potion, Sword};
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, Kind};
use sim_shared::map::Atlas;
use sim_shared::message::{DisconnectReason, ToClient, ToServer};
use sim_shared::sheet::Kit;
use sim_shared::{FRAME, millis};

use crate::Checked;

static ATLAS: LazyLock<Atlas> = LazyLock::new(Atlas::default);

pub(super) const ANA: usize = 0;
pub(super) const BO: usize = 1;

pub(super) struct Rig {
    pub(super) checked: Checked,
    clients: Vec<Client>,
    now: Duration,
    /// What each player was last handed back.
    pub(super) files: [Option<Box<Character>>; 2],
    /// The last save that the server began.
    pub(super) save: Option<Save>,
}

impl Rig {
    /// Ana and Bo are ready, in town unless `save` has them elsewhere.
    pub(super) fn new(save: Save) -> Self {
        Self::with(Checked::new(settings(false), save, ATLAS.clone()), [None, None])
    }

    /// A new world, whose players keep their own characters.
    pub(super) fn carrying() -> Self {
        Self::with(Checked::new(settings(true), Save::default(), ATLAS.clone()), [None, None])
    }

    /// That world after a crash, with the players back.
    pub(super) fn restarted(&self, save: Save, files: [Option<Box<Character>>; 2]) -> Self {
        let (mut checked, mut settings) = (self.checked.clone(), settings(true));
        settings.epoch_ms = millis(self.now + FRAME);
        checked.restart(settings, save);
        Self::with(checked, files)
    }

    fn with(checked: Checked, files: [Option<Box<Character>>; 2]) -> Self {
        let clients = vec![Client::default(), Client::default()];
        let mut rig = Self { checked, clients, now: Duration::ZERO, files, save: None };
        [ANA, BO].into_iter().for_each(|player| rig.join(player));
        (0..20).for_each(|_| rig.frame());
        rig
    }

    fn join(&mut self, player: usize) {
        let mut kit = Kit::default();
        (kit.gold, kit.items) = (100, vec![Sword, Potion, Pelt, Pelt, Gem, Grimoire]);
        let (name, brought) = (["ana", "bo"][player].into(), self.files[player].clone());
        let applicant = Applicant { name, identity: 0, kit, brought };
        self.clients[player] = Client::default();
        self.give(Input::Applied(Connection(player as u32), applicant));
    }

    pub(super) fn relog(&mut self, player: usize) {
        self.give(Input::Parted(Connection(player as u32), DisconnectReason::Left));
        self.join(player);
        (0..20).for_each(|_| self.frame());
    }

    pub(super) fn frame(&mut self) {
        for player in [ANA, BO] {
            let client = &mut self.clients[player];
            client.missing_map().into_iter().for_each(|it| client.add_map(ATLAS.whole(it).clone()));
            client.frame(self.now + FRAME);
            for message in Vec::from_iter(client.outbox()) {
                self.give(Input::Message(Connection(player as u32), message));
            }
        }
        let frame = self.next_frame();
        self.give(frame);
    }

    pub(super) fn next_frame(&mut self) -> Input {
        self.now += FRAME;
        Input::Frame(self.now)
    }

    /// In a straight line.
    pub(super) fn walk(&mut self, player: usize, to: Vec2) {
        for _ in 0..1000 {
            if self.player(player).at() == to {
                return;
            }
            self.clients[player].walk_toward(to);
            self.frame();
        }
        panic!("there is no straight way to {to}");
    }

    pub(super) fn travel(&mut self, player: usize, to: MapId) {
        let portal = self.checked.server().entities().find(|it| it.kind == Kind::Portal(to));
        self.walk(player, portal.unwrap().at());
        self.ask(player, "travel", serde_json::json!({ "portal": to }));
        (0..20).for_each(|_| self.frame());
    }

    pub(super) fn player(&self, player: usize) -> &Entity {
        self.checked.server().entity(self.clients[player].player().unwrap()).unwrap()
    }

    /// Changes what the checks remember of a player.
    pub(super) fn misremember(&mut self, player: usize, change: impl FnOnce(&mut Entity)) {
        let id = self.player(player).id;
        change(self.checked.life.past.entities.get_mut(id).unwrap());
    }

    /// A request, with names for ids as the `request` action has them.
    pub(super) fn request(&self, player: usize, name: &str, args: Value) -> Input {
        let mut raw = Raw::default();
        (raw.name, raw.args) = (name.into(), args.as_object().unwrap().clone());
        let seen = self.checked.server().entities().collect();
        let sight = Sight { player: self.player(player).id, seen, gone: None };
        let Ok(Forged::Request(actor, request)) = raw.forge(&sight) else { panic!("{raw:?}") };
        Input::Message(Connection(player as u32), ToServer::Request { id: 1, actor, request })
    }

    pub(super) fn ask(&mut self, player: usize, name: &str, args: Value) {
        self.give(self.request(player, name, args));
    }

    pub(super) fn give(&mut self, input: Input) {
        self.checked.apply(input);
        for effect in Vec::from_iter(self.checked.effects()) {
            match effect {
                Effect::Send(Connection(to), message) => {
                    self.clients[to as usize].hear(message, self.now)
                }
                Effect::Build(map) => self.give(Input::Built(map)),
                Effect::HandBack(Connection(to), file) => {
                    self.files[to as usize] = Some(Box::new(file.character));
                }
                Effect::Save(save) => self.save = Some(save),
                _ => {}
            }
        }
    }

    /// What a copy of the checks finds if the server gets `given`, while they are told that it got
    /// `told` and see its effects after `forge`.
    pub(super) fn lie(
        &self,
        given: Input,
        told: &Input,
        forge: impl FnOnce(&mut Vec<Effect>),
    ) -> String {
        let mut checked = self.checked.clone();
        assert_eq!(findings(&mut checked), "", "the truth passes");
        let life = &mut checked.life;
        life.server.apply(given);
        life.effects.extend(life.server.effects());
        forge(&mut life.effects);
        checked.judge(told, 0);
        findings(&mut checked)
    }
}

fn settings(carried_characters: bool) -> Settings {
    let mut settings = Settings::default();
    (settings.max_players, settings.starter_kits) = (2, true);
    settings.carried_characters = carried_characters;
    settings
}

/// Makes every answer a yes.
pub(super) fn grant(effects: &mut Vec<Effect>) {
    for effect in effects {
        if let Effect::Send(_, ToClient::Answer { answer, .. }) = effect {
            *answer = Ok(());
        }
    }
}

pub(super) fn findings(checked: &mut Checked) -> String {
    checked.findings().map(|it| format!("{}: {}\n", it.check, it.message)).collect()
}
