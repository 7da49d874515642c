//! The step engine. Time and news of peers go in; commands and events come out.
//!
//! It has no clock and does no I/O, so one scenario means the same on both stages. A stage hands
//! it each [`Input`], calls [`Engine::advance`] when [`Engine::wake_us`] comes, carries out its
//! commands, and passes on its events.

mod awaited_lines;
mod budgets;
mod capabilities;
mod checks;
mod evidence;
mod ids;
mod inbound;
mod invariants;
mod journal;
mod log;
mod peer_state;
mod reading;
mod referees;
mod run_state;
mod snapshots;
#[cfg(test)]
mod tests;
mod trace;
pub(crate) mod views;
mod wire;

use botnight_events::{Event, Finding, Verdict};
use botnight_probe::{Role, Up};
use botnight_scenarios::StopBy;
pub(crate) use capabilities::arguments;
pub(crate) use checks::note_comparison;
use checks::{End, PeerChecks, WorldChecks, health};
use invariants::Invariant;
pub(crate) use journal::{Journal, StepEnd, without_numbers};
pub(crate) use peer_state::Connection;
pub(crate) use reading::Reading;
pub(crate) use run_state::RunState;
use trace::Trace;
pub(crate) use wire::{Arrival, Command, Crossing, Exit, Input, PeerId};

use crate::Run;
use crate::steps::{Status, StepExecutor};
use crate::time::{MILLISECOND, SECOND, micros, spoken};

/// How often invariants are judged, peers are watched and metrics are settled.
pub(crate) const TICK_US: u64 = 100 * MILLISECOND;
/// How long the invariants' last answers are waited for.
const LAST_LOOK_US: u64 = SECOND;
/// The longest that a run waits for what its steps left open. It outlasts the checks' timeouts.
const SETTLE_US: u64 = 240 * SECOND;
/// The same for a run that has already failed, in which the checks may yet find the cause.
const SETTLE_FAILED_US: u64 = 10 * SECOND;
/// How long peers get to say what they offer.
const OFFERS_US: u64 = 4 * SECOND;
/// How long peers get to stop once the run is interrupted.
const HURRY_US: u64 = 2 * SECOND;

/// One run of one scenario.
pub(crate) struct Engine<'a> {
    state: RunState<'a>,
    steps: StepExecutor<'a>,
    /// By peer.
    checks: Vec<PeerChecks>,
    world: WorldChecks,
    invariants: Vec<Invariant<'a>>,
    trace: Option<Trace<'a>>,
    phase: Phase,
    ticked_us: u64,
    /// When the run was interrupted, if it was.
    interrupted_us: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Playing,
    /// The steps are done, and the invariants are looking at what they left.
    LastLook {
        until_us: u64,
    },
    /// The steps have ended, and the checks are judging what they left open.
    Settling(End),
    /// The peers are being stopped.
    Closing,
    Over,
}

/// How a run came out.
pub(crate) struct Conclusion {
    pub(crate) at_us: u64,
    pub(crate) verdict: Verdict,
    pub(crate) note: Option<String>,
}

impl Conclusion {
    pub(crate) fn with_remark(self, remark: Option<String>) -> Self {
        let note =
            self.note.into_iter().chain(remark).reduce(|note, more| format!("{note}; {more}"));
        Self { note, ..self }
    }
}

impl<'a> Engine<'a> {
    pub(crate) fn new(run: &'a Run<'a>) -> Self {
        let mut state = RunState::new(run);
        run.links().for_each(|(id, spec)| state.emit_link(id, spec));
        let invariants = run.scenario.invariants.iter().map(|it| Invariant::new(&state, it));
        let (invariants, steps) = (invariants.collect(), StepExecutor::new(&state));
        let checks = (0..state.peers.len()).map(PeerChecks::new).collect();
        Self {
            world: WorldChecks::new(&state),
            state,
            steps,
            checks,
            invariants,
            trace: Trace::new(run),
            phase: Phase::Playing,
            ticked_us: 0,
            interrupted_us: None,
        }
    }

    /// When to call [`Self::advance`] next.
    pub(crate) fn wake_us(&self) -> u64 {
        self.state.wake_us
    }

    /// Whether every peer has gone, so that it is time to [`Self::conclude`].
    pub(crate) fn is_over(&self) -> bool {
        self.phase == Phase::Over
    }

    pub(crate) fn next_command(&mut self) -> Option<(PeerId, Command<'a>)> {
        self.state.commands.pop_front()
    }

    pub(crate) fn events(&mut self) -> impl Iterator<Item = Event> {
        self.state.journal.drain()
    }

    /// Takes in news of a peer.
    pub(crate) fn handle(&mut self, now: u64, id: PeerId, input: Input) {
        self.state.journal.now = now;
        let only_measures = matches!(
            input,
            Input::Sent { .. }
                | Input::Crossing(_)
                | Input::Packet(_)
                | Input::InFlight(_)
                | Input::Busy(_)
                | Input::Memory(_)
                | Input::Probe(Up::Samples(_) | Up::View(_) | Up::Inputs { .. })
                | Input::Probe(Up::Gauges { .. } | Up::Drawn { .. } | Up::Throttled { .. })
                | Input::Probe(Up::Snapshot(_) | Up::Call(_) | Up::Pressed { .. })
                | Input::Probe(Up::Screen(_) | Up::Level(_) | Up::Glossary { .. })
        );
        if !only_measures {
            self.state.wake_us = now;
        }
        self.trace.iter_mut().for_each(|trace| trace.add(id, &input));
        if let Input::Probe(Up::Snapshot(snapshot)) = &input {
            snapshots::emit(&mut self.state, id, snapshot);
        }
        if let Some(input) = self.world.hear(&mut self.state, id, input) {
            inbound::handle(&mut self.state, &mut self.checks[id], id, input);
        }
    }

    /// Whether a peer's process has got through its start.
    pub(crate) fn has_been_ready(&self, id: PeerId) -> bool {
        self.state.peers[id].process.as_ref().is_some_and(|process| process.been_ready())
    }

    /// False while `progress` has found that a client and its server no longer hear each other.
    pub(crate) fn is_in_contact(&self, id: PeerId) -> bool {
        self.state.peers[id].process.as_ref().is_none_or(|process| !process.is_out_of_contact)
    }

    /// Ends the steps, and hurries the peers out.
    pub(crate) fn interrupt(&mut self, now: u64) {
        if self.interrupted_us.is_some() {
            return;
        }
        (self.state.journal.now, self.state.wake_us, self.interrupted_us) = (now, now, Some(now));
        let mut finding = self.cut_short("the run was interrupted");
        finding.verdict = Verdict::Unknown;
        self.state.halt(finding);
    }

    /// Does all that can be done at `now`.
    pub(crate) fn advance(&mut self, now: u64) {
        self.state.journal.now = now;
        self.state.wake_us = (now / TICK_US + 1) * TICK_US;
        self.state.resume(false);
        let is_a_tick = now / TICK_US > self.ticked_us / TICK_US;
        if is_a_tick {
            self.tick(now);
        }
        if self.phase == Phase::Playing {
            self.play();
        }
        if let Phase::LastLook { until_us } = self.phase {
            self.invariants.iter_mut().for_each(|invariant| invariant.poll(&mut self.state));
            let waiting = self.invariants.iter().any(Invariant::is_asking);
            if !waiting || self.state.halted.is_some() || self.state.reached(until_us) {
                self.end_steps();
            }
        }
        if let Phase::Settling(end) = self.phase
            && (is_a_tick || end.at_us == now || self.interrupted_us.is_some())
        {
            self.settle(end);
        }
        if self.phase == Phase::Closing {
            self.close();
        }
    }

    fn tick(&mut self, now: u64) {
        // Time in which the runner itself was held up is not counted against the peers.
        let elapsed_us = (now - self.ticked_us).min(2 * TICK_US);
        for (id, checks) in self.checks.iter_mut().enumerate() {
            if health::watch(&mut self.state, id, elapsed_us) {
                inbound::handle(&mut self.state, checks, id, Input::Exited(Exit::Lost));
            }
        }
        self.ticked_us = now;
        if let Some(trace) = &mut self.trace {
            self.world.add_messages(&mut self.state, trace.tick(now));
        }
        self.state.metrics.settle(&mut self.state.journal);
        if self.phase == Phase::Playing {
            self.checks.iter_mut().for_each(|checks| checks.watch(&mut self.state));
            self.world.watch(&mut self.state);
            self.look();
        }
    }

    fn look(&mut self) {
        for invariant in &mut self.invariants {
            invariant.poll(&mut self.state);
            invariant.ask(&mut self.state);
        }
    }

    fn play(&mut self) {
        self.invariants.iter_mut().for_each(|invariant| invariant.poll(&mut self.state));
        if self.state.halted.is_some() {
            return self.end_steps();
        }
        let timeout_us = micros(self.state.run.scenario.timeout);
        let finding = match self.steps.poll(&mut self.state) {
            Err(finding) => *finding,
            Ok(Status::Waiting) if self.state.reached(timeout_us) => {
                self.cut_short(&format!("the scenario's timeout of {} ran out", spoken(timeout_us)))
            }
            Ok(Status::Waiting) => return,
            Ok(Status::Done) => {
                self.invariants.iter_mut().for_each(|it| it.ask_anew(&mut self.state));
                self.phase = Phase::LastLook { until_us: self.state.now() + LAST_LOOK_US };
                return;
            }
        };
        self.state.halt(finding);
        self.end_steps();
    }

    /// A finding that names the step that was under way.
    fn cut_short(&self, what: &str) -> Finding {
        let step = self.state.journal.current_step();
        let during = step.map(|step| format!(" during `{}`", step.text)).unwrap_or_default();
        let mut finding = Finding::new("step", self.state.now(), format!("{what}{during}"));
        finding.line = step.map(|step| step.line);
        finding
    }

    fn end_steps(&mut self) {
        self.state.journal.cut_off_open_steps();
        self.state.cancel_actions();
        self.state.metrics.cut_off(&mut self.state.journal);
        self.state.resume(true);
        if self.state.run.asks_for_offers {
            capabilities::ask_for_offers(&mut self.state);
        }
        let landed_us = views::landed_us(&self.state);
        self.phase = Phase::Settling(End { at_us: self.state.now(), landed_us });
    }

    /// Begins to close once nothing is left open, or nothing more can be waited for.
    fn settle(&mut self, end: End) {
        let state = &mut self.state;
        let waited_us = state.now() - end.at_us;
        let limit_us = match state.halted {
            _ if self.interrupted_us.is_some() => 0,
            None => SETTLE_US,
            Some(Verdict::Fail) => SETTLE_FAILED_US,
            Some(_) => 0,
        };
        let open =
            self.checks.iter_mut().map(|it| usize::from(!it.settle(state, end))).sum::<usize>();
        let open = open + usize::from(!self.world.settle(state, end));
        let awaits_offers = capabilities::awaits_offers(state) && self.interrupted_us.is_none();
        if (open > 0 && waited_us < limit_us) || (awaits_offers && waited_us < OFFERS_US) {
            return;
        }
        for (id, checks) in self.checks.iter_mut().enumerate() {
            checks.give_up(state, end);
            capabilities::take_offers(state, id, Vec::new());
        }
        self.world.conclude(state);
        self.phase = Phase::Closing;
    }

    /// Stops the clients, and then the server, so that it sees them leave.
    fn close(&mut self) {
        let state = &mut self.state;
        state.is_closing = true;
        let hurried = self.interrupted_us.is_some_and(|at_us| state.reached(at_us + HURRY_US));
        let clients_gone =
            state.peers.iter().all(|it| it.spec.role != Role::Client || it.process.is_none());
        for id in 0..state.peers.len() {
            match &state.peers[id].process {
                Some(process) if hurried || !process.been_ready() => state.kill(id),
                Some(_) if clients_gone || state.server != Some(id) => {
                    state.stop(id, &StopBy::Probe)
                }
                _ => {}
            }
        }
        if state.peers.iter().all(|peer| peer.process.is_none()) {
            self.phase = Phase::Over;
        }
    }

    /// Judges what is judged at the end. The last events are still to be taken afterwards.
    pub(crate) fn conclude(&mut self) -> Conclusion {
        let state = &mut self.state;
        for peer in &mut state.peers {
            peer.log.close(&mut state.journal, &peer.spec.name);
        }
        state.metrics.finish(&mut state.journal);
        if let Some(trace) = &mut self.trace {
            let messages = trace.finish(&mut state.journal);
            self.world.end_trace(state, messages);
        }
        self.invariants.iter().for_each(|invariant| invariant.conclude(state));
        let skipped = budgets::judge_all(state, self.steps.budgets());
        checks::conclude(state, &self.world);
        let (verdict, mut remarks) = state.journal.conclude(skipped);
        if self.interrupted_us.is_some() {
            remarks.insert(0, "interrupted: this run is partial".into());
        }
        let note = (!remarks.is_empty()).then(|| remarks.join("; "));
        Conclusion { at_us: state.now(), verdict, note }
    }
}
