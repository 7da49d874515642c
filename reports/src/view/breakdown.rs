//! Where the worst frames' time went, and which messages the bytes were.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::run::Depth;
use super::table::Kind::{Code, Figure, Words};
use super::table::{Cell, Table};
use crate::record::{Frame, Run};
use crate::words;

/// The rows of either table that a summary has, and the parts that a frame's row names.
const FEW: usize = 3;

/// The slowest first.
pub(super) fn frames(run: &Run, depth: Depth) -> Option<Table> {
    let mut frames: Vec<_> = run.worst_frames.iter().collect();
    frames.sort_by(|a, b| took_ms(b).total_cmp(&took_ms(a)));
    frames.truncate(if depth == Depth::Page { 20 } else { FEW });
    let columns =
        [("peer", Words), ("in", Words), ("at", Figure), ("frame", Figure), ("went on", Words)];
    Table::new("Worst frames", &columns).filled(frames.into_iter().map(|frame| {
        let mut measures = run.measures.iter();
        let within = measures.rfind(|it| (it.at_s..it.at_s + it.duration_s).contains(&frame.at_s));
        let within = within.map(|it| it.name.clone()).unwrap_or_default();
        let (at, took) = (words::seconds(frame.at_s), words::ms(took_ms(frame)));
        [frame.peer.clone(), within, at, took, parts(frame)].map(Cell::from).into()
    }))
}

/// Without its wait for a CPU, if that is known.
fn took_ms(frame: &Frame) -> f64 {
    frame.own_ms.unwrap_or(frame.wall_ms)
}

/// Spans are wall time, so they hold any wait for a CPU, which is told beside them.
fn parts(frame: &Frame) -> String {
    let mut parts = IndexMap::<&str, f64>::new();
    frame.spans.iter().for_each(|span| *parts.entry(&span.name).or_default() += span.ms);
    parts.sort_by(|_, a, _, b| b.total_cmp(a));
    let is_notable = |ms: f64| ms >= frame.wall_ms / 50.0;
    let parts = parts.iter().take(FEW).filter(|(_, ms)| is_notable(**ms));
    let parts: Vec<_> = parts.map(|(name, ms)| format!("{name} {}", words::ms(*ms))).collect();
    match (parts.join(", "), frame.wall_ms - took_ms(frame)) {
        (parts, waited) if parts.is_empty() || !is_notable(waited) => parts,
        (parts, waited) => format!("{parts} (with {} of waiting for a CPU)", words::ms(waited)),
    }
}

/// The heaviest first. A summary has only what the servers sent and received most of.
pub(super) fn traffic(run: &Run, depth: Depth) -> Option<Table> {
    let mut rows = Vec::new();
    for (name, peer) in &run.peers {
        if depth == Depth::Summary && run.servers().all(|server| server != name) {
            continue;
        }
        let mut kinds: Vec<_> = peer.traffic.iter().collect();
        kinds.sort_by_key(|(_, bytes)| Reverse(bytes.sent.saturating_add(bytes.received)));
        let all: f64 = kinds.iter().map(|(_, it)| it.sent as f64 + it.received as f64).sum();
        kinds.truncate(if depth == Depth::Page { usize::MAX } else { FEW });
        for (kind, bytes) in kinds {
            let share = (bytes.sent as f64 + bytes.received as f64) * 100.0 / all.max(1.0);
            let [sent, received] = [bytes.sent, bytes.received].map(|bytes| format!("{bytes} B"));
            let share = format!("{}%", words::figure(share));
            rows.push([name, kind, &sent, &received, &share].map(Cell::from).into());
        }
    }
    let columns = [
        ("peer", Words),
        ("message", Code),
        ("sent", Figure),
        ("received", Figure),
        ("share", Figure),
    ];
    Table::new("Bytes by message kind", &columns).filled(rows)
}
