//! The `bounded` check: each gauge stays under its cap, and comes back down.

use std::collections::BTreeMap;

use botnight_probe::Gauge;

use crate::engine::{Cast, PeerId};
use crate::time::{SECOND, spoken};

const CHECK: &str = "bounded";

/// How long a gauge may stay above its resting level, not counting the time in which a link or a
/// peer was held up. It outlasts a server's patience with a client that is gone.
const PATIENCE_US: u64 = 30 * SECOND;
/// How many of one peer's gauges are kept track of.
const MOST_GAUGES: usize = 1024;

/// One peer's gauges that are up, by name.
#[derive(Default)]
pub(super) struct Levels(BTreeMap<String, Level>);

#[derive(Clone, Copy, PartialEq)]
enum Level {
    RaisedSince(u64),
    /// It has made its finding, and makes no other until it has been down.
    Told,
}

impl Cast<'_> {
    pub(in crate::engine) fn take_gauges(&mut self, id: PeerId, gauges: &[Gauge]) {
        for gauge in gauges {
            let old = self.dossier_mut(id).and_then(|it| it.gauges.0.remove(&*gauge.name));
            if gauge.value <= gauge.cap.min(gauge.rest.unwrap_or(u64::MAX)) {
                continue;
            }
            let level = match old.unwrap_or(Level::RaisedSince(self.now())) {
                Level::RaisedSince(since_us) => self.judge_gauge(id, gauge, since_us),
                Level::Told => Level::Told,
            };
            if let Some(it) = self.dossier_mut(id).filter(|it| it.gauges.0.len() < MOST_GAUGES) {
                it.gauges.0.insert(gauge.name.to_string(), level);
            }
        }
    }

    fn judge_gauge(&mut self, id: PeerId, gauge: &Gauge, since_us: u64) -> Level {
        let (Gauge { name, value, cap, rest, .. }, now) = (gauge, self.now());
        let raised_us = now - since_us;
        let held_us = || {
            let concerned =
                (0..self.members.len()).filter(|&it| it == id || self.authority(it) == id);
            concerned.map(|it| self.metrics.hindrance(it, it, since_us, now, now).total_us).max()
        };
        let (cause, detail) = if value > cap {
            (format!("`{name}` is over its cap"), format!("has {value}, and the cap is {cap}"))
        } else if raised_us > PATIENCE_US && raised_us > PATIENCE_US + held_us().unwrap_or(0) {
            let (rest, raised) = (rest.unwrap_or(*cap), spoken(raised_us));
            let detail = format!("has {value}, and has had over {rest} for {raised}");
            (format!("`{name}` does not come back down"), detail)
        } else {
            return Level::RaisedSince(since_us);
        };
        let mut finding = self.fault(CHECK, id, &cause, &detail);
        finding.field = Some(name.to_string());
        self.report(finding);
        Level::Told
    }
}
