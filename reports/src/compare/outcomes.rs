//! Whether a scenario's runs fail more than they did. Figures cannot tell: a run that fails may end
//! early, and then they flatter it.

use std::collections::BTreeSet;

use botnight_events::{Clock, Verdict};

use super::scenario::Note;
use super::side::Played;
use crate::words;

/// A note on the runs that failed, and one on those that could not be judged, if there are any.
pub(super) fn notes(base: &Played, new: &Played, clock: Clock, alpha: f64) -> Vec<Note> {
    let note = |verdict, what: &str| {
        let [before, after] = [base, new].map(|side| Share::of(side, verdict));
        if before.count + after.count == 0 {
            return None;
        }
        let mut text = format!("{after} new runs {what}");
        text.extend((before.of > 0).then(|| format!(", and {before} base runs")));
        let broken = Vec::from_iter(&seeds(base, Verdict::Pass) & &seeds(new, verdict));
        let new_check = new.failed_checks.difference(&base.failed_checks).next();
        let (worst, why) = if clock == Clock::Virtual && !broken.is_empty() {
            (verdict, format!(": {} passed before", words::seeds(&broken)))
        } else if before.count == 0 {
            (verdict, String::new())
        } else if let Some(check) = new_check.filter(|_| verdict == Verdict::Fail) {
            (verdict, format!(": no base run failed `{check}`"))
        } else if after.count * before.of <= before.count * after.of {
            (Verdict::Skipped, String::new())
        } else if chance_of_so_many(before, after) < alpha {
            (verdict, String::new())
        } else {
            (Verdict::Unknown, ": chance could explain the rise, so raise --repeat".into())
        };
        Some(Note::new(worst, &(text + &why)))
    };
    let notes = [note(Verdict::Fail, "failed"), note(Verdict::Unknown, "could not be judged")];
    notes.into_iter().flatten().collect()
}

fn seeds(side: &Played, verdict: Verdict) -> BTreeSet<u64> {
    side.runs.iter().filter(|(_, it)| *it == verdict).map(|(seed, _)| *seed).collect()
}

/// Some of one side's runs.
#[derive(Clone, Copy)]
struct Share {
    count: usize,
    of: usize,
}

impl Share {
    fn of(side: &Played, verdict: Verdict) -> Self {
        Self { count: side.count(verdict), of: side.runs.len() }
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}", self.count, self.of)
    }
}

/// Fisher's exact test: the chance that the new side gets at least its count, were the sides alike.
fn chance_of_so_many(base: Share, new: Share) -> f64 {
    let (count, of) = (base.count + new.count, base.of + new.of);
    let mut ln_factorials = vec![0.0; of + 1];
    (1..=of).for_each(|n| ln_factorials[n] = ln_factorials[n - 1] + (n as f64).ln());
    let ln_ways = |n: usize, k: usize| ln_factorials[n] - ln_factorials[k] - ln_factorials[n - k];
    let chance = |k| (ln_ways(new.of, k) + ln_ways(base.of, count - k) - ln_ways(of, count)).exp();
    (new.count..=count.min(new.of)).map(chance).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fishers_test_gives_the_tea_tasters_17_in_70() {
        let chance = chance_of_so_many(Share { count: 1, of: 4 }, Share { count: 3, of: 4 });
        assert!((chance - 17.0 / 70.0).abs() < 1e-12, "{chance}");
    }
}
