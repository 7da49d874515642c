//! A made-up run: walkers on a server that restarts, and a player who sees them late.

use std::collections::VecDeque;

use botnight_events::{Event, Metric, Sample, What};
use botnight_probe::{Change, Opaque, View};
use serde_json::json;

const TICK_US: u64 = 250_000;
/// The tick of the run at which the server's second life begins.
const RESTART: u64 = 120;

pub(crate) fn event((at_us, what): (u64, What)) -> Event {
    Event { at_us, what }
}

pub(crate) fn story(seconds: u64) -> Vec<Event> {
    let (mut events, mut on_the_way) = (Vec::new(), VecDeque::new());
    for count in 0..seconds * 1_000_000 / TICK_US {
        let at_us = count * TICK_US;
        let mut tell = |what| events.push(event((at_us, what)));
        let (peer, inputs) = (String::from("server"), Opaque(count.to_le_bytes().into()));
        let view = truth(at_us, count.checked_sub(RESTART).unwrap_or(count));
        on_the_way.push_back(view.clone());
        tell(What::Inputs { peer: peer.clone(), given_us: at_us, inputs });
        tell(What::Truth { peer: peer.clone(), view });
        if on_the_way.len() > 2 {
            let mut view = on_the_way.pop_front().unwrap();
            (view.at_us, view.own) = (at_us, Some(1));
            tell(What::View { peer: "ana".into(), view });
        }
        if count % 8 == 7 {
            let gap = |ticks_ago: u64| at_us - ticks_ago * TICK_US;
            let samples = [3, 3, 2, 0].map(|ago| Sample::lasting(gap(ago + 1), gap(ago))).into();
            tell(What::Samples { peer: "ana".into(), metric: Metric::UpdateGapMs, samples });
            frames(at_us).into_iter().for_each(&mut tell);
            tell(What::Log { peer, line: format!("tick {count}"), error: false });
        }
    }
    events
}

/// The metrics of a few frames, which share their times.
fn frames(at_us: u64) -> [What; 4] {
    let starts = [70_000, 53_310, 36_702, 19_980].map(|ago| at_us - ago);
    let each = |metric, sample: &dyn Fn(u64, u64) -> Sample| {
        let samples = starts.windows(2).map(|pair| sample(pair[0], pair[1])).collect();
        What::Samples { peer: "server".into(), metric, samples }
    };
    let frame = |start: u64| Sample::lasting(start, start + start % 700);
    [
        each(Metric::FrameMs, &|_, start| frame(start)),
        each(Metric::FrameCpuMs, &|_, start| Sample { value: 0.125, ..frame(start) }),
        each(Metric::FrameIntervalMs, &Sample::lasting),
        each(Metric::HarnessMs, &|_, start| Sample::lasting(start - 90, start)),
    ]
}

fn truth(at_us: u64, tick: u64) -> View {
    let mut view = View::default();
    (view.at_us, view.tick, view.reset) = (at_us, Some(tick), tick == 0);
    let mut set =
        |id, field: &'static str, value| view.changes.push(Change(id, field.into(), value));
    let metres = |centimetres: u64| json!((centimetres as f64 - 500.0) / 100.0);
    set(1, "x", metres(tick * 25 / 3));
    set(1, "z", metres(tick * 7 / 2));
    set(2, "y", metres(tick * tick % 977));
    set(2, "facing", json!(tick % 5));
    if tick.is_multiple_of(10) {
        set(2, "bag", json!([{ "kind": "sword", "serial": tick }]));
        set(100 + tick, "kind", json!("loot"));
        view.gone.extend(tick.checked_sub(20).map(|born| 100 + born));
    }
    view
}
