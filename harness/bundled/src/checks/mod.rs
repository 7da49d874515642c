//! The sim's own checks, round a server.

use botnight_events::Finding;
use sim_server::{Effect, Input, Save, Server, Settings};
use sim_shared::map::Atlas;

/// A server over all its lives, with each input and effect judged by the rules of the game.
pub struct Checked {
    server: Server,
    atlas: Atlas,
    effects: Vec<Effect>,
    findings: Vec<Finding>,
}

impl Checked {
    /// Begins the first life, as [`Server::new`] does.
    pub fn new(settings: Settings, save: Save, atlas: Atlas) -> Self {
        let server = Server::new(settings, save, atlas.clone());
        Self { server, atlas, effects: Vec::new(), findings: Vec::new() }
    }

    /// Ends this life, as a kill does unless it has stopped, and begins another from `save`.
    pub fn restart(&mut self, settings: Settings, save: Save) {
        self.effects.clear();
        self.server = Server::new(settings, save, self.atlas.clone());
    }

    /// Ends this life, after which the server could not open its save, for this reason.
    pub fn lose_save(&mut self, why: &str) {
        let message = format!("the server cannot open its own save: {why}");
        self.findings.push(Finding::new("durable", 0, message));
    }

    /// Gives the server an input, and judges what it does.
    pub fn apply(&mut self, input: Input) {
        self.server.apply(input);
        self.effects.extend(self.server.effects());
    }

    /// Takes what the server has wanted done since the last call, in order.
    pub fn effects(&mut self) -> impl Iterator<Item = Effect> {
        self.effects.drain(..)
    }

    /// Takes what has been found since the last call, timed by the server's clock.
    pub fn findings(&mut self) -> impl Iterator<Item = Finding> {
        self.findings.drain(..)
    }

    /// The server of this life.
    pub fn server(&self) -> &Server {
        &self.server
    }
}
