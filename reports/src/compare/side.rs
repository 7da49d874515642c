//! One side of a comparison: its runs, boiled down to the figures that are compared.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use botnight_events::{Clock, Event, Metric, Verdict, What};
use botnight_recording::{Bulk, Recording};
use indexmap::IndexMap;

use super::estimate::Reading;
use super::rules::{FIGURES, Figure, MAX_1S};
use crate::collector::Collector;
use crate::evidence::Totals;
use crate::record::{Metrics, Run, to_seconds};
use crate::stored::Stored;
use crate::{Error, words};

/// How many of a scenario's runs are kept whole, for the plots.
const PLOTTED: usize = 9;

/// What two sides should share for their figures to be comparable.
pub(super) const SETTINGS: [&str; 5] =
    ["machine", "build profile", "scenario text", "set of links", "planted defect"];
pub(super) const TEXT: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Side {
    /// As the user named it.
    pub name: String,
    /// Why it is not all that was planned, such as `was cut at 4.0 s`.
    pub partial: Option<String>,
    pub scenarios: IndexMap<(String, Clock), Played>,
    pub evidence: Totals,
}

/// The runs of one scenario on one clock.
#[derive(Debug, Default)]
pub(super) struct Played {
    /// Each run's seed and verdict.
    pub runs: Vec<(u64, Verdict)>,
    /// The checks that failed in any run.
    pub failed_checks: BTreeSet<String>,
    pub evidence: Totals,
    pub figures: IndexMap<Key, Readings>,
    /// The values that the runs had of each of [`SETTINGS`].
    pub settings: [BTreeSet<String>; SETTINGS.len()],
    pub plotted: Vec<Run>,
}

/// One figure's value in each run.
#[derive(Debug, Default)]
pub(super) struct Readings {
    pub measured: Vec<Reading>,
    /// As they would have been with CPUs to spare, where that is known.
    pub unstarved: Vec<Reading>,
}

/// What a figure is matched by, within a scenario.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// The measure's label, or none for the whole run.
    pub measure: Option<String>,
    pub peer: String,
    /// Its place in [`FIGURES`].
    pub figure: usize,
}

impl Side {
    /// `path` is an out folder, a `report.json` or a recording.
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let name = words::harmless(&path.to_string_lossy());
        let mut side = Self { name, ..Self::default() };
        if is_recording(path) {
            let refused = |it: botnight_recording::Error| {
                Error::unreadable(path, format!("it {}", it.problem))
            };
            let recording = Recording::open(path).map_err(refused)?;
            let end = words::seconds(to_seconds(recording.end_us()));
            side.partial = recording.is_cut().then(|| format!("was cut at {end}"));
            side.add(collect(&recording).map_err(refused)?);
        } else {
            let report = Stored::open(path)?;
            side.partial = report.head.partial.then(|| "is partial".into());
            report.each_run(|run| side.add(run))?;
        }
        Ok(side)
    }

    fn add(&mut self, run: Run) {
        if run.verdict != Verdict::Skipped {
            self.evidence.add_run(run.evidence());
            let is_whole = self.partial.is_none() || run.verdict != Verdict::Unknown;
            let played = self.scenarios.entry((run.scenario.clone(), run.clock)).or_default();
            played.add_outcome(&run);
            // The figures of half a run are not those of a whole one, for better or for worse.
            if is_whole {
                played.add_figures(run);
            }
        }
    }
}

fn is_recording(path: &Path) -> bool {
    let mut start = [0; 5];
    let mut read = || File::open(path).and_then(|mut file| file.read_exact(&mut start));
    path.extension().is_some_and(|it| it == "mcap")
        || path.is_file() && read().is_ok() && start == *b"\x89MCAP"
}

/// The record that the run's own report had.
fn collect(recording: &Recording) -> Result<Run, botnight_recording::Error> {
    let info = &recording.header().run;
    let mut collector = Collector::new(&info.scenario, info.seed);
    // A recording that was cut early has this in its header alone.
    collector.add(&Event { at_us: 0, what: What::RunStarted(info.clone()) });
    for event in recording.events().without(&[Bulk::Inputs, Bulk::Truth, Bulk::Views]) {
        collector.add(&event?);
    }
    let (mut run, series) = collector.finish();
    run.detail.series = series();
    Ok(run)
}

impl Played {
    pub(super) fn seeds(&self) -> BTreeSet<u64> {
        self.runs.iter().map(|(seed, _)| *seed).collect()
    }

    /// How many runs ended so.
    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.runs.iter().filter(|(_, it)| *it == verdict).count()
    }

    fn add_outcome(&mut self, run: &Run) {
        self.runs.push((run.seed, run.verdict));
        self.evidence.add_run(run.evidence());
        let failures = run.findings.iter().filter(|finding| finding.verdict == Verdict::Fail);
        self.failed_checks.extend(failures.map(|finding| finding.check.clone()));
    }

    fn add_figures(&mut self, run: Run) {
        let links: BTreeSet<_> = run.links.iter().map(|link| link.spec.as_str()).collect();
        let links = Vec::from_iter(links).join(" ");
        let defect = run.defect.as_deref().unwrap_or("none");
        let settings = [&run.machine, &run.profile, &run.scenario_hash, &links, defect];
        for (known, value) in self.settings.iter_mut().zip::<[&str; 5]>(settings) {
            known.insert(value.into());
        }
        let whole = run.peers.iter().map(|(name, it)| {
            let (measured, unstarved) = (&it.metrics, &it.unstarved);
            PeerFigures { name, measured, unstarved, frame_max_1s_ms: it.frame_max_1s_ms }
        });
        self.read(run.seed, None, &Vec::from_iter(whole));
        for (label, measure) in run.measure_labels().into_iter().zip(&run.measures) {
            let peers = measure.peers.iter().map(|(name, it)| {
                let (measured, unstarved) = (&it.metrics, &it.unstarved);
                PeerFigures { name, measured, unstarved, frame_max_1s_ms: it.frame_max_1s_ms }
            });
            self.read(run.seed, Some(&label), &Vec::from_iter(peers));
        }
        if !run.detail.series.is_empty() && self.plotted.len() < PLOTTED {
            self.plotted.push(run);
        }
    }

    fn read(&mut self, seed: u64, measure: Option<&str>, peers: &[PeerFigures]) {
        // What one peer receives, another has sent.
        let slowdown = peers.iter().filter_map(PeerFigures::slowdown).fold(1.0, f64::max);
        for peer in peers {
            for (at, figure) in FIGURES.iter().enumerate() {
                let Some(value) = peer.value(peer.measured, figure) else { continue };
                let unstarved = match figure.metric {
                    Metric::BytesInPerS | Metric::BytesOutPerS => value * slowdown,
                    // With no count of the waits for a CPU, only the time on one is sure.
                    Metric::FrameMs => {
                        let on_cpu = Figure { metric: Metric::FrameCpuMs, ..*figure };
                        peer.value(peer.measured, &on_cpu).unwrap_or(value)
                    }
                    _ => peer.value(peer.unstarved, figure).unwrap_or(value),
                };
                let key =
                    Key { measure: measure.map(Into::into), peer: peer.name.into(), figure: at };
                let readings = self.figures.entry(key).or_default();
                readings.measured.push((seed, value));
                readings.unstarved.push((seed, unstarved));
            }
        }
    }
}

/// One peer's statistics, over a run or a measure.
struct PeerFigures<'a> {
    name: &'a str,
    measured: &'a Metrics,
    unstarved: &'a Metrics,
    frame_max_1s_ms: Option<f64>,
}

impl PeerFigures<'_> {
    fn value(&self, metrics: &Metrics, figure: &Figure) -> Option<f64> {
        let stats = metrics.get(&figure.metric).filter(|stats| stats.count > 0)?;
        let value = match (figure.metric, figure.stat) {
            (Metric::FrameOwnMs, MAX_1S) => self.frame_max_1s_ms,
            (Metric::FrameMs, _) if metrics.contains_key(&Metric::FrameOwnMs) => None,
            (_, stat) => stats.get(stat),
        };
        value.filter(|value| (0.0..1e18).contains(value))
    }

    /// How many times as many frames it would have run with CPUs to spare. A game that paces its
    /// frames runs no more than at its usual interval.
    fn slowdown(&self) -> Option<f64> {
        let [measured, unstarved] =
            [self.measured, self.unstarved].map(|it| it.get(&Metric::FrameIntervalMs));
        Some(measured?.mean / unstarved?.mean.max(measured?.p50)).filter(|it| it.is_finite())
    }
}
