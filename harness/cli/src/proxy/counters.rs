//! What the proxy has done, as text.

use std::cmp::Reverse;

use botnight_link::{Counts, Direction, LinkSpec};
use botnight_proxy::{Crossings, Outcome, Status, Totals, Trouble};
use hdrhistogram::Histogram;

/// The busiest clients get rows of their own, and a small terminal holds this many.
const CLIENTS_SHOWN: usize = 6;

const HEADINGS: [&str; 10] =
    ["client", "", "packets", "bytes", "out", "lost", "dropped", "dup", "reordered", "corrupt"];

/// The times of datagrams so far, in microseconds.
pub(super) struct Counters {
    spec: LinkSpec,
    up: Histogram<u64>,
    down: Histogram<u64>,
    lateness: Histogram<u64>,
    unlogged: u64,
}

impl Counters {
    pub(super) fn new(spec: &LinkSpec) -> Self {
        let empty = || Histogram::new(4).expect("four digits are within the histogram's range");
        Self { spec: spec.clone(), up: empty(), down: empty(), lateness: empty(), unlogged: 0 }
    }

    pub(super) fn add(&mut self, crossings: &Crossings) {
        self.unlogged += crossings.missed;
        for crossing in &crossings.list {
            if let Outcome::Sent { due_us, sent_us } = crossing.outcome {
                let up = crossing.direction == Direction::Up;
                *if up { &mut self.up } else { &mut self.down } += sent_us - crossing.entered_us;
                self.lateness += sent_us - due_us;
            }
        }
    }

    /// Counts for the busiest clients and for all, what was asked beside what was done, and trouble.
    pub(super) fn table(&self, status: &Status) -> String {
        let mut clients: Vec<_> = status.clients.iter().collect();
        clients.sort_by_key(|it| Reverse(it.totals.up.packets + it.totals.down.packets));
        clients.truncate(CLIENTS_SHOWN);
        clients.sort_by_key(|client| client.address);
        let mut rows = vec![HEADINGS.map(String::from)];
        if status.clients_seen > 1 || clients.is_empty() {
            rows.extend(clients.iter().flat_map(|it| pair(it.address.to_string(), it.totals)));
            rows.extend(pair(format!("all {}", status.clients_seen), status.totals));
        } else {
            rows.extend(pair(clients[0].address.to_string(), status.totals));
        }
        let mut lines = crate::rows::align(rows, 2);
        for (name, way, times) in
            [("up", Direction::Up, &self.up), ("down", Direction::Down, &self.down)]
        {
            let asked = self.spec.settings(way);
            lines.extend(spread(times).map(|took| format!("{name} took {took} (asked: {asked})")));
        }
        lines.extend(spread(&self.lateness).map(|late| format!("the proxy was late by {late}")));
        lines.extend(troubles(&status.trouble));
        if self.unlogged > 0 {
            lines.push(format!("{} came too fast to be timed or captured", self.unlogged));
        }
        lines.join("\n")
    }
}

/// The totals in one line.
pub(super) fn line(status: &Status) -> String {
    let way = |name, Counts { packets, delivered, lost, dropped, .. }| {
        format!("{name} {packets} packets, {delivered} out, {lost} lost, {dropped} dropped")
    };
    let clients = format!("clients {}", status.clients.len());
    let totals = [clients, way("up", status.totals.up), way("down", status.totals.down)];
    totals.into_iter().chain(troubles(&status.trouble)).collect::<Vec<_>>().join("; ")
}

fn pair(name: String, totals: Totals) -> [[String; 10]; 2] {
    [(name, "up", totals.up), (String::new(), "down", totals.down)].map(|(name, way, counts)| {
        let Counts { packets, bytes, delivered, lost, dropped, .. } = counts;
        let Counts { duplicated, reordered, corrupted, .. } = counts;
        let numbers = [packets, bytes, delivered, lost, dropped, duplicated, reordered, corrupted];
        let [a, b, c, d, e, f, g, h] = numbers.map(|number| number.to_string());
        [name, way.into(), a, b, c, d, e, f, g, h]
    })
}

fn spread(times: &Histogram<u64>) -> Option<String> {
    let [p50, p99, max] = [0.5, 0.99, 1.0].map(|at| times.value_at_quantile(at) as f64 / 1e3);
    (!times.is_empty()).then(|| format!("p50 {p50:.2}, p99 {p99:.2}, max {max:.2} ms"))
}

fn troubles(trouble: &Trouble) -> impl Iterator<Item = String> {
    let counted = [
        (trouble.refused, "refused by the target: is the server running?"),
        (trouble.unsent, "could not be sent"),
        (trouble.turned_away, "turned away: too many clients, or too much in flight"),
        (trouble.overflowed, "dropped by the kernel before the proxy could read them"),
    ];
    let seen = counted.into_iter().filter(|(count, _)| *count > 0);
    let error = trouble.last_error.as_ref().map(|error| format!("last error: {error}"));
    seen.map(|(count, what)| format!("{count} {what}")).chain(error)
}
