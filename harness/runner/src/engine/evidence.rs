//! What each check has judged and skipped so far.

use std::collections::BTreeMap;

use botnight_events::{CheckStatus, Evidence, Skipped, Verdict};

/// How many different things are listed as skipped for one check. The rest are counted.
const MOST_LISTED: usize = 50;

/// The evidence of one run, by the check's name.
#[derive(Default)]
pub(crate) struct EvidenceLog(BTreeMap<String, Entry>);

#[derive(Default)]
struct Entry {
    judged: u64,
    skipped: Vec<Skipped>,
    unlisted: u64,
    /// The worst of its findings, before `expect_fail`.
    verdict: Option<Verdict>,
}

impl EvidenceLog {
    pub(crate) fn judged(&mut self, check: &str, count: u64) {
        let entry = self.entry(check);
        entry.judged = entry.judged.saturating_add(count);
    }

    pub(crate) fn skipped(&mut self, check: &str, skipped: Skipped) {
        let entry = self.entry(check);
        let is_full = entry.skipped.len() == MOST_LISTED;
        let is_alike = |it: &&mut Skipped| it.what == skipped.what && it.why == skipped.why;
        match entry.skipped.iter_mut().find(is_alike) {
            Some(known) => known.count = known.count.saturating_add(skipped.count),
            None if is_full => entry.unlisted = entry.unlisted.saturating_add(skipped.count),
            None => entry.skipped.push(skipped),
        }
    }

    pub(crate) fn found(&mut self, check: &str, verdict: Verdict) {
        let entry = self.entry(check);
        entry.verdict = entry.verdict.max(Some(verdict));
    }

    /// How a check that was on has ended.
    pub(crate) fn conclude(&mut self, check: &str) -> Evidence {
        let Entry { judged, mut skipped, unlisted, verdict } =
            self.0.remove(check).unwrap_or_default();
        let status = match verdict {
            Some(Verdict::Fail) => CheckStatus::Failed,
            None if judged > 0 => CheckStatus::Passed,
            _ => CheckStatus::Unexercised,
        };
        if unlisted > 0 {
            let mut rest = Skipped::new("others", format!("only {MOST_LISTED} are listed"));
            rest.count = unlisted;
            skipped.push(rest);
        }
        // What was found wrong was judged, even by a check that had counted nothing yet.
        let mut evidence =
            Evidence::new(status, judged.max((status == CheckStatus::Failed).into()));
        evidence.skipped = skipped;
        evidence
    }

    fn entry(&mut self, check: &str) -> &mut Entry {
        if !self.0.contains_key(check) {
            self.0.insert(check.into(), Entry::default());
        }
        self.0.get_mut(check).expect("it was just put there")
    }
}
