//! The table with a row for each measure, whose columns follow from what the scenario cares about.

use std::collections::{BTreeSet, HashMap};

use botnight_events::{Metric, Verdict};

use super::table::{Cell, Column, Kind, Table};
use crate::record::{Budget, Measure, Run, frame_metric, is_trouble};
use crate::words;

/// More peers than this with the same figure share one column, which holds their greatest.
const APART_UP_TO: usize = 3;

/// A statistic of a metric, over one or more peers.
struct Figure<'a> {
    peers: Vec<&'a str>,
    metric: Metric,
    stat: &'a str,
}

pub(super) fn table(run: &Run) -> Option<Table> {
    let figures = figures(run);
    let fixed = [("#", Kind::Figure), ("measure", Kind::Words), ("took", Kind::Figure)];
    let mut table = Table::new("Measures", &fixed);
    table.columns.extend(figures.iter().map(Figure::column));
    let mut missed = HashMap::<_, Vec<_>>::new();
    for budget in run.budgets.iter().filter(|budget| is_trouble(budget.verdict)) {
        missed.entry(budget.measure).or_default().push(budget);
    }
    table.filled(run.measures.iter().enumerate().map(|(index, measure)| {
        let fixed = [(index + 1).to_string(), measure.name.clone()];
        let fixed = fixed.into_iter().chain([words::seconds(measure.duration_s)]).map(Cell::from);
        let scopes = [None, Some(index)].into_iter().filter_map(|scope| missed.get(&scope));
        let missed: Vec<_> = scopes.flatten().copied().collect();
        fixed.chain(figures.iter().map(|figure| figure.cell(measure, &missed))).collect()
    }))
}

/// The server's worst frame, whatever a budget reads, and the wait of whoever travelled.
fn figures(run: &Run) -> Vec<Figure<'_>> {
    let frames = run.servers().map(|peer| (peer, frame_metric(&run.peers[peer].metrics), "max"));
    let budgeted = run.budgets.iter().flat_map(|budget| budget.figures());
    let waits = run.peers.keys().map(|peer| (peer.as_str(), Metric::TravelWaitMs, "max"));
    let mut shared = Vec::<Figure>::new();
    let mut seen = BTreeSet::new();
    for (peer, metric, stat) in frames.chain(budgeted).chain(waits).filter(|it| seen.insert(*it)) {
        if !run.measures.iter().any(|measure| read(measure, peer, metric, stat).is_some()) {
            continue;
        }
        match shared.iter_mut().find(|known| (known.metric, known.stat) == (metric, stat)) {
            Some(known) => known.peers.push(peer),
            None => shared.push(Figure { peers: vec![peer], metric, stat }),
        }
    }
    let mut figures = Vec::new();
    for Figure { peers, metric, stat } in shared {
        let together = if peers.len() > APART_UP_TO { peers.len() } else { 1 };
        let figure = |peers: &[_]| Figure { peers: peers.to_vec(), metric, stat };
        figures.extend(peers.chunks(together).map(figure));
    }
    figures
}

fn read(measure: &Measure, peer: &str, metric: Metric, stat: &str) -> Option<f64> {
    measure.peers.get(peer)?.metrics.get(&metric)?.get(stat)
}

impl Figure<'_> {
    fn column(&self) -> Column {
        let over = match self.peers[..] {
            [peer] => words::clipped(peer, 24),
            _ => format!("max of {} peers", self.peers.len()),
        };
        let noun = match self.metric {
            Metric::FrameOwnMs => "frame",
            Metric::UpdateGapMs => "gap",
            Metric::TravelWaitMs => "travel wait",
            other => other.name(),
        };
        let stat = if self.stat == "max" { "worst" } else { self.stat };
        Column { over, name: format!("{stat} {noun}"), kind: Kind::Figure }
    }

    fn cell(&self, measure: &Measure, missed: &[&Budget]) -> Cell {
        let of = |&peer| Some((peer, read(measure, peer, self.metric, self.stat)?));
        let values: Vec<_> = self.peers.iter().filter_map(of).collect();
        let Some(most) = values.iter().map(|(_, value)| *value).reduce(f64::max) else {
            return "-".into();
        };
        let text = words::quantity(self.metric, self.stat, most);
        match values.iter().filter_map(|&(peer, value)| self.reached(missed, peer, value)).max() {
            Some(Verdict::Fail) => Cell::toned(&format!("✗ {text}"), Verdict::Fail),
            Some(verdict) => Cell::toned(&format!("? {text}"), verdict),
            None => text.into(),
        }
    }

    /// The verdict of one of the `missed` budgets whose ceiling `value` reaches.
    fn reached(&self, missed: &[&Budget], peer: &str, value: f64) -> Option<Verdict> {
        let reached = missed.iter().filter(|budget| {
            let mut limits = budget.limits.iter().filter(|limit| limit.peer == peer);
            limits.any(|it| it.metric == self.metric && it.stat == self.stat && value >= it.value)
        });
        reached.map(|budget| budget.verdict).max()
    }
}
