//! Peers as lines, and the legend that names them.

use botnight_events::{Metric, Sample};
use plotters::style::RGBColor;

use super::axes::{Axes, BOTTOM};
use super::canvas::{INK, Mark, OTHERS, PEERS, Point, SIZE, Text};
use super::trace::Trace;
use crate::record::Run;

/// A hole in the samples that is shorter than this is only the time between two frames.
const BRIDGED_S: f64 = 0.12;

/// A start and an end in seconds, and the worst value between them.
type Bucket = (f64, f64, f64);

#[derive(Debug)]
pub(super) struct Series {
    pub name: String,
    pub colour: RGBColor,
    pub trace: Trace,
    pub worst: Sample,
}

/// Colours one series for each peer, and puts those with budgets first. With more peers than
/// colours, the worst, those with budgets and the server stay, and the rest become one grey series.
pub(super) fn arrange(mut all: Vec<Series>, run: &Run, metric: Metric) -> Vec<Series> {
    all.sort_by(|a, b| b.worst.value.total_cmp(&a.worst.value));
    let limits = || run.budgets.iter().flat_map(|budget| &budget.limits);
    let has_budget = |name: &str| limits().any(|it| it.metric == metric && it.peer == name);
    if let Some((_, rest)) = all.split_first_mut() {
        rest.sort_by_key(|it| (!has_budget(&it.name), !run.servers().any(|name| name == it.name)));
    }
    let others = all.split_off(if all.len() > PEERS.len() { 3 } else { all.len() });
    all.sort_by_key(|series| !has_budget(&series.name));
    for (rank, series) in all.iter_mut().enumerate() {
        // Where there are enough colours, a peer has the same one in every plot.
        let own = run.peers.get_index_of(&series.name).filter(|_| run.peers.len() <= PEERS.len());
        series.colour = PEERS[own.unwrap_or(rank)];
    }
    let name = format!("worst of {} others", others.len());
    let merged = others.into_iter().reduce(|a, b| Series { trace: a.trace.merged(b.trace), ..a });
    all.extend(merged.map(|merged| Series { name, colour: OTHERS, ..merged }));
    all
}

/// Draws the first series last, so that nothing hides it.
pub(super) fn draw(all: &[Series], axes: &Axes, marks: &mut Vec<Mark>) {
    for series in all.iter().rev() {
        let lines = lines(series.trace.buckets(), |bucket| bucket, axes);
        marks.extend(lines.map(|line| Mark::Steps(line, 3, series.colour)));
    }
}

/// A line for each unbroken stretch of `buckets`, each of which is drawn where it is `moved` to.
pub(super) fn lines(
    buckets: impl Iterator<Item = Bucket>,
    moved: impl Fn(Bucket) -> Bucket,
    axes: &Axes,
) -> impl Iterator<Item = Vec<Point>> {
    let mut lines = Vec::<Vec<Point>>::new();
    let mut last_s = f64::NEG_INFINITY;
    for bucket in buckets {
        let (from_s, to_s, value) = moved(bucket);
        let (from, to, y) = (axes.x(from_s), axes.x(to_s), axes.y(value));
        match lines.last_mut().filter(|_| bucket.0 - last_s < BRIDGED_S) {
            Some(line) => extend(line, from, to, y),
            None => lines.push(vec![(from, y), (to, y)]),
        }
        last_s = bucket.1;
    }
    lines.into_iter()
}

fn extend(line: &mut Vec<Point>, from: i32, to: i32, y: i32) {
    let last = line.last_mut().expect("a line begins with two points");
    if last.1 == y {
        last.0 = to;
    } else {
        last.0 = from;
        line.extend([(from, y), (to, y)]);
    }
}

/// One row beneath the plot, in the scenario's order.
pub(super) fn legend(all: &[Series], run: &Run, marks: &mut Vec<Mark>) {
    const SWATCH: i32 = 52;
    const SPACE: i32 = 40;
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|series| run.peers.get_index_of(&series.name).unwrap_or(usize::MAX));
    let room = SIZE.0 as i32 / all.len().max(1) as i32 - SWATCH - SPACE;
    let names: Vec<_> = all.iter().map(|it| Text::new(&it.name, 28.0, INK).within(room)).collect();
    let width = names.iter().map(|name| SWATCH + name.width() + SPACE).sum::<i32>() - SPACE;
    let (mut x, y) = ((SIZE.0 as i32 - width) / 2, BOTTOM + 98);
    for (series, name) in all.into_iter().zip(names) {
        marks.push(Mark::Block((x, y - 5), (x + SWATCH - 12, y + 5), series.colour));
        let next = x + SWATCH + name.width() + SPACE;
        marks.push(name.starting_at((x + SWATCH, y)));
        x = next;
    }
}
