//! Evidence in words and tables: what a verdict covers, and what it does not.

use std::cmp::Reverse;

use botnight_events::{CheckStatus, Verdict};
use serde::Serialize;

use super::table::Kind::{Code, Figure, Words};
use super::table::{Cell, Table};
use crate::evidence::{Source, Total, Totals};
use crate::words;

/// How many different things that were skipped a cell names.
const SKIPS_NAMED: usize = 3;
/// How many unexercised invariants a line names, and how many budgets. It names every check.
const EXPRESSIONS_NAMED: usize = 2;

/// One check, invariant or budget, over one run or many.
#[derive(Debug, Serialize)]
pub(crate) struct EvidenceRow {
    source: &'static str,
    name: String,
    /// Such as `passed`, or `3 unexercised, 17 passed`.
    status: Cell,
    judged: u64,
    skipped: String,
}

impl EvidenceRow {
    pub(crate) fn all(totals: &Totals) -> impl Iterator<Item = Self> {
        Source::ALL.into_iter().flat_map(|source| Self::all_from(totals, source))
    }

    fn all_from(totals: &Totals, source: Source) -> impl Iterator<Item = Self> {
        totals.from(source).map(move |(name, total)| Self {
            source: source.noun(),
            name: words::line(name),
            status: status(total),
            judged: total.judged,
            skipped: skipped(total),
        })
    }

    /// Such as `check health: passed, judged 12; skipped 2 × an error line (it is allowed)`.
    fn line(&self) -> String {
        let Self { source, name, status, judged, skipped } = self;
        let lead = if skipped.is_empty() { "" } else { "; skipped " };
        format!("{source} {name}: {}, judged {judged}{lead}{skipped}", status.text)
    }
}

/// A line for each check, invariant and budget, and a last one for what was not exercised.
pub(crate) fn evidence_lines(totals: &Totals) -> String {
    let lines = EvidenceRow::all(totals).map(|row| row.line());
    Vec::from_iter(lines.chain(not_exercised(totals))).join("\n")
}

pub(super) fn table(totals: &Totals, source: Source) -> Option<Table> {
    let title = match source {
        Source::Check => "Checks",
        Source::Invariant => "Invariants",
        Source::Budget => "Budgets",
    };
    let columns =
        [(source.noun(), Code), ("status", Words), ("judged", Figure), ("skipped", Words)];
    Table::new(title, &columns).filled(EvidenceRow::all_from(totals, source).map(|row| {
        vec![row.name.into(), row.status, row.judged.to_string().into(), row.skipped.into()]
    }))
}

fn status(total: &Total) -> Cell {
    let counted = |(status, runs): (CheckStatus, usize)| match total.runs() {
        1 => status.to_string(),
        _ => format!("{runs} {status}"),
    };
    let tone = match total.statuses().next() {
        Some((CheckStatus::Passed, _)) => Verdict::Pass,
        Some((CheckStatus::Failed, _)) => Verdict::Fail,
        _ => Verdict::Unknown,
    };
    Cell::toned(&Vec::from_iter(total.statuses().map(counted)).join(", "), tone)
}

/// The commonest, and a count of the rest, so that the figures add up to all that was skipped.
pub(super) fn skipped(total: &Total) -> String {
    let mut skips = Vec::from_iter(&total.skips);
    skips.sort_by_key(|(_, count)| Reverse(**count));
    skips.truncate(SKIPS_NAMED);
    let rest = skips.iter().fold(total.skipped, |rest, (_, count)| rest.saturating_sub(**count));
    let named = skips.into_iter().map(|((what, why), count)| {
        format!("{count} × {} ({})", words::clipped(what, 160), words::clipped(why, 160))
    });
    Vec::from_iter(named.chain((rest > 0).then(|| format!("and {rest} more")))).join("; ")
}

/// Such as `not exercised: converges (in 3 of 20 runs), ledger (off)`. None if all was.
pub(crate) fn not_exercised(totals: &Totals) -> Option<String> {
    let mut names = Vec::new();
    for source in Source::ALL {
        let mut idle = Vec::from_iter(totals.from(source).filter(|(_, it)| idle_runs(it) > 0));
        idle.sort_by_key(|(_, total)| idle_runs(total) < total.runs());
        let most = if source == Source::Check { usize::MAX } else { EXPRESSIONS_NAMED };
        let more = idle.split_off(most.min(idle.len())).len();
        names.extend(idle.into_iter().map(|(name, total)| idle_name(source, name, total)));
        names.extend((more > 0).then(|| words::counted(more, &format!("more {}", source.noun()))));
    }
    (!names.is_empty()).then(|| format!("not exercised: {}", names.join(", ")))
}

fn idle_runs(total: &Total) -> usize {
    total.runs_with(CheckStatus::Unexercised) + total.runs_with(CheckStatus::Off)
}

fn idle_name(source: Source, name: &str, total: &Total) -> String {
    let name = match (source, words::clipped(name, 60)) {
        (Source::Check, name) => name,
        (_, expression) => format!("{} `{expression}`", source.noun()),
    };
    let (idle, runs) = (idle_runs(total), total.runs());
    match (total.runs_with(CheckStatus::Off) == idle, idle == runs) {
        (false, true) => name,
        (true, true) => format!("{name} (off)"),
        (false, false) => format!("{name} (in {idle} of {runs} runs)"),
        (true, false) => format!("{name} (off in {idle} of {runs} runs)"),
    }
}
