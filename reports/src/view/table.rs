//! A table that the terminal, Markdown and the page can each draw.

use botnight_events::Verdict;
use serde::Serialize;

use crate::words;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Table {
    pub title: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Column {
    /// Whose figures these are, if a peer's.
    pub over: String,
    pub name: String,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Words,
    Code,
    Figure,
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Cell {
    pub text: String,
    /// Its colour, which never says more than the text does.
    pub tone: Option<Verdict>,
}

impl Cell {
    pub(crate) fn toned(text: &str, tone: Verdict) -> Self {
        Self { tone: Some(tone), ..text.into() }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: words::line(text.as_ref()), tone: None }
    }
}

impl Table {
    pub(crate) fn new(title: &'static str, columns: &[(&str, Kind)]) -> Self {
        let column =
            |&(name, kind): &(&str, _)| Column { over: "".into(), name: name.into(), kind };
        Self { title, columns: columns.iter().map(column).collect(), rows: Vec::new() }
    }

    /// The table with `rows`, less the columns that they leave empty. None if there are no rows.
    pub(crate) fn filled(mut self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Option<Self> {
        self.rows = rows.into_iter().collect();
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[at].text.is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            }
        }
        (!self.rows.is_empty()).then_some(self)
    }

    /// At most `most` rows, and those in trouble before any other, with words for what is left out.
    pub(crate) fn shortened(&self, most: usize) -> (Self, Option<String>) {
        let is_calm = |row: &[Cell]| row.iter().all(|cell| cell.tone <= Some(Verdict::Pass));
        let mut kept: Vec<usize> = (0..self.rows.len()).collect();
        kept.sort_by_key(|&at| is_calm(&self.rows[at]));
        let left_out = kept.split_off(most.min(kept.len())).len();
        kept.sort_unstable();
        let rows = kept.into_iter().map(|at| self.rows[at].clone()).collect();
        let remark = format!("and {} in report.html", words::counted(left_out, "more row"));
        (Self { rows, columns: self.columns.clone(), ..*self }, (left_out > 0).then_some(remark))
    }
}
