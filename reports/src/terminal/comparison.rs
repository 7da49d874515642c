//! A comparison as text.

use std::path::Path;

use botnight_events::Verdict;
use console::Style;

use super::summary::{INDENT, Sheet};
use super::{Terminal, tone};
use crate::compare::ComparisonView;

pub(crate) fn comparison(on: &Terminal, view: &ComparisonView, page: &Path) -> String {
    let mut sheet = Sheet::new(on);
    for scenario in &view.scenarios {
        sheet.heading(scenario.verdict, &scenario.title);
        sheet.wrapped(INDENT, &scenario.counts, &Style::new());
        for note in &scenario.notes {
            sheet.wrapped(INDENT, &note.text, &tone(note.verdict));
        }
        scenario.brief.iter().for_each(|table| sheet.table(0, table, usize::MAX));
        scenario.left_out.iter().for_each(|more| sheet.wrapped(INDENT, more, &Style::new()));
    }
    for warning in &view.warnings {
        sheet.paragraph(0, &format!("warning: {warning}"), &tone(Verdict::Unknown));
    }
    sheet.paragraph(0, &format!("base: {}, new: {}", view.base, view.new), &Style::new());
    sheet.page(page);
    sheet.verdict(view.verdict, &view.headline, view.not_exercised.as_deref());
    sheet.text
}
