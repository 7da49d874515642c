//! Whether a peer's value is a copy of its authority's, when both are known only now and then.

use serde_json::Value;

/// How a value stands to the truth. A vector or a table is as its worst part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It is one that the authority reported lately, or a number between two of those.
    Same,
    /// Both keep changing, and it may be one that the authority had between two reports.
    Moving,
    Different,
}

/// A value that a peer holds, and what it is compared with.
pub(super) struct Readings<'a> {
    pub(super) seen: &'a Value,
    /// Each that it may be a copy of.
    pub(super) truths: Vec<&'a Value>,
    /// What the peer has held of late, and what its authority has.
    pub(super) lately: [Vec<&'a Value>; 2],
}

impl<'a> Readings<'a> {
    pub(super) fn likeness(&self, tolerance: f64) -> Likeness {
        if self.truths.contains(&self.seen) {
            return Likeness::Same;
        }
        let changes = |values: &Vec<&Value>| values.windows(2).filter(|it| it[0] != it[1]).count();
        let is_moving = changes(&self.lately[0]) >= 1 && changes(&self.lately[1]) >= 2;
        let has_its_form = self.truths.iter().any(|truth| match (self.seen, truth) {
            (Value::Array(seen), Value::Array(truth)) => seen.len() == truth.len(),
            (Value::Object(seen), Value::Object(truth)) => seen.keys().eq(truth.keys()),
            (seen, truth) => seen.is_number() && truth.is_number(),
        });
        let parts: Vec<_> = match self.seen {
            _ if !has_its_form && is_moving => return Likeness::Moving,
            _ if !has_its_form => return Likeness::Different,
            Value::Array(items) => (0..items.len()).map(|at| self.part(&at)).collect(),
            Value::Object(keys) => keys.keys().map(|key| self.part(key)).collect(),
            _ => return self.of_number(tolerance, is_moving),
        };
        parts.iter().map(|part| part.likeness(tolerance)).max().unwrap_or(Likeness::Same)
    }

    fn of_number(&self, tolerance: f64, is_moving: bool) -> Likeness {
        let is_within = |(least, most): (f64, f64), margin: f64| {
            self.seen.as_f64().is_some_and(|it| (least - margin..=most + margin).contains(&it))
        };
        let (least, most) = range(&self.lately[1]);
        if is_within(range(&self.truths), tolerance) {
            Likeness::Same
        // Between two reports it may have gone about as far again.
        } else if is_moving && is_within((least, most), tolerance + most - least) {
            Likeness::Moving
        } else {
            Likeness::Different
        }
    }

    fn part(&self, index: &impl serde_json::value::Index) -> Self {
        let parts =
            |values: &Vec<&'a Value>| values.iter().filter_map(|it| it.get(index)).collect();
        Self {
            seen: &self.seen[index],
            truths: parts(&self.truths),
            lately: self.lately.each_ref().map(parts),
        }
    }
}

fn range(values: &[&Value]) -> (f64, f64) {
    let numbers = values.iter().filter_map(|it| it.as_f64());
    numbers
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), it| (least.min(it), most.max(it)))
}
