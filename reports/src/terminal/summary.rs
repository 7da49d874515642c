//! The summary that ends a command.

use std::path::Path;

use botnight_events::Verdict;
use console::Style;

use super::{Look, Terminal, grid, tone};
use crate::view::{Failure, FindingView, Overview, RunView, Table};
use crate::words;

pub(super) const INDENT: usize = 2;
const ROWS_SHOWN: usize = 30;
/// Of the checks, of the invariants and of the budgets of many runs.
const TOTALS_SHOWN: usize = 15;

/// The summary of `runs`, or if there are none to tell of, that of scenarios and causes.
pub(crate) fn summary(
    on: &Terminal,
    all: &Overview,
    runs: &[RunView],
    page: Option<&Path>,
) -> String {
    let mut sheet = Sheet::new(on);
    runs.iter().for_each(|run| sheet.run(run));
    if runs.is_empty() {
        all.scenarios.iter().for_each(|table| sheet.table(0, table, usize::MAX));
        all.evidence.iter().for_each(|table| sheet.table(0, table, TOTALS_SHOWN));
        all.failures.iter().for_each(|failure| sheet.failure(failure));
        all.more_failures.iter().for_each(|more| sheet.paragraph(0, more, &Style::new()));
    }
    sheet.line(0, "");
    page.into_iter().for_each(|page| sheet.page(page));
    sheet.verdict(all.verdict, &all.counts, all.not_exercised.as_deref());
    if let Some(why) = &all.partial {
        sheet.wrapped(INDENT, &format!("partial: {why}"), &tone(Verdict::Unknown));
    }
    sheet.text
}

/// Text that is being laid out for the terminal.
pub(super) struct Sheet {
    look: Look,
    pub(super) text: String,
}

impl Sheet {
    pub(super) fn new(on: &Terminal) -> Self {
        Self { look: on.look, text: String::new() }
    }

    pub(super) fn page(&mut self, page: &Path) {
        self.line(0, &format!("report: {}", words::harmless(&page.to_string_lossy())));
    }

    /// On one line however long, so that a pass is never read without what it did not cover.
    pub(super) fn verdict(&mut self, verdict: Verdict, counts: &str, not_exercised: Option<&str>) {
        let word = self.look.paint(&verdict.to_string().to_uppercase(), tone(verdict).bold());
        let mut line = format!("{word} {}", self.look.paint(counts, Style::new().bold()));
        if let Some(names) = not_exercised.filter(|_| verdict == Verdict::Pass) {
            line += &format!("; {}", self.look.paint(names, tone(Verdict::Unknown)));
        }
        self.line(0, &line);
    }

    fn run(&mut self, run: &RunView) {
        self.heading(run.verdict, &format!("{} ({})", run.title, run.timing));
        run.remarks.iter().for_each(|remark| self.wrapped(INDENT, remark, &Style::new()));
        run.tables.iter().for_each(|table| self.table(INDENT, table, ROWS_SHOWN));
        for finding in &run.findings {
            self.paragraph(INDENT, &finding.heading, &tone(finding.verdict).bold());
            self.message(finding);
        }
        run.more_findings.iter().for_each(|more| self.paragraph(INDENT, more, &Style::new()));
        if run.in_trouble {
            self.line(0, "");
            self.rerun(&run.rerun);
        }
    }

    fn failure(&mut self, failure: &Failure) {
        self.heading(failure.verdict, &format!("{}, {}", failure.scenario, failure.cause));
        self.wrapped(INDENT, &failure.runs, &Style::new());
        let example = format!("seed {}: {}", failure.seed, failure.example.heading);
        self.wrapped(INDENT, &example, &Style::new());
        self.message(&failure.example);
        self.rerun(&failure.rerun);
    }

    fn message(&mut self, finding: &FindingView) {
        finding.message.iter().for_each(|line| self.wrapped(2 * INDENT, line, &Style::new()));
        for line in &finding.log_tail {
            for part in grid::wrap(line, self.look.width - 3 * INDENT) {
                self.line(2 * INDENT, &self.look.paint(&format!("| {part}"), Style::new().dim()));
            }
        }
    }

    /// On one line however long, so that it can be copied.
    fn rerun(&mut self, command: &str) {
        if !command.is_empty() {
            self.line(INDENT, &format!("rerun: {}", self.look.paint(command, Style::new().bold())));
        }
    }

    pub(super) fn table(&mut self, indent: usize, table: &Table, most_rows: usize) {
        let (table, left_out) = table.shortened(most_rows);
        self.paragraph(indent, table.title, &Style::new().bold());
        let indent = indent + INDENT;
        let look = Look { width: self.look.width - indent, ..self.look };
        grid::lines(&table, look).iter().chain(&left_out).for_each(|line| self.line(indent, line));
    }

    pub(super) fn heading(&mut self, verdict: Verdict, text: &str) {
        let word = verdict.to_string().to_uppercase();
        let mut lead = self.look.paint(&word, tone(verdict).bold());
        self.line(0, "");
        for line in grid::wrap(text, self.look.width - word.len() - 1) {
            self.line(0, &format!("{lead} {}", self.look.paint(&line, Style::new().bold())));
            lead = " ".repeat(word.len());
        }
    }

    pub(super) fn paragraph(&mut self, indent: usize, text: &str, style: &Style) {
        self.line(0, "");
        self.wrapped(indent, text, style);
    }

    pub(super) fn wrapped(&mut self, indent: usize, text: &str, style: &Style) {
        for line in grid::wrap(text, self.look.width - indent) {
            self.line(indent, &self.look.paint(&line, style.clone()));
        }
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.text += format!("{:indent$}{text}", "").trim_end();
        self.text.push('\n');
    }
}
