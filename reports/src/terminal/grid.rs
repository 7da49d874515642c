//! Tables as lines of text that fit the terminal.

use console::{Alignment, Style, measure_text_width, pad_str};

use super::{Look, tone};
use crate::view::{Cell, Kind, Table};

const GUTTER: usize = 2;
/// Wrapping makes no column narrower than this.
const NARROWEST: usize = 14;

/// Words wrap to fit `look`. Figures that still do not fit go on in a second table.
pub(super) fn lines(table: &Table, look: Look) -> Vec<String> {
    let widths = widths(table, look.width);
    // The columns up to the first of words say which row it is.
    let keys = table.columns.iter().position(|it| it.kind != Kind::Figure).map_or(0, |at| at + 1);
    let (mut lines, mut next) = (Vec::new(), keys);
    loop {
        let mut shown: Vec<usize> = (0..keys).collect();
        let mut used: usize = widths[..keys].iter().map(|width| width + GUTTER).sum();
        while next < widths.len() && (shown.len() == keys || used + widths[next] <= look.width) {
            shown.push(next);
            used += widths[next] + GUTTER;
            next += 1;
        }
        let grid = Grid { table, look, shown, widths: &widths };
        lines.extend(grid.header());
        lines.extend(table.rows.iter().flat_map(|row| grid.row(row)));
        if next == widths.len() {
            return lines;
        }
        lines.push(String::new());
    }
}

fn widths(table: &Table, room: usize) -> Vec<usize> {
    let natural = table.columns.iter().enumerate().map(|(at, column)| {
        let texts = table.rows.iter().map(|row| &row[at].text).chain([&column.over, &column.name]);
        texts.map(|text| measure_text_width(text)).fold(1, usize::max).min(room)
    });
    let mut widths: Vec<usize> = natural.collect();
    while widths.iter().map(|width| width + GUTTER).sum::<usize>() > room + GUTTER {
        let wraps = |at: &usize| table.columns[*at].kind != Kind::Figure && widths[*at] > NARROWEST;
        let Some(widest) = (0..widths.len()).filter(wraps).max_by_key(|at| widths[*at]) else {
            break;
        };
        widths[widest] -= 1;
    }
    widths
}

/// Some of a table's columns.
struct Grid<'a> {
    table: &'a Table,
    look: Look,
    shown: Vec<usize>,
    widths: &'a [usize],
}

impl Grid<'_> {
    fn header(&self) -> impl Iterator<Item = String> {
        let columns = &self.table.columns;
        let lines =
            [self.line(|at| columns[at].over.clone()), self.line(|at| columns[at].name.clone())];
        let lines = lines.into_iter().filter(|line| !line.is_empty());
        lines.map(|line| self.look.paint(&line, Style::new().dim()))
    }

    fn row(&self, cells: &[Cell]) -> Vec<String> {
        let wrapped: Vec<_> =
            cells.iter().zip(self.widths).map(|(it, w)| wrap(&it.text, *w)).collect();
        let height = self.shown.iter().map(|at| wrapped[*at].len()).max().unwrap_or(0);
        let part = |at: usize, line: usize| match (wrapped[at].get(line), cells[at].tone) {
            (Some(text), Some(verdict)) => self.look.paint(text, tone(verdict)),
            (text, _) => text.cloned().unwrap_or_default(),
        };
        (0..height).map(|line| self.line(|at| part(at, line))).collect()
    }

    fn line(&self, text: impl Fn(usize) -> String) -> String {
        let padded = self.shown.iter().map(|&at| {
            let is_figure = self.table.columns[at].kind == Kind::Figure;
            let side = if is_figure { Alignment::Right } else { Alignment::Left };
            pad_str(&text(at), self.widths[at], side, None).into_owned()
        });
        padded.collect::<Vec<_>>().join(&" ".repeat(GUTTER)).trim_end().into()
    }
}

/// Breaks at spaces alone, so that names with hyphens stay whole.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}
