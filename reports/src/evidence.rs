//! What the checks, invariants and budgets of one run or of many have judged, added up.

use std::collections::BTreeMap;

use botnight_events::{CheckStatus, Evidence};

use crate::record::Run;

/// How many different things that were skipped are told apart, for one check.
const SKIPS_KEPT: usize = 256;

/// Every status, the most pressing first.
pub(crate) const STATUSES: [CheckStatus; 4] =
    [CheckStatus::Failed, CheckStatus::Unexercised, CheckStatus::Off, CheckStatus::Passed];

/// What gives evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Check,
    Invariant,
    Budget,
}

impl Source {
    pub(crate) const ALL: [Self; 3] = [Self::Check, Self::Invariant, Self::Budget];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Invariant => "invariant",
            Self::Budget => "budget",
        }
    }
}

/// By name or expression. It does not depend on the order in which runs are added.
#[derive(Debug, Default)]
pub(crate) struct Totals(BTreeMap<(Source, String), Total>);

/// The evidence of one check, invariant or budget.
#[derive(Debug, Default)]
pub(crate) struct Total {
    /// How many runs ended with each of [`STATUSES`].
    runs: [usize; STATUSES.len()],
    pub judged: u64,
    /// How many times anything was skipped.
    pub skipped: u64,
    /// The same by what and why, for the first [`SKIPS_KEPT`] of those in alphabetical order.
    pub skips: BTreeMap<(String, String), u64>,
}

impl Totals {
    pub(crate) fn of(run: &Run) -> Self {
        let mut totals = Self::default();
        totals.add_run(run.evidence());
        totals
    }

    /// A budget that several measures have counts as one run, with its most pressing status.
    pub(crate) fn add_run<'a>(
        &mut self,
        run: impl IntoIterator<Item = (Source, &'a str, &'a Evidence)>,
    ) {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (source, name, evidence) in run {
            by_name.entry((source, name)).or_default().push(evidence);
        }
        for ((source, name), evidence) in by_name {
            self.0.entry((source, name.into())).or_default().add_run(&evidence);
        }
    }

    pub(crate) fn from(&self, source: Source) -> impl Iterator<Item = (&str, &Total)> {
        let own = self.0.iter().filter(move |((of, _), _)| *of == source);
        own.map(|((_, name), total)| (name.as_str(), total))
    }
}

impl Total {
    pub(crate) fn add_run(&mut self, evidence: &[&Evidence]) {
        let is_had = |status: &CheckStatus| evidence.iter().any(|it| it.status == *status);
        if let Some(at) = STATUSES.iter().position(is_had) {
            self.runs[at] += 1;
        }
        for Evidence { judged, skipped, .. } in evidence {
            self.judged = self.judged.saturating_add(*judged);
            for skip in skipped {
                self.skipped = self.skipped.saturating_add(skip.count);
                let count = self.skips.entry((skip.what.clone(), skip.why.clone())).or_default();
                *count = count.saturating_add(skip.count);
                if self.skips.len() > SKIPS_KEPT {
                    self.skips.pop_last();
                }
            }
        }
    }

    pub(crate) fn runs(&self) -> usize {
        self.runs.iter().sum()
    }

    /// Each status that some run had, the most pressing first, and how many had it.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = (CheckStatus, usize)> {
        STATUSES.into_iter().zip(self.runs).filter(|(_, runs)| *runs > 0)
    }

    pub(crate) fn runs_with(&self, status: CheckStatus) -> usize {
        self.statuses().find(|(had, _)| *had == status).map_or(0, |(_, runs)| runs)
    }
}
