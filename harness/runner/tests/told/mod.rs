//! Playing a scenario, and asking questions of what the run told.

use std::sync::atomic::AtomicBool;

use botnight_events::{Clock, Event, Finding, Metric, Stats, Tally, Verdict, What};
use botnight_runner::{Game, Run};
use botnight_scenarios::Scenario;

/// A finished run.
pub(crate) struct Told {
    pub(crate) verdict: Verdict,
    pub(crate) events: Vec<Event>,
    pub(crate) tally: Tally,
}

/// Plays `text`. `watch` sees each event, and may raise the flag that interrupts the run.
pub(crate) fn play_watched(
    game: &dyn Game,
    clock: Clock,
    text: &str,
    mut watch: impl FnMut(&Event, &AtomicBool),
) -> Told {
    let scenario = Scenario::parse("test", text, game).unwrap_or_else(|error| panic!("{error}"));
    let (mut events, mut tally, interrupt) = (Vec::new(), Tally::default(), AtomicBool::new(false));
    let verdict = Run::new(&scenario, game, clock).play(&interrupt, &mut |event| {
        watch(event, &interrupt);
        tally.add(event);
        events.push(event.clone());
    });
    let told = Told { verdict, events, tally };
    told.assert_whole();
    told
}

impl Told {
    /// What holds of every run, however it went.
    fn assert_whole(&self) {
        assert!(self.events.is_sorted_by_key(|event| event.at_us));
        assert!(matches!(self.events[0].what, What::RunStarted(_)));
        let last = &self.events[self.events.len() - 1].what;
        assert!(matches!(last, What::RunEnded { verdict, .. } if *verdict == self.verdict));
        let mut open = [0; 3];
        for event in &self.events {
            match event.what {
                What::PeerStarted { .. } => open[0] += 1,
                What::PeerExited { .. } => open[0] -= 1,
                What::StepStarted { .. } => open[1] += 1,
                What::StepEnded { .. } => open[1] -= 1,
                What::MeasureStarted { .. } => open[2] += 1,
                What::MeasureEnded { .. } => open[2] -= 1,
                _ => {}
            }
        }
        assert_eq!(open, [0; 3], "peers, steps and measures that never ended");
    }

    pub(crate) fn pick<'a, T>(&'a self, pick: impl Fn(&'a What) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(|event| pick(&event.what)).collect()
    }

    pub(crate) fn findings(&self) -> Vec<&Finding> {
        self.pick(|what| if let What::Finding(finding) = what { Some(finding) } else { None })
    }

    pub(crate) fn log(&self) -> Vec<&str> {
        self.pick(|what| if let What::Log { line, .. } = what { Some(&line[..]) } else { None })
    }

    pub(crate) fn stats(&self, peer: &str, metric: Metric) -> Stats {
        self.tally.run().stats(peer, metric).unwrap_or_default()
    }

    #[track_caller]
    pub(crate) fn passes(self) -> Self {
        assert_eq!(self.verdict, Verdict::Pass, "{:#?}", self.findings());
        self
    }

    /// Asserts that one finding, of `check`, gave the run its `verdict`, and gives that finding.
    #[track_caller]
    pub(crate) fn only(&self, verdict: Verdict, check: &str, words: &str) -> &Finding {
        let findings = self.findings();
        let [finding] = findings[..] else { panic!("{findings:#?}") };
        assert!(finding.message.contains(words), "{finding:#?}");
        assert_eq!((self.verdict, finding.verdict, &finding.check[..]), (verdict, verdict, check));
        finding
    }
}
