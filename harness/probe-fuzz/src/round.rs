//! One run of a scenario with some calls after its steps.

use std::sync::atomic::AtomicBool;

use botnight_events::{Clock, Finding, Verdict, What};
use botnight_runner::{Game, Run};
use botnight_scenarios::Scenario;

/// The label of the measure that holds the calls.
pub(crate) const MEASURE: &str = "fuzz";

/// How a round went.
#[derive(Default)]
pub(crate) struct Round {
    /// When each call began.
    pub(crate) calls_us: Vec<u64>,
    /// Why the last of them could not be made, if it could not.
    pub(crate) obstacle: Option<String>,
    /// The first thing that the calls broke.
    pub(crate) failure: Option<Finding>,
    /// Why it says nothing of the game.
    pub(crate) unjudged: Option<String>,
}

impl Round {
    /// `cheat` is the peer that makes the calls.
    pub(crate) fn play(
        scenario: &Scenario,
        game: &dyn Game,
        cheat: &str,
        stop: &AtomicBool,
    ) -> Self {
        let (mut round, mut is_fuzzing) = (Self::default(), false);
        let prefix = format!("{cheat}: ");
        Run::new(scenario, game, Clock::Real).play(stop, &mut |event| match &event.what {
            What::MeasureStarted { name } => is_fuzzing = name == MEASURE,
            What::StepStarted { text, .. } if is_fuzzing && text.starts_with(&prefix) => {
                round.calls_us.push(event.at_us);
            }
            What::Finding(it) if it.verdict <= Verdict::Pass => {}
            What::Finding(it) if is_fuzzing && it.check == "step" => {
                round.obstacle.get_or_insert_with(|| it.message.clone());
            }
            What::Finding(it) if it.verdict == Verdict::Fail => {
                round.failure.get_or_insert_with(|| it.clone());
            }
            What::Finding(it) => _ = round.unjudged.get_or_insert_with(|| it.message.clone()),
            _ => {}
        });
        round
    }

    /// How many calls had begun when its failure did.
    pub(crate) fn calls_before(&self, failure: &Finding) -> usize {
        self.calls_us.partition_point(|at_us| *at_us <= failure.when_us)
    }
}
