//! Fuzzes any game that tells the probe what its clients can send.
//!
//! One client turns cheat once a scenario's steps are done, and makes calls with values at the edges.
//! Starting real processes takes seconds, so each run holds a round of calls. A round is an ordinary
//! scenario, which is what makes its failure a repro.

mod round;
mod survey;
mod values;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use botnight_events::{Finding, Verdict};
use botnight_probe::{Offer, Role};
use botnight_runner::Game;
use botnight_scenarios::Scenario;
use botnight_shrink::Draft;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use round::Round;
pub use survey::Survey;
use toml::{Table, Value};

/// How many calls one run holds at most.
pub const ROUND: u64 = 60;

/// How long a call gets to be sent, and the last one to do its harm.
const PACE: &str = "50ms";
const AFTERMATH: &str = "1s";
/// The shortest frame that is a stall, unless another is given.
const STALL_MS: f64 = 100.0;

/// Why a scenario cannot be fuzzed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FuzzError {
    /// It fails by itself.
    #[error("it fails before any fuzzing: {}", .0.message)]
    Fails(Box<Finding>),
    /// It, or a round, neither passes nor fails.
    #[error("it cannot be judged: {0}")]
    Unjudged(String),
    /// It has nothing to fuzz.
    #[error("{0}")]
    Unusable(String),
}

/// One thing that the cheat can send.
#[derive(Debug)]
#[non_exhaustive]
pub struct Target {
    /// As the game offered it.
    pub offer: Offer,
    /// How often it has been sent.
    pub sent: u64,
    /// How often it could not be.
    pub failed: u64,
    /// Why not, the last time.
    pub obstacle: Option<String>,
}

/// Calls that broke the game.
#[derive(Debug)]
#[non_exhaustive]
pub struct Catch {
    /// What they broke.
    pub finding: Finding,
    /// A scenario that makes them.
    pub draft: Draft,
}

/// A game under attack.
pub struct Fuzzer<'a> {
    game: &'a dyn Game,
    interrupt: &'a AtomicBool,
    opening: Draft,
    cheat: String,
    /// A stall of any other peer misses one of these.
    budgets: Vec<String>,
    targets: Vec<Target>,
    /// The targets that are yet to have their turn, so that each has one before any has two.
    turns: Vec<usize>,
    runner: TestRunner,
}

impl<'a> Fuzzer<'a> {
    /// Plays `scenario` to see what its clients offer. The first that offers anything will cheat.
    ///
    /// With no `stall`, that is a frame of 100 ms, or of twice the peer's worst without the cheat.
    pub fn new(
        scenario: &'a Scenario,
        seed: u64,
        stall: Option<Duration>,
        interrupt: &'a AtomicBool,
    ) -> Result<Self, FuzzError> {
        let unusable = |why: &str| FuzzError::Unusable(why.into());
        let game = scenario.game.as_ref().filter(|game| game.has_probe);
        let game =
            game.ok_or_else(|| unusable("only a game that speaks the probe can be fuzzed"))?;
        let Survey { mut offers, findings, worst_frames, .. } =
            Survey::take(scenario, game, interrupt);
        match findings.into_iter().rev().max_by_key(|finding| finding.verdict) {
            Some(it) if it.verdict == Verdict::Fail => return Err(FuzzError::Fails(it.into())),
            Some(it) => return Err(FuzzError::Unjudged(it.message)),
            None => {}
        }
        let mut clients = scenario.peers.iter().filter(|peer| peer.role == Role::Client);
        let armed = clients.find_map(|peer| {
            let offers = offers.remove(&peer.name)?.into_iter();
            let usable = offers.filter(|offer| offer.action.is_some() && offer.takes.is_some());
            let targets = usable.map(|offer| Target { offer, sent: 0, failed: 0, obstacle: None });
            Some((peer, Vec::from_iter(targets))).filter(|(_, targets)| !targets.is_empty())
        });
        let (cheat, targets) = armed.ok_or_else(|| {
            unusable("after its steps no client offers anything to fuzz, such as an `any_peer` RPC")
        })?;
        let honest = worst_frames.iter().filter(|(peer, _)| **peer != cheat.name);
        let budgets = honest.map(|(peer, worst_ms)| {
            let most_ms = stall.map_or(STALL_MS.max(2.0 * worst_ms), |it| it.as_secs_f64() * 1e3);
            format!("{peer}.frame_own_ms.max < {}", most_ms.ceil())
        });
        let opening =
            Draft::new(scenario, scenario.seed, None).map_err(|it| unusable(&it.to_string()))?;
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        Ok(Self {
            game,
            interrupt,
            opening: opening.with_a_cheat(cheat),
            cheat: cheat.name.clone(),
            budgets: budgets.collect(),
            targets,
            turns: Vec::new(),
            runner: TestRunner::new_with_rng(Config::default(), rng),
        })
    }

    /// The peer that makes the calls.
    pub fn cheat(&self) -> &str {
        &self.cheat
    }

    /// What it can send, and has.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Plays one round of up to `calls` calls. It ends early at one that cannot be made.
    pub fn round(&mut self, calls: u64) -> Result<Option<Catch>, FuzzError> {
        let (aims, calls): (Vec<_>, Vec<_>) = (0..calls.min(ROUND)).map(|_| self.call()).unzip();
        let round = self.play(&calls)?;
        let mut made = &aims[..round.calls_us.len().min(aims.len())];
        if let Some(obstacle) = round.obstacle.clone()
            && let Some(last) = made.split_off_last()
        {
            self.targets[*last].failed += 1;
            self.targets[*last].obstacle = Some(obstacle);
        }
        made.iter().for_each(|aim| self.targets[*aim].sent += 1);
        match (&round.failure, round.unjudged.clone()) {
            (Some(failure), _) => {
                self.narrow(&calls, round.calls_before(failure), failure).map(Some)
            }
            (None, Some(why)) if round.calls_us.is_empty() => Err(FuzzError::Unjudged(why)),
            (None, _) => Ok(None),
        }
    }

    /// Each run of the shrinker is slow, so it is first seen whether the last few calls are enough.
    fn narrow(&self, calls: &[Table], begun: usize, failure: &Finding) -> Result<Catch, FuzzError> {
        let is_alike = |it: &Finding| (&it.check, &it.cause) == (&failure.check, &failure.cause);
        for last in [2, 8, calls.len()] {
            let few = &calls[begun.saturating_sub(last)..begun.min(calls.len())];
            if let Some(finding) = self.play(few)?.failure.filter(is_alike) {
                return Ok(Catch { finding, draft: self.draft(few) });
            }
        }
        Ok(Catch { finding: failure.clone(), draft: self.draft(calls) })
    }

    fn play(&self, calls: &[Table]) -> Result<Round, FuzzError> {
        let scenario = self.draft(calls).scenario(self.game);
        let scenario =
            scenario.map_err(|it| FuzzError::Unusable(format!("an offer is unusable: {it}")))?;
        Ok(Round::play(&scenario, self.game, &self.cheat, self.interrupt))
    }

    fn draft(&self, calls: &[Table]) -> Draft {
        let wait = |time: &str| Table::from_iter([("wait".into(), time.into())]);
        let mut steps = Vec::from_iter(calls.iter().flat_map(|call| [call.clone(), wait(PACE)]));
        steps.pop();
        steps.push(wait(AFTERMATH));
        self.opening.clone().followed_by([Table::from_iter([
            ("measure".into(), round::MEASURE.into()),
            ("budgets".into(), self.budgets.clone().into()),
            ("steps".into(), steps.into()),
        ])])
    }

    /// The next call as a step, and which target it is aimed at.
    fn call(&mut self) -> (usize, Table) {
        if self.turns.is_empty() {
            let all = Just(Vec::from_iter(0..self.targets.len()));
            self.turns = draw(&mut self.runner, &all.prop_shuffle());
        }
        let aim = self.turns.pop().expect("there is a target");
        let Offer { action, args, takes, .. } = &self.targets[aim].offer;
        let mut step = Table::from_iter([("peer".into(), self.cheat.as_str().into())]);
        step.extend(action.iter().map(|action| ("do".into(), action.as_str().into())));
        step.extend(
            args.iter().filter_map(|(key, it)| Some((key.clone(), Value::try_from(it).ok()?))),
        );
        for (key, shape) in takes.iter().flatten() {
            step.insert(key.clone(), draw(&mut self.runner, &values::of(shape)));
        }
        (aim, step)
    }
}

fn draw<S: Strategy>(runner: &mut TestRunner, strategy: &S) -> S::Value {
    strategy.new_tree(runner).expect("no strategy here rejects a value").current()
}
