//! The `bounded` check: each gauge stays under its cap, and comes back down.

use std::collections::BTreeMap;

use botnight_probe::Gauge;

use crate::engine::{PeerId, RunState};
use crate::time::{SECOND, spoken};

pub(super) const CHECK: &str = "bounded";

/// How long a gauge may stay above its resting level, not counting stalls. It outlasts a server's
/// timeout for a client that is gone.
const TIMEOUT_US: u64 = 30 * SECOND;
/// How many of one peer's gauges may be up at once, and still be timed.
const MOST_GAUGES: usize = 1024;

/// One process's gauges that are up.
pub(in crate::engine) struct Bounded {
    id: PeerId,
    levels: BTreeMap<String, Level>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    RaisedSince(u64),
    /// It has made its finding, and makes no other until it has been down.
    Reported,
}

impl Bounded {
    pub(super) fn new(id: PeerId) -> Self {
        Self { id, levels: BTreeMap::new() }
    }

    pub(in crate::engine) fn take(&mut self, state: &mut RunState, gauges: &[Gauge]) {
        state.journal.evidence.judged(CHECK, gauges.len() as u64);
        for gauge in gauges {
            let old = self.levels.remove(&*gauge.name);
            if gauge.value <= gauge.cap.min(gauge.rest.unwrap_or(u64::MAX)) {
                continue;
            }
            let level = match old.unwrap_or(Level::RaisedSince(state.now())) {
                Level::RaisedSince(since_us) => self.judge(state, gauge, since_us),
                Level::Reported => Level::Reported,
            };
            if self.levels.len() < MOST_GAUGES {
                self.levels.insert(gauge.name.to_string(), level);
            } else {
                let why = format!("over {MOST_GAUGES} gauges were up at once");
                state.journal.skip(CHECK, "whether a gauge comes back down", &why);
            }
        }
    }

    pub(super) fn abandon(&mut self, state: &mut RunState) {
        let peer = state.peers[self.id].name();
        for (name, _) in self.levels.iter().filter(|(_, level)| **level != Level::Reported) {
            let why = format!("{peer} exited while it still had time to");
            state.journal.skip(CHECK, &format!("whether `{name}` comes back down"), &why);
        }
    }

    fn judge(&self, state: &mut RunState, gauge: &Gauge, since_us: u64) -> Level {
        let (Gauge { name, value, cap, rest, .. }, now) = (gauge, state.now());
        let raised_us = now - since_us;
        let excused_us = || {
            let peers = 0..state.peers.len();
            let concerned = peers.filter(|&it| it == self.id || state.authority(it) == self.id);
            let stalls = concerned.map(|it| state.metrics.stall_time(&[it], since_us, now, now));
            stalls.map(|it| it.total_us).max().unwrap_or(0)
        };
        let (cause, detail) = if value > cap {
            (
                format!("`{name}` is over its cap"),
                format!("has {value} of `{name}`, over its cap of {cap}"),
            )
        } else if raised_us > TIMEOUT_US && raised_us > TIMEOUT_US + excused_us() {
            let (rest, raised) = (rest.unwrap_or(*cap), spoken(raised_us));
            let detail = format!(
                "has {value} of `{name}`, which has not come back down to {rest} in {raised}"
            );
            (format!("`{name}` does not come back down"), detail)
        } else {
            return Level::RaisedSince(since_us);
        };
        let mut finding = state.fault(CHECK, self.id, &cause, &detail);
        finding.field = Some(name.to_string());
        state.report(finding);
        Level::Reported
    }
}
