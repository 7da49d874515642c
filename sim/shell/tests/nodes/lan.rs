//! Nodes joined by a network that takes a frame, and loses only what it is told to.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use botnight_sim_shell::model::{Disk, LobbyService, ModelMachine, Switchboard};
use botnight_sim_shell::{Exit, Node, NodeState, Options, Role, StartError};
use sim_shared::FRAME;
use sim_shared::map::Atlas;

pub(crate) const PASSWORD: &str = "open sesame";
pub(crate) const SAVE: &str = "saves/world.json";

/// The first node is the server, and all that the others send goes to it.
#[derive(Default)]
pub(crate) struct Lan {
    pub(crate) nodes: Vec<Member>,
    pub(crate) now: Duration,
    pub(crate) datagrams: Vec<Vec<u8>>,
    /// A datagram that holds this text is lost.
    pub(crate) censored: Option<&'static str>,
    pub(crate) switchboard: Switchboard,
    pub(crate) lobby_service: Option<LobbyService>,
}

pub(crate) struct Member {
    pub(crate) node: Node<ModelMachine>,
    started: Duration,
    pub(crate) exit: Option<(Exit, Duration)>,
    pub(crate) frozen: bool,
}

pub(crate) fn address(node: usize) -> SocketAddr {
    ([127, 0, 0, 1], 7777 + node as u16).into()
}

pub(crate) fn holds(datagram: &[u8], text: &str) -> bool {
    datagram.windows(text.len()).any(|part| part == text.as_bytes())
}

pub(crate) fn options(role: Role, character: &str, password: &str) -> Options {
    let mut options = Options::default();
    (options.role, options.character, options.password) =
        (Some(role), character.into(), Some(password.into()));
    options
}

impl Lan {
    pub(crate) fn with_server() -> Self {
        let mut lan = Self::default();
        lan.start(&Disk::default(), options(Role::Server, "", PASSWORD)).unwrap();
        lan
    }

    pub(crate) fn start(&mut self, disk: &Disk, options: Options) -> Result<usize, StartError> {
        static ATLAS: LazyLock<Atlas> = LazyLock::new(Atlas::default);
        let mut machine =
            ModelMachine::new(disk.clone(), ATLAS.clone(), self.now, self.nodes.len() as u64);
        machine.switchboard = self.switchboard.clone();
        self.nodes.push(Member {
            node: Node::start(machine, options)?,
            started: self.now,
            exit: None,
            frozen: false,
        });
        Ok(self.nodes.len() - 1)
    }

    pub(crate) fn join(&mut self, character: &str, password: &str) -> usize {
        let mut options = options(Role::Client, character, password);
        options.server = self.nodes[0].node.address();
        self.start(&Disk::default(), options).unwrap()
    }

    #[track_caller]
    pub(crate) fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let deadline = self.now + Duration::from_secs(90);
        while !done(self) {
            assert!(self.now < deadline, "it never happened");
            (0..self.nodes.len()).for_each(|node| self.frame(node));
            self.lobby_service.iter_mut().for_each(|service| service.attend(self.now));
            self.now += FRAME;
        }
    }

    fn frame(&mut self, from: usize) {
        let Member { node, started, exit: exit @ None, frozen: false } = &mut self.nodes[from]
        else {
            return;
        };
        node.machine_mut().advance(self.now - *started);
        *exit = node.frame(self.now - *started, |_| {}).map(|how| (how, self.now));
        let source = node.address().unwrap_or(address(from));
        for (to, datagram) in std::mem::take(&mut node.machine_mut().outbox) {
            self.datagrams.push(datagram.clone());
            if self.censored.is_some_and(|text| holds(&datagram, text)) {
                continue;
            }
            let to = if from == 0 { usize::from(to.port() - address(0).port()) } else { 0 };
            if let Some(member) = self.nodes.get_mut(to) {
                member.node.machine_mut().inbox.push_back((source, datagram));
            }
        }
    }

    pub(crate) fn is_ready(&self, node: usize) -> bool {
        self.nodes[node].node.state() == NodeState::Ready
    }

    pub(crate) fn logged(&self, node: usize, text: &str) -> bool {
        self.nodes[node].node.machine().lines.iter().any(|line| line.contains(text))
    }
}
