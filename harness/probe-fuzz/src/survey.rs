//! Playing a scenario once, to learn what its game offers afterwards.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use botnight_events::{Clock, Finding, Metric, Verdict, What};
use botnight_probe::{Action, Offer};
use botnight_runner::{Game, Run};
use botnight_scenarios::Scenario;

/// What one run showed of a game.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// What its peers can do.
    pub actions: Vec<Action>,
    /// By peer, for those that were running when the steps ended.
    pub offers: BTreeMap<String, Vec<Offer>>,
    /// All that failed or could not be judged.
    pub findings: Vec<Finding>,
    /// The longest `frame_own_ms` of each peer that times its frames.
    pub(crate) worst_frames: BTreeMap<String, f64>,
}

impl Survey {
    /// Plays `scenario` on the real clock. `game` is for one that names none.
    pub fn take(scenario: &Scenario, game: &dyn Game, interrupt: &AtomicBool) -> Self {
        let (mut run, mut survey) = (Run::new(scenario, game, Clock::Real), Self::default());
        run.asks_for_offers = true;
        run.play(interrupt, &mut |event| match &event.what {
            What::Offers { peer, actions, offers } => {
                if actions.len() > survey.actions.len() {
                    survey.actions.clone_from(actions);
                }
                survey.offers.insert(peer.clone(), offers.clone());
            }
            What::Finding(it) if it.verdict > Verdict::Pass => survey.findings.push(it.clone()),
            What::Samples { peer, metric: Metric::FrameOwnMs, samples } => {
                let worst = survey.worst_frames.entry(peer.clone()).or_default();
                *worst = samples.iter().map(|sample| sample.value).fold(*worst, f64::max);
            }
            _ => {}
        });
        survey
    }
}
