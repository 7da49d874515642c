//! The peers of a run, and what steps can do to them.

use std::collections::{BTreeMap, VecDeque};

use botnight_events::{Finding, Verdict, What};
use botnight_link::LinkSpec;
use botnight_probe::{Args, Down, Outcome, Role};
use botnight_scenarios::{Peer, StopBy};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::awaited_lines::AwaitedLines;
use super::journal::Journal;
use super::peer_state::{Incarnation, Leaving, PeerState};
use super::wire::{Command, Exit, PeerId};
use crate::metrics::Metrics;
use crate::time::SECOND;
use crate::{Launch, Referee, Run};

/// For how long a line at a console accounts for a peer's leaving.
const CONSOLE_EFFECT_US: u64 = 60 * SECOND;

/// All that steps and checks share.
pub(crate) struct RunState<'a> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) peers: Vec<PeerState<'a>>,
    pub(crate) server: Option<PeerId>,
    pub(crate) journal: Journal<'a>,
    pub(crate) metrics: Metrics<'a>,
    /// The values of `let` steps.
    pub(crate) lets: BTreeMap<&'a str, Value>,
    pub(crate) lines: AwaitedLines<'a>,
    /// How the commands of shell steps ended, until their steps have collected that.
    pub(crate) shell_exits: BTreeMap<u64, Exit>,
    pub(super) commands: VecDeque<(PeerId, Command<'a>)>,
    /// When the engine must run next, even if nothing happens.
    pub(super) wake_us: u64,
    /// The verdict of what ended the steps early, if anything did.
    pub(super) halted: Option<Verdict>,
    /// Whether the peers are being sent home. A game may end its match when the first leaves.
    pub(super) is_closing: bool,
    /// Whether any peer has sent a view, which shows that the game reports them.
    pub(super) has_views: bool,
    /// Actions that were begun, until their steps have collected their outcomes.
    pub(super) actions: BTreeMap<u64, (PeerId, Option<Outcome>)>,
    /// By peer, for those that hold a world.
    pub(super) referees: Vec<Option<Box<dyn Referee>>>,
    last_id: u64,
}

impl<'a> RunState<'a> {
    pub(super) fn new(run: &'a Run<'a>) -> Self {
        let referee =
            |peer: &Peer| (peer.role != Role::Client).then(|| run.game.referee()).flatten();
        Self {
            run,
            peers: run.scenario.peers.iter().map(PeerState::new).collect(),
            server: run.server(),
            journal: Journal::new(run.scenario),
            metrics: Metrics::new(run),
            lets: BTreeMap::new(),
            lines: AwaitedLines::new(run.scenario),
            shell_exits: BTreeMap::new(),
            commands: VecDeque::new(),
            wake_us: 0,
            halted: None,
            is_closing: false,
            has_views: false,
            actions: BTreeMap::new(),
            referees: run.scenario.peers.iter().map(referee).collect(),
            last_id: 0,
        }
    }

    pub(crate) fn now(&self) -> u64 {
        self.journal.now
    }

    /// Whether the time has come. If it has not, the engine will run again when it does.
    pub(crate) fn reached(&mut self, at_us: u64) -> bool {
        if at_us > self.now() {
            self.wake_us = self.wake_us.min(at_us);
        }
        at_us <= self.now()
    }

    pub(crate) fn id(&self, name: &str) -> Option<PeerId> {
        self.peers.iter().position(|peer| peer.name() == name)
    }

    pub(crate) fn ids(&self, names: &[String]) -> Vec<PeerId> {
        names
            .iter()
            .map(|name| self.id(name).expect("a scenario names only its own peers"))
            .collect()
    }

    /// A failure of `check` that concerns a peer, with the peer's last log lines.
    pub(crate) fn finding(&self, check: &str, id: PeerId, message: String) -> Finding {
        let mut finding = Finding::new(check, self.now(), message);
        finding.peer = Some(self.peers[id].name().into());
        finding.log_tail = self.peers[id].log.last_lines();
        finding
    }

    /// A failure of `check` whose message is a peer's name and `detail`. `cause` is the same
    /// whoever that is.
    pub(super) fn fault(&self, check: &str, id: PeerId, cause: &str, detail: &str) -> Finding {
        let name = self.peers[id].name();
        let mut finding = Finding::new(check, self.now(), format!("{name} {detail}"));
        (finding.peer, finding.cause) = (Some(name.into()), cause.into());
        finding
    }

    /// Makes a finding, unless the scenario has turned its check off.
    pub(super) fn report(&mut self, finding: Finding) {
        if self.run.scenario.checks.is_on(&finding.check) {
            self.find(finding);
        }
    }

    /// Makes the run `unknown`, unless it is a run that ended early, and so left things open.
    pub(super) fn report_unjudged(&mut self, mut finding: Finding) {
        if self.halted.is_some() {
            return self.journal.skip(&finding.check, &finding.cause, "the run ended early");
        }
        finding.verdict = Verdict::Unknown;
        self.report(finding);
    }

    /// The peer that holds the world in which a peer plays.
    pub(super) fn authority(&self, id: PeerId) -> PeerId {
        self.server.filter(|_| self.peers[id].spec.role == Role::Client).unwrap_or(id)
    }

    /// Whether the truth of a peer's world is a referee's.
    pub(super) fn has_referee(&self, id: PeerId) -> bool {
        self.referees[self.authority(id)].is_some()
    }

    /// Makes a finding after which the steps cannot go on.
    pub(super) fn halt(&mut self, finding: Finding) {
        self.halted.get_or_insert(finding.verdict);
        self.find(finding);
    }

    /// A finding about a client gets what its server printed about then.
    fn find(&mut self, mut finding: Finding) {
        let is_its_client = |it: &PeerState| {
            it.spec.role == Role::Client && finding.peer.as_deref() == Some(it.name())
        };
        if let Some(server) = self.server.filter(|_| self.peers.iter().any(is_its_client)) {
            finding.server_log = self.peers[server].log.lines_about(finding.when_us);
        }
        self.journal.find(finding);
    }

    /// Begins a new process of a peer that is not running.
    pub(crate) fn start(&mut self, id: PeerId) {
        let peer = &mut self.peers[id];
        peer.starts += 1;
        peer.process = Some(Incarnation { began_us: self.journal.now, ..Incarnation::default() });
        peer.log.begin_process();
        let launch = self.launch(id);
        self.metrics.process_began(id, self.journal.now);
        self.commands.push_back((id, Command::Start(launch)));
    }

    /// Runs a command with a peer's placeholders and the variables so far, and gives its id.
    pub(crate) fn run_shell(&mut self, id: PeerId, words: &[String]) -> u64 {
        let mut launch = self.launch(id);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        launch.variables.extend(self.lets.iter().map(|(&name, value)| (name.into(), text(value))));
        launch.command = Some(words.into());
        self.last_id += 1;
        self.commands.push_back((id, Command::Shell(self.last_id, launch)));
        self.last_id
    }

    fn launch(&self, id: PeerId) -> Box<Launch> {
        let peer = &self.peers[id];
        let salt = format!("life {} of {}", peer.starts, peer.name());
        let (peer, seed) = (peer.spec, xxh3_64_with_seed(salt.as_bytes(), self.run.seed));
        let mut launch = Launch::new(&peer.name, peer.role, seed);
        launch.password = peer.password.as_ref().map(|password| password.expose().into());
        launch.clock_skew_us = peer.clock_skew_us;
        launch.uptime = peer.uptime;
        launch.takes_screens = self.run.takes_screens && peer.role.plays();
        launch.window = self.run.window.filter(|(name, _)| *name == peer.name).map(|it| it.1);
        launch.options = peer.options.clone();
        (launch.command, launch.args) = (peer.command.clone(), peer.args.clone());
        launch.nodes.clone_from(&self.run.scenario.nodes);
        launch
            .also
            .extend(self.run.scenario.checks.converges.iter().flat_map(|it| it.also.clone()));
        Box::new(launch)
    }

    /// Asks a peer to stop, unless it is gone or going.
    pub(crate) fn stop(&mut self, id: PeerId, by: &'a StopBy) {
        let Some(process) = &mut self.peers[id].process else { return };
        if process.leaving.is_none() && process.refusal().is_none() {
            (process.leaving, process.idle_us) = (Some(Leaving::Asked), 0);
            let request = match by {
                StopBy::Probe => Command::Probe(Down::Stop),
                StopBy::Sigterm => Command::Terminate,
                StopBy::Console(line) => Command::Console(line),
                StopBy::File(path) => Command::Touch(path),
            };
            self.commands.push_back((id, request));
        }
    }

    pub(crate) fn kill(&mut self, id: PeerId) {
        let Some(process) = &mut self.peers[id].process else { return };
        if process.leaving != Some(Leaving::Killed) {
            (process.leaving, process.idle_us, process.paused_until) =
                (Some(Leaving::Killed), 0, None);
            self.commands.push_back((id, Command::Kill));
        }
    }

    pub(crate) fn pause(&mut self, id: PeerId, until_us: u64) {
        let Some(process) = &mut self.peers[id].process else { return };
        if process.paused_until.is_none() {
            self.metrics.paused(id, self.journal.now);
            self.commands.push_back((id, Command::Pause));
        }
        process.paused_until = process.paused_until.max(Some(until_us));
        self.wake_us = self.wake_us.min(until_us);
    }

    /// Lets go of each peer whose pause is over, or of them `all`.
    pub(super) fn resume(&mut self, all: bool) {
        for id in 0..self.peers.len() {
            let until = self.peers[id].process.as_ref().and_then(|process| process.paused_until);
            if until.is_some_and(|until| all || self.reached(until))
                && let Some(process) = &mut self.peers[id].process
            {
                process.paused_until = None;
                self.metrics.resumed(id, self.journal.now);
                self.commands.push_back((id, Command::Resume));
            }
        }
    }

    /// Notes that a step may send a peer away within a time, and with it any clients that it has.
    pub(crate) fn let_leave(&mut self, id: PeerId, within_us: u64) {
        let until_us = self.now() + within_us;
        for other in 0..self.peers.len() {
            if (other == id || self.authority(other) == id)
                && let Some(process) = &mut self.peers[other].process
            {
                process.may_leave_until_us = process.may_leave_until_us.max(until_us);
            }
        }
    }

    pub(crate) fn type_line(&mut self, id: PeerId, line: &'a str) {
        self.let_leave(id, CONSOLE_EFFECT_US);
        self.commands.push_back((id, Command::Console(line)));
    }

    pub(crate) fn set_link(&mut self, id: PeerId, spec: &'a LinkSpec) {
        self.emit_link(id, spec);
        self.commands.push_back((id, Command::SetLink(spec)));
    }

    pub(super) fn emit_link(&mut self, id: PeerId, spec: &LinkSpec) {
        self.metrics.link_set(id, spec, self.journal.now);
        let peer = self.peers[id].name().into();
        self.journal.emit(What::LinkSet { peer, spec: spec.to_string() });
    }

    /// Begins an action, and gives its id.
    pub(crate) fn act(&mut self, id: PeerId, action: &str, args: &Args) -> u64 {
        let is_input = self.run.game.capabilities().input_actions.contains(&action);
        if self.peers[id].spec.cheats && !is_input {
            self.peers[id].cheated_us = Some(self.now());
        }
        if let Some(process) = &mut self.peers[id].process {
            process.is_dishonest |=
                self.run.game.capabilities().dishonest_actions.contains(&action);
        }
        self.last_id += 1;
        self.actions.insert(self.last_id, (id, None));
        let run = Down::Run { id: self.last_id, action: action.into(), args: args.clone() };
        self.commands.push_back((id, Command::Probe(run)));
        self.last_id
    }

    /// Collects how an action ended, if it has.
    pub(crate) fn outcome(&mut self, action: u64) -> Option<Outcome> {
        self.actions.get(&action)?.1.as_ref()?;
        self.actions.remove(&action)?.1
    }

    pub(super) fn cancel_actions(&mut self) {
        while let Some(&action) = self.actions.keys().next() {
            self.cancel_action(action);
        }
    }

    /// Gives an action up, unless it has ended.
    pub(crate) fn cancel_action(&mut self, action: u64) {
        if let Some((id, None)) = self.actions.remove(&action)
            && self.peers[id].process.is_some()
        {
            self.commands.push_back((id, Command::Probe(Down::Cancel { id: action })));
        }
    }

    /// Asks a running peer for its state, and gives the id of the answer to wait for.
    pub(crate) fn ask_state(&mut self, id: PeerId) -> Option<u64> {
        let process = self.peers[id].process.as_mut()?;
        if process.asked.is_none_or(|(_, at_us)| at_us < self.journal.now) {
            self.last_id += 1;
            process.asked = Some((self.last_id, self.journal.now));
            self.commands.push_back((id, Command::Probe(Down::State { id: self.last_id })));
        }
        process.asked.map(|(question, _)| question)
    }
}
