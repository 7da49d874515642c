//! Putting a gap down to its causes, which add up to it, or saying that they do not.

use std::cmp::Reverse;
use std::mem::discriminant;

use botnight_events::{Cause, Stats};
use botnight_link::Direction;

use super::delays::{Delay, Delays, covered_us};
use super::stalls::Why;
use crate::time::{MILLISECOND, spoken};

/// The median of fewer gaps than this says nothing of the game's send rate.
const ENOUGH_FOR_MEDIAN: u64 = 10;
/// The same for the 95th percentile.
const ENOUGH_FOR_P95: u64 = 100;
/// One hold-up of this length is a freeze, however starved the machine was.
const FREEZE_US: u64 = 100 * MILLISECOND;
/// Other traffic may get through while every update is lost, but not more than this many in a row.
const MOST_UPDATES_LOST: u64 = 8;
/// How many causes are named one by one.
const NAMED: usize = 4;

/// The delays of one kind at one peer, or on one direction of its link.
struct Share<'d> {
    /// The longest first.
    delays: Vec<&'d Delay<'d>>,
    /// The time that it accounts for, and no share before it does.
    cost_us: u64,
}

/// The main cause of a gap, and the evidence. `all` is of all the observer's gaps.
pub(super) fn diagnose(delays: &Delays, all: &Stats) -> (Cause, String) {
    let (median_us, p95_us) = ((all.p50 * 1e3) as u64, (all.p95 * 1e3) as u64);
    let usual_us = if all.count >= ENOUGH_FOR_MEDIAN { median_us } else { 0 };
    let length_us = delays.sample.to_us - delays.sample.from_us;
    let excess_us = length_us.saturating_sub(usual_us);
    let shares = shares(&delays.found, usual_us, excess_us);
    let explained_us: u64 = shares.iter().map(|share| share.cost_us).sum();
    let evidence = evidence(&shares, excess_us);
    if excess_us * 4 > usual_us && explained_us * 2 >= excess_us && explained_us * 4 >= length_us {
        return (shares.first().map_or(Cause::SendRate, Share::cause), evidence);
    }
    let median = spoken(median_us);
    let is_common = all.count >= ENOUGH_FOR_P95 && length_us * 4 <= p95_us * 5;
    if is_common || length_us <= 2 * median_us {
        (Cause::SendRate, format!("no frame or link held it up; the median gap is {median}"))
    } else {
        (Cause::Unexplained, format!("{evidence}; the median gap is {median}"))
    }
}

/// The main cause first, and the rest by their size.
fn shares<'d>(found: &'d [Delay<'d>], usual_us: u64, excess_us: u64) -> Vec<Share<'d>> {
    let mut shares = Vec::<Share>::new();
    let mut longest_first: Vec<_> = found.iter().collect();
    longest_first.sort_by_key(|delay| Reverse(delay.to_us - delay.from_us));
    for delay in longest_first {
        let kind = |it: &Delay<'d>| (it.peer, it.way, discriminant(&it.stall.why));
        // A peer can send between two frames, so a row of ordinary ones delays it only by one.
        let adds_up = !matches!(delay.stall.why, Why::Frame | Why::Harness) || is_freeze(delay);
        match shares.iter_mut().find(|share| kind(share.delays[0]) == kind(delay)) {
            Some(share) if adds_up => share.delays.push(delay),
            Some(_) => {}
            None => shares.push(Share { delays: vec![delay], cost_us: 0 }),
        }
    }
    // A busy machine also stretches a freeze, which is no less the game's for that.
    let any_freeze = found.iter().any(|it| it.cause != Cause::Starved && is_freeze(it));
    shares.sort_by_cached_key(|share| {
        let size_us =
            covered_us(share.delays.iter().copied()).max(share.lost_us(usual_us).min(excess_us));
        let cause = share.cause();
        (any_freeze && cause == Cause::Starved, Reverse(size_us), precedence(cause))
    });
    let (mut counted, mut total_us) = (Vec::new(), 0);
    for share in &mut shares {
        counted.extend(&share.delays);
        let with_losses_us = (total_us + share.lost_us(usual_us)).min(excess_us);
        share.cost_us =
            covered_us(counted.iter().copied()).max(with_losses_us).saturating_sub(total_us);
        total_us += share.cost_us;
    }
    shares
}

fn is_freeze(delay: &Delay) -> bool {
    delay.to_us - delay.from_us >= FREEZE_US
}

/// Among equals: what stalls a server also silences its links and its clients.
fn precedence(cause: Cause) -> Option<usize> {
    use Cause::{Link, ObserverFrame, SenderFrame, ServerFrame, Starved};
    [ServerFrame, Link, ObserverFrame, SenderFrame, Starved].iter().position(|it| *it == cause)
}

/// Each share of a twentieth or more, and what they leave over.
fn evidence(shares: &[Share], excess_us: u64) -> String {
    let is_notable = |us: u64| us > 0 && us * 20 >= excess_us;
    let named = shares.iter().enumerate().filter(|(at, it)| *at == 0 || is_notable(it.cost_us));
    let named: Vec<_> = named.map(|(_, share)| share).take(NAMED).collect();
    let [named_us, all_us] =
        [named.iter().map(|it| it.cost_us).sum::<u64>(), shares.iter().map(|it| it.cost_us).sum()];
    let mut parts: Vec<_> = named.into_iter().map(Share::describe).collect();
    for (us, words) in [
        (all_us - named_us, "went on lesser delays"),
        (excess_us.saturating_sub(all_us), "is unexplained"),
    ] {
        if is_notable(us) {
            parts.push(format!("{} {words}", spoken(us)));
        }
    }
    parts.join("; ")
}

impl Share<'_> {
    fn cause(&self) -> Cause {
        self.delays[0].cause
    }

    fn lost(&self) -> u64 {
        let lost =
            |it: &&Delay| if let Why::Held { lost } = it.stall.why { lost as u64 } else { 0 };
        self.delays.iter().map(lost).sum()
    }

    /// What its lost datagrams would cost if they were updates.
    fn lost_us(&self, usual_us: u64) -> u64 {
        self.lost().min(MOST_UPDATES_LOST) * usual_us
    }

    fn describe(&self) -> String {
        let Delay { stall, peer, way, .. } = self.delays[0];
        let (at, length) = (spoken(stall.from_us), spoken(stall.length_us()));
        let link = if *way == Some(Direction::Up) { "uplink" } else { "downlink" };
        let longest = match stall.why {
            Why::Frame => format!("{peer}'s frame at {at} took {length}"),
            Why::Harness => format!("{peer}'s bot and probe took {length} at {at}"),
            Why::Paused => format!("{peer} was paused for {length} from {at}"),
            Why::Down => format!("{peer} was down for {length} from {at}"),
            Why::Stranded => {
                format!("the server exited at {at}, and {peer} was without it for {length}")
            }
            Why::Silent => format!("{peer} was silent for {length} from {at}"),
            Why::Starved if way.is_some() => format!("the proxy ran {length} late at {at}"),
            Why::Starved => format!("{peer} waited {length} for a CPU at {at}"),
            Why::Held { .. } if self.lost() == 0 => {
                format!("{peer}'s {link} held datagrams back for {length} from {at}")
            }
            Why::Held { .. } => {
                let (lost, cost) = (self.lost(), spoken(self.cost_us));
                let datagrams = if lost == 1 { "datagram" } else { "datagrams" };
                return format!(
                    "{peer}'s {link} lost {lost} {datagrams} around {at}, which cost {cost}"
                );
            }
        };
        match self.cost_us.saturating_sub(stall.length_us()) {
            more_us if more_us * 20 > self.cost_us => {
                format!(
                    "{longest}, and {} more like it took {}",
                    self.delays.len() - 1,
                    spoken(more_us)
                )
            }
            _ => longest,
        }
    }
}
