//! `trace.json`: a run in Chrome's trace event format, which Perfetto opens.
//!
//! The scenario is one process, with its measures, steps and findings. Each peer is another, with
//! its worst frames and their spans, and a counter for each plotted metric.

use std::io::{self, Write};
use std::ops::RangeFrom;

use serde::Serializer;
use serde_json::{Value, json};

use crate::record::{Frame, Run, Series};

const SCENARIO: usize = 1;

/// A stretch of time with a name, in microseconds.
struct Slice<'a> {
    name: &'a str,
    from: u64,
    to: u64,
    args: Value,
}

/// Written one peer at a time: a crowd's events, all held at once, would outweigh the run itself.
pub(crate) fn trace(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let mut threads = 100_000..;
    let scenario = of_scenario(run, &mut threads);
    let peers = (SCENARIO + 1..).zip(run.peers.keys());
    let peers = peers.flat_map(|(pid, peer)| of_peer(run, peer, pid, &mut threads));
    to.write_all(br#"{"displayTimeUnit":"ms","traceEvents":"#)?;
    serde_json::Serializer::new(&mut *to).collect_seq(scenario.into_iter().chain(peers))?;
    to.write_all(b"}")
}

fn of_scenario(run: &Run, threads: &mut RangeFrom<usize>) -> Vec<Value> {
    let mut events = vec![named("process_name", SCENARIO, 0, &run.title())];
    let measures = run.measures.iter().map(|it| slice(&it.name, it.at_s, it.duration_s, json!({})));
    events.extend(tracks("measures", SCENARIO, threads, measures.collect()));
    let steps = run.detail.steps.iter().map(|it| {
        let took_s = it.duration_s.unwrap_or(run.game_s - it.at_s);
        let args = json!({ "line": it.line, "passed": it.passed, "cut_off": it.cut_off });
        slice(&it.text, it.at_s, took_s, args)
    });
    events.extend(tracks("steps", SCENARIO, threads, steps.collect()));
    events.extend(run.findings.iter().map(|it| {
        let (at, args) = (micros(it.at_s), json!({ "peer": it.peer, "message": it.message }));
        json!({ "ph": "i", "s": "p", "name": it.check, "pid": SCENARIO, "ts": at, "args": args })
    }));
    events
}

fn of_peer(run: &Run, peer: &str, pid: usize, threads: &mut RangeFrom<usize>) -> Vec<Value> {
    let mut events = vec![named("process_name", pid, 0, peer)];
    let frames = run.worst_frames.iter().filter(|it| it.peer == peer).flat_map(frame);
    events.extend(tracks("worst frames", pid, threads, frames.collect()));
    let series = run.detail.series.iter().filter(|it| it.peer == peer);
    events.extend(series.flat_map(|series| counter(series, pid)));
    events
}

fn micros(seconds: f64) -> u64 {
    (seconds * 1e6).round() as u64
}

fn slice(name: &str, at_s: f64, took_s: f64, args: Value) -> Slice<'_> {
    Slice { name, from: micros(at_s), to: micros(at_s + took_s.max(0.0)), args }
}

fn frame(frame: &Frame) -> impl Iterator<Item = Slice<'_>> {
    let whole = slice("frame", frame.at_s, frame.wall_ms / 1e3, json!({ "own_ms": frame.own_ms }));
    let spans = frame.spans.iter().map(|it| slice(&it.name, it.at_s, it.ms / 1e3, json!({})));
    [whole].into_iter().chain(spans)
}

fn named(what: &str, pid: usize, tid: usize, name: &str) -> Value {
    json!({ "ph": "M", "name": what, "pid": pid, "tid": tid, "args": { "name": name } })
}

/// The slices of one thread must nest, so any that only overlap go on further threads.
fn tracks(
    name: &str,
    pid: usize,
    threads: &mut RangeFrom<usize>,
    mut slices: Vec<Slice>,
) -> Vec<Value> {
    slices.sort_by_key(|slice| (slice.from, std::cmp::Reverse(slice.to)));
    // Each thread, and the ends of the slices that are open on it.
    let (mut open, mut events) = (Vec::<(usize, Vec<u64>)>::new(), Vec::new());
    for Slice { name: label, from, to, args } in slices {
        open.iter_mut().for_each(|(_, ends)| ends.retain(|end| *end > from));
        let fits = open.iter().position(|(_, ends)| ends.last().is_none_or(|end| to <= *end));
        let at = fits.unwrap_or_else(|| {
            let tid = threads.next().expect("there is no end of numbers");
            events.push(named("thread_name", pid, tid, name));
            open.push((tid, Vec::new()));
            open.len() - 1
        });
        let (tid, ends) = &mut open[at];
        ends.push(to);
        events.push(json!({
            "ph": "X", "name": label, "pid": pid, "tid": tid, "ts": from, "dur": to - from, "args": args
        }));
    }
    events
}

fn counter(series: &Series, pid: usize) -> impl Iterator<Item = Value> {
    series.worst.iter().enumerate().map(move |(at, worst)| {
        let (name, at) = (series.metric.name(), micros(at as f64 * series.slice_s));
        let worst = (f64::from(worst.unwrap_or(0.0)) * 1e3).round() / 1e3;
        json!({ "ph": "C", "name": name, "pid": pid, "ts": at, "args": { "worst": worst } })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_that_overlap_without_nesting_get_threads_of_their_own() {
        let slices = [(0.0, 4.0), (1.0, 2.0), (2.0, 4.0), (4.0, 1.0)];
        let slices = slices.map(|(at_s, took_s)| slice("", at_s, took_s, Value::Null));
        let events = tracks("", 1, &mut (7..), slices.into());
        let threads = events.iter().filter(|it| it["ph"] == "X").map(|it| it["tid"].clone());
        assert_eq!(threads.collect::<Vec<_>>(), [7, 7, 8, 7]);
    }
}
