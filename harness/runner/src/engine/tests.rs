//! What only the real clock has, frames and starvation, fed to the engine by hand.

use std::io;
use std::path::Path;

use botnight_events::{Clock, Metric, Tally, What};
use botnight_link::Direction;
use botnight_probe::{Action, Arg, Down, Frame, Samples, Updates, Wait, WaitKind};
use botnight_scenarios::{Scenario, Vocabulary};

use super::*;
use crate::{Game, Launch};

const HOST: PeerId = 0;
const ANA: PeerId = 1;

struct NoGame;

impl Vocabulary for NoGame {
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

impl Game for NoGame {
    fn command(&self, _: &Launch, _: &Path) -> io::Result<std::process::Command> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn is_error(&self, _: &str) -> bool {
        false
    }
}

/// Plays `steps`, with peers that report `last_words` as they stop.
fn play(steps: &str, budget: &str, last_words: Vec<(PeerId, Input)>) -> (Verdict, Vec<Event>) {
    let peers = "peers.host.role = 'host'\npeers.ana.role = 'client'";
    let text = format!("{peers}\nsteps = [{steps}]\nbudgets = ['{budget}']");
    let scenario = Scenario::parse("test", &text, &NoGame).unwrap();
    let run = Run::new(&scenario, &NoGame, Clock::Real);
    let (mut engine, mut last_words) = (Engine::new(&run), last_words.into_iter());
    while !engine.is_over() {
        let now = engine.wake_us();
        engine.advance(now);
        while let Some((id, command)) = engine.next_command() {
            match command {
                Command::Start(_) => engine.handle(now, id, Input::Probe(Up::Ready)),
                Command::Probe(Down::Stop) => {
                    last_words.by_ref().for_each(|(id, input)| engine.handle(now, id, input));
                    engine.handle(now, id, Input::Exited(Exit::Code(0)));
                }
                _ => {}
            }
        }
    }
    (engine.conclude().verdict, engine.events().collect())
}

fn verdict(budget: &str, last_words: Vec<(PeerId, Input)>) -> Verdict {
    play("{ wait = '5s' }", budget, last_words).0
}

fn report(id: PeerId, fill: impl FnOnce(&mut Samples)) -> (PeerId, Input) {
    let mut samples = Samples::default();
    fill(&mut samples);
    (id, Input::Probe(Up::Samples(samples)))
}

/// Each frame is its start, wall time, own time and lateness, in milliseconds.
fn frames(id: PeerId, frames: &[[u64; 4]]) -> (PeerId, Input) {
    let frame = |times: &[u64; 4]| {
        let mut frame = Frame::default();
        let own_us;
        [frame.at_us, frame.wall_us, own_us, frame.late_us] = times.map(|ms| ms * MILLISECOND);
        frame.own_us = Some(own_us);
        frame
    };
    report(id, |samples| samples.frames = frames.iter().map(frame).collect())
}

/// `ana` hears of `host` every 30 ms, except from 1 s to 1.5 s, and waits for an answer meanwhile.
fn half_a_second_of_nothing() -> (PeerId, Input) {
    let mut updates = Updates::new("host");
    let times = (700..=1000).step_by(30).chain((1500..=1800).step_by(30));
    updates.at_us = times.map(|ms| ms * MILLISECOND).collect();
    updates.left_us = Some(1810 * MILLISECOND);
    let wait = Wait::new(WaitKind::Request, 1, SECOND, Some(1500 * MILLISECOND));
    report(ANA, |samples| (samples.updates, samples.waits) = (vec![updates], vec![wait]))
}

fn to_ana(entered_ms: u64, arrival_ms: Option<(u64, u64)>) -> (PeerId, Input) {
    let arrival =
        arrival_ms.map(|(due, at)| Arrival { due_us: due * MILLISECOND, at_us: at * MILLISECOND });
    let entered_us = entered_ms * MILLISECOND;
    (ANA, Input::Crossing(Crossing { direction: Direction::Down, bytes: 1, entered_us, arrival }))
}

#[test]
fn a_frame_budget_is_unknown_only_if_the_games_own_time_meets_it() {
    let judge = |budget, frame| verdict(budget, vec![frames(HOST, &[frame, [1400, 1, 1, 90]])]);
    assert_eq!(judge("host.frame_ms.max < 50", [1000, 300, 5, 0]), Verdict::Unknown);
    assert_eq!(judge("host.frame_ms.max < 50", [1000, 300, 60, 0]), Verdict::Fail);
    assert_eq!(judge("host.frame_own_ms.max < 50", [1000, 300, 5, 0]), Verdict::Pass);
    assert_eq!(judge("host.frame_interval_ms.max < 50", [1000, 300, 5, 0]), Verdict::Unknown);
    assert_eq!(judge("host.frame_interval_ms.max < 50", [1000, 5, 5, 0]), Verdict::Fail);
    assert_eq!(judge("host.frame_interval_ms.max < 350", [1000, 399, 399, 0]), Verdict::Fail);
}

#[test]
fn a_gap_or_a_wait_is_unknown_only_if_starvation_alone_made_it() {
    for budget in ["ana.update_gap_ms.max < 200", "ana.request_ms.max < 200"] {
        let judge = |mut causes: Vec<_>| {
            causes.push(half_a_second_of_nothing());
            verdict(budget, causes)
        };
        let starved_ana = || frames(ANA, &[[1490, 1, 1, 480]]);
        assert_eq!(judge(vec![]), Verdict::Fail);
        assert_eq!(judge(vec![starved_ana()]), Verdict::Unknown);
        assert_eq!(judge(vec![frames(HOST, &[[1010, 480, 20, 0]])]), Verdict::Unknown);
        assert_eq!(judge(vec![to_ana(1030, Some((1030, 1500)))]), Verdict::Unknown);
        assert_eq!(judge(vec![frames(HOST, &[[1010, 480, 300, 0]])]), Verdict::Fail);
        assert_eq!(judge(vec![starved_ana(), frames(HOST, &[[1010, 480, 480, 0]])]), Verdict::Fail);
        let cut = [to_ana(1030, None), to_ana(1500, Some((1500, 1500))), starved_ana()];
        assert_eq!(judge(cut.into()), Verdict::Fail);
    }
}

#[test]
fn a_gaps_causes_add_up_or_it_is_unexplained() {
    let cause = |of_host: &[[u64; 4]]| {
        let last_words = vec![frames(HOST, of_host), half_a_second_of_nothing()];
        let (_, events) = play("{ wait = '5s' }", "ana.update_gap_ms.max < 900", last_words);
        let gap = events.into_iter().find_map(|event| match event.what {
            What::WorstGap(gap) => Some(gap),
            _ => None,
        });
        gap.map(|gap| format!("{:?}: {}", gap.cause, gap.detail)).unwrap()
    };
    let slow = Vec::from_iter((1010..1490).step_by(40).map(|at| [at, 40, 40, 0]));
    let starved = Vec::from_iter((1020..1500).step_by(160).map(|at| [at, 160, 40, 0]));
    for (frames, said) in [
        (&[[1490, 1, 1, 480]][..], "Starved: host waited 480 ms for a CPU at 1 s"),
        (
            &[[1010, 480, 150, 0]],
            "ServerFrame: host's frame at 1 s took 150 ms; host waited 330 ms for a CPU at 1.2 s",
        ),
        (
            &[[1010, 300, 300, 0]],
            "ServerFrame: host's frame at 1 s took 300 ms; 170 ms is unexplained",
        ),
        (
            &[[1010, 240, 240, 0], [1250, 230, 230, 0]],
            "ServerFrame: host's frame at 1 s took 240 ms, and 1 more like it took 230 ms",
        ),
        (
            &starved,
            "Starved: host waited 120 ms for a CPU at 1.1 s, and 2 more like it took 240 ms; \
             host's frame at 1 s took 40 ms; 70 ms is unexplained",
        ),
        (
            &slow,
            "Unexplained: host's frame at 1 s took 40 ms; 430 ms is unexplained; the median gap is 30 ms",
        ),
        (&[], "Unexplained: 470 ms is unexplained; the median gap is 30 ms"),
    ] {
        assert_eq!(cause(frames), said);
    }
}

#[test]
fn a_frame_time_that_the_peer_cannot_tell_is_bounded_and_never_made_up() {
    let judge = |budget, cpu_ms: Option<u64>| {
        let mut frame = Frame::default();
        (frame.at_us, frame.wall_us) = (SECOND, 80 * MILLISECOND);
        frame.cpu_us = cpu_ms.map(|ms| ms * MILLISECOND);
        let last_words = vec![report(HOST, |samples| samples.frames = vec![frame])];
        let (verdict, events) = play("{ wait = '5s' }", budget, last_words);
        let mut tally = Tally::default();
        events.iter().for_each(|event| tally.add(event));
        assert_eq!(tally.run().stats("host", Metric::FrameOwnMs), None);
        assert_eq!(tally.run().stats("host", Metric::FrameCpuMs).is_some(), cpu_ms.is_some());
        verdict
    };
    assert_eq!(judge("host.frame_own_ms.max < 90", None), Verdict::Pass);
    assert_eq!(judge("host.frame_own_ms.max < 50", Some(10)), Verdict::Unknown);
    assert_eq!(judge("host.frame_own_ms.max < 50", Some(60)), Verdict::Fail);
    assert_eq!(judge("host.frame_cpu_ms.max < 50", Some(10)), Verdict::Pass);
    assert_eq!(judge("host.frame_cpu_ms.max < 50", None), Verdict::Unknown);
    assert_eq!(judge("host.frame_ms.max < 50", None), Verdict::Fail);
}

#[test]
fn frames_in_a_pause_or_in_the_shutdown_are_not_the_games() {
    let steps = "{ wait = '1s' }, { pause = 'host', for = '1s' }, { wait = '1s' }";
    let all = [[980, 2, 2, 0], [999, 1003, 1003, 0], [2010, 3, 3, 0], [3000, 400, 400, 0]];
    let (verdict, events) = play(steps, "host.frame_ms.max < 50", vec![frames(HOST, &all)]);
    let mut tally = Tally::default();
    events.iter().for_each(|event| tally.add(event));
    let figures = |metric| tally.run().stats("host", metric).map(|it| (it.count, it.max));
    assert_eq!(verdict, Verdict::Pass);
    assert_eq!(figures(Metric::FrameMs), Some((2, 3.0)));
    assert_eq!(figures(Metric::FrameIntervalMs), Some((1, 19.0)));
}

#[test]
fn a_run_that_the_runner_falls_behind_is_unknown_and_one_stale_batch_is_not() {
    // From 20 s on, the host's batches are each read this many milliseconds after their last frame.
    let judge = |ages_ms: &[u64]| {
        let text = "peers.host.role = 'host'\nsteps = [{ wait = '30s' }]\nchecks.health = false";
        let scenario = Scenario::parse("test", text, &NoGame).unwrap();
        let run = Run::new(&scenario, &NoGame, Clock::Real);
        let mut engine = Engine::new(&run);
        engine.advance(0);
        engine.handle(0, HOST, Input::Probe(Up::Ready));
        for (read_ms, age_ms) in (20_000..).step_by(200).zip(ages_ms) {
            let (id, batch) = frames(HOST, &[[read_ms - age_ms, 0, 0, 0]]);
            engine.handle(read_ms * MILLISECOND, id, batch);
        }
        engine.state.halted
    };
    assert_eq!(judge(&[5, 9000, 9000]), Some(Verdict::Unknown));
    assert_eq!(judge(&[5, 9000, 5]), None);
    assert_eq!(judge(&[9000, 9000, 9000]), None, "its clock is off, and nothing is late");
}

#[test]
fn a_budget_deep_in_the_steps_is_excused_by_starvation_too() {
    let measure =
        "{ measure = 'm', steps = [{ wait = '5s' }], budgets = ['ana.update_gap_ms.max < 200'] }";
    let steps = format!("{{ together = [{{ repeat = 1, steps = [{measure}] }}] }}");
    let last_words = vec![frames(ANA, &[[1490, 1, 1, 480]]), half_a_second_of_nothing()];
    let (_, events) = play(&steps, "ana.request_ms.max < 900", last_words);
    let is_excused = |event: &Event| matches!(&event.what, What::Finding(it) if it.cause.ends_with("was starved"));
    assert!(events.iter().any(is_excused));
}
