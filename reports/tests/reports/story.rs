//! Made-up runs, told as the runner would tell them.

use botnight_events::{
    Bytes, Cause, Clock, Event, Finding, Judged, Limit, LinkUse, Metric, PeerInfo, Role, RunInfo,
    Sample, Span, Tally, Verdict, What, WorstFrame, WorstGap,
};

const FRAME_US: u64 = 16_667;
const TRIPS: [(&str, u64, u64); 7] = [
    ("marsh", 6_100, 52),
    ("desert", 7_900, 140),
    ("saltcoast", 9_400, 310),
    ("frostpeak", 8_200, 905),
    ("highlands", 11_000, 640),
    ("crypt", 1_300, 21),
    ("forge", 900, 18),
];

pub(crate) struct Story {
    pub(crate) info: RunInfo,
    events: Vec<Event>,
    tally: Tally,
    now_us: u64,
    verdict: Verdict,
}

impl Story {
    /// The first peer hosts.
    pub(crate) fn new(scenario: &str, seed: u64, clock: Clock, peers: &[&str]) -> Self {
        let mut info = RunInfo::default();
        (info.scenario, info.seed, info.clock) = (scenario.into(), seed, clock);
        info.rerun = format!("botnight run {scenario} --clock {clock} --seed {seed}");
        let role = |at| if at == 0 { Role::Host } else { Role::Client };
        info.peers = peers.iter().enumerate().map(|(at, it)| PeerInfo::new(it, role(at))).collect();
        let (events, tally) = Default::default();
        let mut story = Self { info, events, tally, now_us: 0, verdict: Verdict::Pass };
        for (pid, peer) in (4242..).zip(peers) {
            let pid = (clock == Clock::Real).then_some(pid);
            story.tell(What::PeerStarted { peer: peer.to_string(), pid });
        }
        story
    }

    /// A mover makes seven trips, and with `freeze` each holds up the host.
    pub(crate) fn portal_lag(seed: u64, clock: Clock, freeze: bool) -> Self {
        let mut story = Self::new("portal-lag", seed, clock, &["host", "watcher", "mover"]);
        story.info.description = "A mover opens seven maps. Nobody else may notice.".into();
        story.info.defect = freeze.then(|| "build-at-once".into());
        story.play(800, 0);
        for (id, (map, walk_ms, build_ms)) in (0..).zip(TRIPS) {
            story.measure(map, |story| {
                let text = format!("mover: travel to=\"{map}\"");
                story.tell(What::StepStarted { id, text, line: 10 + id as u32 });
                story.play(walk_ms, 0);
                let from_us = story.now_us;
                story.play(build_ms + 200, if freeze { build_ms } else { 4 });
                let wait = Sample::lasting(from_us, story.now_us);
                story.samples("mover", Metric::TravelWaitMs, vec![wait]);
                story.tell(What::StepEnded { id, passed: true, cut_off: false });
            });
        }
        story.breakdown("host");
        story.link("watcher", "none", "none");
        story.link("mover", "4g", "delay=40ms,jitter=10ms,loss=2%");
        story.worst_gap(
            "watcher",
            "host",
            if freeze { Cause::ServerFrame } else { Cause::SendRate },
        );
        story.budget("host", Metric::FrameOwnMs, 50.0);
        story.budget("watcher", Metric::UpdateGapMs, 200.0);
        story
    }

    pub(crate) fn tell(&mut self, what: What) {
        let event = Event { at_us: self.now_us, what };
        self.tally.add(&event);
        self.events.push(event);
    }

    pub(crate) fn measure(&mut self, name: &str, within: impl FnOnce(&mut Self)) {
        let index = self.tally.measures().len();
        self.tell(What::MeasureStarted { name: name.into() });
        within(self);
        self.tell(What::MeasureEnded { index });
    }

    /// Plays for `ms`, of which the host's first frame takes `stall_ms`.
    pub(crate) fn play(&mut self, ms: u64, stall_ms: u64) {
        let (from_us, stall_us) = (self.now_us, stall_ms * 1000);
        self.now_us += ms * 1000;
        let to_us = self.now_us;
        for (at, peer) in (0..).zip(self.info.peers.clone()) {
            let noise = |us: u64| (us + at).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
            if self.info.clock == Clock::Real {
                let (stall_us, base) = if at == 0 { (stall_us, 200) } else { (0, 30 + 9 * at) };
                let starts = (from_us + stall_us..to_us).step_by(FRAME_US as usize);
                let frames =
                    starts.map(|us| Sample::lasting(us, us + base + noise(us) * base / 1500));
                let stall = (stall_us > 0).then(|| Sample::lasting(from_us, from_us + stall_us));
                self.samples(
                    &peer.name,
                    Metric::FrameOwnMs,
                    stall.into_iter().chain(frames).collect(),
                );
            }
            let first =
                Sample::lasting(from_us, (from_us + stall_us + 50_000 + at * 900).min(to_us));
            let starts = (first.to_us..to_us.saturating_sub(54_000)).step_by(50_000);
            let gaps = starts.map(|us| Sample::lasting(us, us + 50_000 + noise(us) * 4));
            self.samples(
                &peer.name,
                Metric::UpdateGapMs,
                [first].into_iter().chain(gaps).collect(),
            );
        }
    }

    pub(crate) fn samples(&mut self, peer: &str, metric: Metric, samples: Vec<Sample>) {
        self.tell(What::Samples { peer: peer.into(), metric, samples });
    }

    /// The peer's worst frame, if it has frames, and its messages.
    fn breakdown(&mut self, peer: &str) {
        if let Some(Sample { from_us, to_us, .. }) =
            self.tally.run().worst(peer, Metric::FrameOwnMs)
        {
            let (mut frame, took_us) = (WorstFrame::default(), to_us - from_us);
            (frame.peer, frame.from_us) = (peer.into(), from_us);
            (frame.own_us, frame.wall_us) = (Some(took_us), took_us);
            frame.spans.push(Span::new("network", from_us, 90));
            frame.spans.push(Span::new("map build", from_us + 90, took_us - 90));
            self.tell(What::WorstFrame(frame));
        }
        let kinds = [("snapshot", 90_000, 0), ("move", 0, 30_000)].map(|(kind, sent, received)| {
            let mut bytes = Bytes::default();
            (bytes.sent, bytes.received) = (sent, received);
            (kind.into(), bytes)
        });
        self.tell(What::Traffic { peer: peer.into(), kinds: kinds.into() });
    }

    pub(crate) fn link(&mut self, peer: &str, spec: &str, asked: &str) {
        let mut link = LinkUse::default();
        (link.peer, link.spec) = (peer.into(), spec.into());
        for (flow, packets) in [(&mut link.up, 1400), (&mut link.down, 950)] {
            (flow.asked, flow.packets, flow.lost) = (asked.into(), packets, 23);
            let delay = &mut flow.delay_ms;
            (delay.count, delay.p50, delay.p99, delay.max) = (packets - 23, 40.2, 49.9, 50.3);
            let late = &mut flow.lateness_ms;
            if self.info.clock == Clock::Real {
                (late.count, late.p99, late.max) = (packets - 23, 0.12, 0.8);
            }
        }
        self.tell(What::LinkUsed(link.into()));
    }

    pub(crate) fn worst_gap(&mut self, peer: &str, of: &str, cause: Cause) {
        let worst = self.tally.run().worst(peer, Metric::UpdateGapMs).unwrap();
        let mut gap = WorstGap::new(peer, of, worst.from_us, worst.to_us, cause);
        if cause == Cause::ServerFrame {
            gap.detail = format!("{of}'s frame at 32.9 s took 905 ms");
        }
        self.tell(What::WorstGap(gap));
    }

    /// Judges `PEER.METRIC.max < CEILING`.
    pub(crate) fn budget(&mut self, peer: &str, metric: Metric, ceiling: f64) {
        let figure = format!("{peer}.{metric}.max");
        let mut judged = Judged::new(&format!("{figure} < {ceiling}"), None, Verdict::Skipped);
        judged.limits.push(Limit { peer: peer.into(), metric, stat: "max".into(), value: ceiling });
        if let Some(worst) = self.tally.run().worst(peer, metric) {
            judged.read.push((figure, worst.value));
            judged.verdict = if worst.value < ceiling { Verdict::Pass } else { Verdict::Fail };
            if judged.verdict == Verdict::Fail {
                let message = format!("{}, but it was {}", judged.expression, worst.value);
                let mut finding = Finding::new("budget", worst.from_us, message);
                (finding.peer, finding.cause) = (Some(peer.into()), judged.expression.clone());
                self.find(finding);
            }
        }
        self.tell(What::Budget(judged));
    }

    pub(crate) fn crash(&mut self, peer: &str, last_words: &str) {
        self.tell(What::Log { peer: peer.into(), line: last_words.into(), error: true });
        self.tell(What::PeerExited { peer: peer.into(), how: "exit code 101".into() });
        let mut finding =
            Finding::new("health", self.now_us, format!("{peer} crashed: {last_words}"));
        (finding.peer, finding.cause) = (Some(peer.into()), format!("{peer} crashed"));
        finding.log_tail = vec!["entered the marsh".into(), last_words.into()];
        self.find(finding);
    }

    pub(crate) fn find(&mut self, finding: Finding) {
        self.verdict = self.verdict.max(finding.verdict);
        self.tell(What::Finding(finding));
    }

    pub(crate) fn end(mut self) -> Vec<Event> {
        let is_real = self.info.clock == Clock::Real;
        let wall_us = if is_real { self.now_us + 700_000 } else { 20_000 };
        let digest = (!is_real).then(|| "5f0e3a9c41d7b268".into());
        self.tell(What::RunEnded { verdict: self.verdict, note: None, wall_us, digest });
        self.events.insert(0, Event { at_us: 0, what: What::RunStarted(self.info) });
        self.events
    }
}
