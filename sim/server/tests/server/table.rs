//! A server, its clients, and the messages between them.

use std::sync::LazyLock;
use std::time::Duration;

use botnight_sim_server::{Applicant, Connection, Effect, Input, Save, Server, Settings};
use glam::Vec2;
use sim_client::Client;
use sim_shared::FRAME;
use sim_shared::entity::Entity;
use sim_shared::map::Atlas;
use sim_shared::message::{ToClient, ToServer};
use sim_shared::request::{Answer, Request};
use sim_shared::sheet::Kit;

pub(crate) static ATLAS: LazyLock<Atlas> = LazyLock::new(Atlas::default);

/// Players are numbered in order of joining.
pub(crate) struct Table {
    pub(crate) server: Server,
    pub(crate) clients: Vec<Client>,
    pub(crate) now: Duration,
    /// All that the server has sent, and to whom.
    pub(crate) sent: Vec<(usize, ToClient)>,
    /// Says whether the next snapshot to a player is lost.
    pub(crate) loses: Box<dyn FnMut(usize) -> bool>,
    /// Changes what a player sends, or holds it back.
    pub(crate) tamper: Box<dyn FnMut(usize, ToServer) -> Vec<ToServer>>,
    pub(crate) last_save: Option<Save>,
}

impl Table {
    pub(crate) fn new(save: Save) -> Self {
        let mut settings = Settings::default();
        (settings.max_players, settings.starter_kits) = (200, true);
        Self {
            server: Server::new(settings, save, ATLAS.clone()),
            clients: Vec::new(),
            now: Duration::ZERO,
            sent: Vec::new(),
            loses: Box::new(|_| false),
            tamper: Box::new(|_, message| vec![message]),
            last_save: None,
        }
    }

    /// A new world in which these players are ready.
    pub(crate) fn of(names: &[&str]) -> Self {
        let mut table = Self::new(Save::default());
        names.iter().for_each(|name| table.join(name, Kit::default()));
        table.until_ready();
        table
    }

    pub(crate) fn join(&mut self, name: &str, kit: Kit) {
        let connection = Connection(self.clients.len() as u32);
        self.clients.push(Client::default());
        self.server.apply(Input::Applied(
            connection,
            Applicant { name: name.into(), identity: 0, kit, brought: None },
        ));
    }

    pub(crate) fn frame(&mut self) {
        self.now += FRAME;
        for (player, client) in self.clients.iter_mut().enumerate() {
            client
                .missing_map()
                .into_iter()
                .for_each(|map| client.add_map(ATLAS.whole(map).clone()));
            client.frame(self.now);
            for message in client.outbox().flat_map(|message| (self.tamper)(player, message)) {
                self.server.apply(Input::Message(Connection(player as u32), message));
            }
        }
        self.server.apply(Input::Frame(self.now));
        for effect in self.server.effects().collect::<Vec<_>>() {
            match effect {
                Effect::Send(Connection(player), message) => self.deliver(player as usize, message),
                Effect::Build(map) => self.server.apply(Input::Built(map)),
                Effect::Save(save) => {
                    self.last_save = Some(save);
                    self.server.apply(Input::Saved(Ok(())));
                }
                _ => {}
            }
        }
    }

    pub(crate) fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.frame());
    }

    #[track_caller]
    pub(crate) fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = self.now + Duration::from_secs(60);
        while !done(self) {
            assert!(self.now < deadline, "it never happened");
            self.frame();
        }
    }

    pub(crate) fn until_ready(&mut self) {
        self.until(|table| table.clients.iter().all(Client::is_ready));
    }

    /// In a straight line, until the server agrees.
    pub(crate) fn walk(&mut self, player: usize, to: Vec2) {
        self.until(|table| {
            table.clients[player].walk_toward(to);
            table.truth(player).at() == to
        });
    }

    pub(crate) fn ask(&mut self, player: usize, request: Request) -> Answer {
        let actor = self.me(player).id;
        let ticket = self.clients[player].request(actor, request);
        self.until(|table| table.clients[player].answer(ticket).is_some());
        self.clients[player].answer(ticket).unwrap()
    }

    pub(crate) fn me(&self, player: usize) -> &Entity {
        self.clients[player].me().unwrap()
    }

    pub(crate) fn truth(&self, player: usize) -> &Entity {
        self.server.entities().find(|entity| entity.id == self.me(player).id).unwrap()
    }

    pub(crate) fn thrown_back(&self, player: usize) -> u32 {
        self.truth(player).private.as_ref().unwrap().thrown_back
    }

    fn deliver(&mut self, player: usize, message: ToClient) {
        self.sent.push((player, message.clone()));
        if !matches!(message, ToClient::Snapshot(_)) || !(self.loses)(player) {
            self.clients[player].hear(message, self.now);
        }
    }
}
