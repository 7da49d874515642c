//! Progress: one live line on a terminal, and a few plain lines anywhere else.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use botnight_events::{Clock, Event, Verdict, What};
use indicatif::{ProgressBar, ProgressStyle};

use super::Terminal;
use crate::record::{Run, to_seconds};
use crate::view::EACH_TOLD_UP_TO;
use crate::{lock, words};

/// Plain progress says where it is after this long a silence.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// Up to this many runs, each one's end gets a line.
const EACH_END_TOLD_UP_TO: usize = 50;

/// The progress of all the runs.
#[derive(Debug)]
pub(crate) struct Progress {
    terminal: Terminal,
    live: Option<ProgressBar>,
    planned: usize,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    done: usize,
    failed: usize,
    /// Where each run that is going on has got to, by its place in the plan.
    running: BTreeMap<usize, String>,
    last_line: Instant,
}

impl Progress {
    pub(crate) fn new(terminal: Terminal, planned: usize) -> Self {
        let live = terminal.live.then(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}");
            let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
            bar.enable_steady_tick(Duration::from_millis(125));
            bar
        });
        let state =
            State { done: 0, failed: 0, running: BTreeMap::new(), last_line: Instant::now() };
        Self { terminal, live, planned, state: Mutex::new(state) }
    }

    pub(crate) fn of_run(&self, index: usize) -> RunProgress<'_> {
        let (title, steps) = Default::default();
        RunProgress { all: self, index, title, steps, every_us: u64::MAX, due_us: u64::MAX }
    }

    /// Clears the live line, and gives the terminal back.
    pub(crate) fn finish(self) -> Terminal {
        self.live.inspect(ProgressBar::finish_and_clear);
        self.terminal
    }

    fn update(&self, state: &mut State) {
        let is_due = state.last_line.elapsed() >= LONGEST_SILENCE;
        match &self.live {
            Some(bar) => bar.set_message(self.status(state)),
            None if is_due => self.say(&self.status(state), state),
            None => {}
        }
    }

    fn status(&self, state: &State) -> String {
        let count = (self.planned > 1).then(|| self.count(state));
        count
            .into_iter()
            .chain(state.running.values().next().cloned())
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn count(&self, state: &State) -> String {
        let done = format!("{} of {} runs done", state.done, self.planned);
        if state.failed == 0 { done } else { format!("{done}, {} failed", state.failed) }
    }

    fn say(&self, line: &str, state: &mut State) {
        state.last_line = Instant::now();
        match &self.live {
            Some(bar) => bar.println(line),
            None => self.terminal.show(&self.terminal.progress, &format!("{line}\n")),
        }
    }
}

/// The progress of one run.
#[derive(Debug)]
pub(crate) struct RunProgress<'a> {
    all: &'a Progress,
    index: usize,
    title: String,
    /// The steps that are going on, by id.
    steps: Vec<(u64, String)>,
    /// How much game time passes between updates. Most events cost one comparison with `due_us`.
    every_us: u64,
    due_us: u64,
}

impl RunProgress<'_> {
    pub(crate) fn add(&mut self, event: &Event) {
        match &event.what {
            What::RunStarted(info) => {
                self.title = words::clipped(&format!("{}, seed {}", info.scenario, info.seed), 80);
                (self.every_us, self.due_us) = match info.clock {
                    Clock::Real => (100_000, 0),
                    Clock::Virtual => (20_000_000, 20_000_000),
                };
                let all = self.all;
                if info.clock == Clock::Real && all.live.is_none() && all.planned <= EACH_TOLD_UP_TO
                {
                    all.say(&format!("{}: started", self.title), &mut lock(&all.state));
                }
            }
            What::StepStarted { id, text, .. } => self.steps.push((*id, text.clone())),
            What::StepEnded { id, .. } => self.steps.retain(|(known, _)| known != id),
            _ => {}
        }
        if event.at_us >= self.due_us {
            self.due_us = event.at_us.saturating_add(self.every_us);
            let mut status = format!("{}, at {:.1} s", self.title, to_seconds(event.at_us));
            status
                .extend(self.steps.last().map(|(_, it)| format!(", {}", words::clipped(it, 120))));
            let mut state = lock(&self.all.state);
            state.running.insert(self.index, status);
            self.all.update(&mut state);
        }
    }

    /// Of many runs, only the failures that are `kept` in detail get a line, and each tenth part.
    pub(crate) fn finish(self, run: &Run, kept: bool) {
        let all = self.all;
        let mut state = lock(&all.state);
        state.running.remove(&self.index);
        state.done += 1;
        state.failed += usize::from(run.verdict == Verdict::Fail);
        let is_few = all.planned <= EACH_END_TOLD_UP_TO;
        if is_few || kept && run.verdict > Verdict::Pass {
            let (title, took) = (words::line(&run.title()), words::seconds(run.wall_s));
            all.say(&format!("{title}: {} in {took}", run.verdict), &mut state);
        }
        let tenths = |done: usize| done * 10 / all.planned;
        if !is_few && all.live.is_none() && tenths(state.done) > tenths(state.done - 1) {
            all.say(&all.count(&state), &mut state);
        }
        all.update(&mut state);
    }
}
