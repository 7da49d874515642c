//! Interval arithmetic, for numbers of which only a part is known.
//!
//! With one bot dead and one down, `bot.filter(|b| b.is_dead).len()` is 1 or 2. So `== 0` is false,
//! `<= 2` is true, and `== 1` is unknown. An interval always holds every value that is possible.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::logic::{Logic, Undecided};
use super::number::Number::{self, Float, Whole};
use super::value::{Name, Outcome};

const ANY: [Number; 2] = [Float(f64::NEG_INFINITY), Float(f64::INFINITY)];

/// A number, or the bounds of one that depends on something missing.
#[derive(Clone)]
pub(crate) struct Interval {
    /// The least and the most that it may be.
    pub bounds: [Number; 2],
    /// Empty if the number is exact.
    pub missing: BTreeSet<Name>,
    /// Whether any data went into it. Without some it decides nothing, whatever its bounds.
    pub has_data: bool,
}

impl From<Number> for Interval {
    fn from(number: Number) -> Self {
        Self { bounds: [number; 2], missing: BTreeSet::new(), has_data: true }
    }
}

impl Interval {
    /// A number of which nothing is known.
    pub(super) fn lacking(missing: BTreeSet<Name>) -> Self {
        Self { bounds: ANY, missing, has_data: false }
    }

    /// A measured figure. If its bounds differ, it is `name` that would narrow them.
    pub(crate) fn between(least: f64, most: f64, name: &str) -> Self {
        let missing = (least != most).then(|| name.into()).into_iter().collect();
        Self { bounds: [Float(least.min(most)), Float(most)], missing, has_data: true }
    }

    /// A figure of `name`, which was not measured but cannot be negative.
    pub(crate) fn unmeasured(name: &str) -> Self {
        Self { has_data: false, ..Self::between(0.0, f64::INFINITY, name) }
    }

    pub(super) fn exact(&self) -> Option<Number> {
        self.missing.is_empty().then_some(self.bounds[0])
    }

    /// Itself, unless it is exact and not finite.
    pub(super) fn finite(self) -> Outcome<Self> {
        self.exact().map(Number::finite).transpose().map(|_| self)
    }

    /// As [`Number::unary`].
    pub(super) fn unary(self, name: &str) -> Outcome<Self> {
        if let Some(number) = self.exact() {
            return number.unary(name).map(Self::from);
        }
        let turning_point = (name == "abs" && self.holds_zero()).then_some(Whole(0));
        let extremes = self.bounds.into_iter().chain(turning_point).map(|x| x.unary(name));
        Ok(Self { bounds: hull(extremes), ..self })
    }

    /// As [`Number::binary`].
    pub(super) fn binary(self, name: &str, other: Self) -> Outcome<Self> {
        let (a, b) = match name {
            "min" | "max" => (self.finite()?, other.finite()?),
            "hypot" => (self.finite()?.unary("abs")?, other.finite()?.unary("abs")?),
            _ => (self, other),
        };
        if let (Some(a), Some(b)) = (a.exact(), b.exact()) {
            return a.binary(name, b).map(Self::from);
        }
        let corners = a.bounds.into_iter().flat_map(|x| b.bounds.map(|y| (x, y)));
        let bounds = match name {
            "%" | "**" => ANY,
            "/" if b.holds_zero() => ANY,
            // A bound does not say whether the number is whole, and so whether it is rounded.
            "/" => hull(corners.flat_map(|(x, y)| {
                let quotient = x.float() / y.float();
                let may_round = [&a, &b].iter().all(|it| !matches!(it.exact(), Some(Float(_))));
                [quotient, if may_round { quotient.trunc() } else { quotient }].map(Float).map(Ok)
            })),
            _ => hull(corners.map(|(x, y)| x.binary(name, y))),
        };
        Ok(a.joined(b, bounds))
    }

    /// The one or the other: only what is `missing` would tell which.
    pub(super) fn either(mut self, other: Self, missing: impl Iterator<Item = Name>) -> Self {
        let bounds = hull(self.bounds.into_iter().chain(other.bounds).map(Ok));
        self.missing.extend(missing);
        self.joined(other, bounds)
    }

    pub(super) fn is_less(&self, other: &Self) -> Logic {
        let ([least, most], [other_least, other_most]) = (self.bounds, other.bounds);
        let (always, never) = (most.compare(&other_least), least.compare(&other_most));
        self.decide(other, always.is_lt(), never.is_ge(), Ordering::is_lt)
    }

    pub(super) fn equals(&self, other: &Self) -> Logic {
        let ([least, most], [other_least, other_most]) = (self.bounds, other.bounds);
        let (below, above) = (most.compare(&other_least), least.compare(&other_most));
        let never = below.is_lt() || above.is_gt();
        self.decide(other, below.is_eq() && above.is_eq(), never, Ordering::is_eq)
    }

    fn decide(&self, other: &Self, always: bool, never: bool, test: fn(Ordering) -> bool) -> Logic {
        if self.has_data && other.has_data && (always || never) {
            return Logic::Known(always);
        }
        let so_far = self.so_far().zip(other.so_far()).map(|(a, b)| test(a.compare(&b)));
        Logic::Unknown(Undecided {
            missing: self.missing.union(&other.missing).cloned().collect(),
            partly_true: so_far == Some(true),
            partly_false: so_far == Some(false),
        })
    }

    /// The bound that the data at hand sets, as the members that are up set one for a count.
    fn so_far(&self) -> Option<Number> {
        self.bounds.into_iter().find(|bound| self.has_data && bound.float().is_finite())
    }

    fn holds_zero(&self) -> bool {
        self.bounds[0].float() <= 0.0 && self.bounds[1].float() >= 0.0
    }

    fn joined(mut self, other: Self, bounds: [Number; 2]) -> Self {
        self.missing.extend(other.missing);
        Self { bounds, missing: self.missing, has_data: self.has_data || other.has_data }
    }
}

/// The least and the most of `points`. If one has no value, nothing is known.
fn hull(points: impl Iterator<Item = Outcome<Number>>) -> [Number; 2] {
    let [mut most, mut least] = ANY;
    for point in points {
        let Some(point) = point.ok().filter(|it| !it.float().is_nan()) else { return ANY };
        least = std::cmp::min_by(least, point, Number::compare);
        most = std::cmp::max_by(most, point, Number::compare);
    }
    [least, most]
}
