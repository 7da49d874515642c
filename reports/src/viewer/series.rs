//! One value over time, and how to thin it without losing its spikes.

use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::Value;

/// A coordinate that has not changed for this long stood still, and did not creep.
const REST_MS: u64 = 300;

/// The most points that are straightened in one piece, as the worst case takes their square.
const PIECE: usize = 256;

/// How much detail may be lost. Each level loses twice as much as the one before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Grain(pub(super) u32);

impl Grain {
    /// How far a path may stray from the positions that were reported.
    pub(super) fn stray_cm(self) -> u64 {
        4 << self.0
    }

    /// Of a field's values within this time, only the last, least and greatest need stay.
    pub(super) fn blur_ms(self) -> u64 {
        if self.0 == 0 { 1 } else { 50 << self.0 }
    }
}

/// One round of thinning.
pub(super) struct Thinning<'a> {
    pub(super) grain: Grain,
    /// What lies before this has been thinned to this grain already.
    pub(super) from_ms: u64,
    /// Stretches that keep the finest grain.
    pub(super) sharp: &'a [Range<u64>],
}

impl Thinning<'_> {
    /// The grain of all that happens from one time to another.
    pub(super) fn during(&self, from_ms: u64, to_ms: u64) -> Grain {
        let is_sharp = self.sharp.iter().any(|it| from_ms < it.end && to_ms >= it.start);
        if is_sharp { Grain(0) } else { self.grain }
    }

    fn take<T>(&self, points: &mut Vec<(u64, T)>) -> Vec<(u64, T)> {
        points.split_off(points.partition_point(|(at_ms, _)| *at_ms < self.from_ms))
    }
}

/// A coordinate in centimetres, which runs straight from each point to the next.
#[derive(Debug, Default)]
pub(super) struct Line(Vec<(u64, i64)>);

impl Line {
    /// `before_ms` is the last time at which the source could have told of a change.
    pub(super) fn push(&mut self, before_ms: u64, at_ms: u64, metres: f64) {
        if let Some(&(last_ms, last)) = self.0.last()
            && at_ms - last_ms > REST_MS
        {
            self.0.push((before_ms.max(at_ms - REST_MS), last));
        }
        // A browser adds whole numbers exactly up to 2^53.
        self.0.push((at_ms, (metres * 100.0).round().clamp(-1e15, 1e15) as i64));
    }

    /// Douglas and Peucker's method, by the distance at each time, which keeps jumps and halts.
    pub(super) fn thin(&mut self, thinning: &Thinning) -> usize {
        for piece in thinning.take(&mut self.0).chunks(PIECE) {
            self.0.push(piece[0]);
            self.straighten(piece, thinning);
        }
        self.0.shrink_to_fit();
        self.0.len()
    }

    /// Appends those of `points` after the first that have to stay.
    fn straighten(&mut self, points: &[(u64, i64)], thinning: &Thinning) {
        let [(from_ms, from), .., (to_ms, to)] = points else { return };
        let pace = (to - from) as f64 / (to_ms - from_ms).max(1) as f64;
        // A point shapes the path from the one before it to the one after.
        let excess = |three: &[(u64, i64)]| {
            let (at_ms, cm) = three[1];
            let stray = (cm - from) as f64 - pace * (at_ms - from_ms) as f64;
            stray.abs() / thinning.during(three[0].0, three[2].0).stray_cm() as f64
        };
        match points.windows(3).map(excess).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((worst, excess)) if excess > 1.0 => {
                self.straighten(&points[..=worst + 1], thinning);
                self.straighten(&points[worst + 1..], thinning);
            }
            _ => self.0.push((*to_ms, *to)),
        }
    }
}

/// Times and then values, each as the step from the one before, which compresses well.
impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let times = steps(self.0.iter().map(|(at_ms, _)| *at_ms as i64));
        (times, steps(self.0.iter().map(|(_, cm)| *cm))).serialize(serializer)
    }
}

/// Any other field, which keeps each value until the next.
#[derive(Debug, Default)]
pub(super) struct Stairs(Vec<(u64, Value)>);

impl Stairs {
    pub(super) fn push(&mut self, at_ms: u64, value: Value) {
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((at_ms, value));
        }
    }

    pub(super) fn first(&self) -> Option<&Value> {
        self.0.first().map(|(_, value)| value)
    }

    pub(super) fn thin(&mut self, thinning: &Thinning) -> usize {
        let points = thinning.take(&mut self.0);
        let are_blurred = |from_ms, to_ms| {
            let blur_ms = thinning.during(from_ms, to_ms).blur_ms();
            from_ms / blur_ms == to_ms / blur_ms
        };
        for blurred in points.chunk_by(|a, b| are_blurred(a.0, b.0)) {
            let numbers =
                || (0..blurred.len()).filter_map(|at| Some((at, blurred[at].1.as_f64()?)));
            let kept = [
                self.0.is_empty().then_some(0),
                numbers().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at),
                numbers().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at),
                Some(blurred.len() - 1),
            ];
            for at in (0..blurred.len()).filter(|at| kept.contains(&Some(*at))) {
                self.push(blurred[at].0, blurred[at].1.clone());
            }
        }
        self.0.shrink_to_fit();
        self.0.len()
    }
}

/// Times as steps, and then values.
impl Serialize for Stairs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let times = steps(self.0.iter().map(|(at_ms, _)| *at_ms as i64));
        (times, Vec::from_iter(self.0.iter().map(|(_, value)| value))).serialize(serializer)
    }
}

fn steps(numbers: impl Iterator<Item = i64>) -> Vec<i64> {
    numbers.scan(0, |last, next| Some(next - std::mem::replace(last, next))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const COARSE: Thinning = Thinning { grain: Grain(5), from_ms: 0, sharp: &[] };

    #[test]
    fn a_walk_becomes_its_ends_and_a_jump_of_one_frame_stays() {
        let mut line = Line::default();
        for frame in 1..=200 {
            let metres = if frame == 80 { 500.0 } else { frame as f64 / 10.0 };
            line.push((frame - 1) * 20, frame * 20, metres);
        }
        line.thin(&COARSE);
        assert_eq!(line.0, [(20, 10), (1580, 790), (1600, 50_000), (1620, 810), (4000, 2000)]);
    }

    #[test]
    fn a_rest_is_not_drawn_as_a_creep() {
        let mut line = Line::default();
        line.push(0, 0, 1.0);
        line.push(8980, 9000, 2.0);
        assert_eq!(line.0, [(0, 100), (8980, 100), (9000, 200)]);
    }

    #[test]
    fn what_does_not_change_in_a_sharp_stretch_is_exact_there() {
        let sharp = std::slice::from_ref(&(10_000..20_000));
        let thinning = Thinning { grain: Grain(20), from_ms: 0, sharp };
        let (mut x, mut armour) = (Line::default(), Stairs::default());
        for (at_ms, metres, worn) in [(0, 0.0, "none"), (200, 7.0, "hide"), (30_000, 1.0, "mail")] {
            x.push(0, at_ms, metres);
            armour.push(at_ms, worn.into());
        }
        x.thin(&thinning);
        armour.thin(&thinning);
        assert_eq!(x.0, [(0, 0), (200, 700), (29_700, 700), (30_000, 100)]);
        assert_eq!(armour.0[1], (200, "hide".into()));
    }

    #[test]
    fn a_field_keeps_its_extremes_and_all_that_is_near_a_finding() {
        let mut hp = Stairs::default();
        for (at, value) in [50, 51, -7, 52, 900, 53, 54, 1, 2, 3, 4].into_iter().enumerate() {
            hp.push(at as u64 * 10, value.into());
        }
        hp.thin(&Thinning { sharp: std::slice::from_ref(&(70..200)), ..COARSE });
        let values: Vec<_> = hp.0.iter().map(|(_, value)| value.as_i64().unwrap()).collect();
        assert_eq!(values, [50, -7, 900, 54, 1, 2, 3, 4]);
    }
}
