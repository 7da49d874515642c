//! Measures as bands, with labels above the plot that never collide.

use std::ops::Range;

use super::axes::{Axes, BOTTOM, TOP};
use super::canvas::{BANDS, INK, MUTED, Mark, SIZE, Text};
use crate::record::Measure;

/// The middle of each row of labels, the nearest to the plot first.
const ROWS: [i32; 2] = [TOP - 28, TOP - 64];
const SPACE: i32 = 16;

/// A label, the row that it is on, and the stretch that it takes.
struct Label {
    text: Text,
    row: usize,
    across: Range<i32>,
    /// The middle of its band.
    anchor: i32,
}

/// Draws the bands. Gives true if they had to be numbered, for want of room for their names.
pub(super) fn draw(measures: &[Measure], axes: &Axes, marks: &mut Vec<Mark>) -> bool {
    let mut anchors = Vec::new();
    for (measure, &tint) in measures.iter().zip(BANDS.iter().cycle()) {
        let (from, to) = (axes.x(measure.at_s), axes.x(measure.at_s + measure.duration_s));
        marks.push(Mark::Block((from, TOP), (to.max(from + 3), BOTTOM), tint));
        anchors.push((from + to) / 2);
    }
    let names = measures.iter().map(|measure| measure.name.clone());
    let mut labels = place(names.zip(anchors.iter().copied()), ROWS.len());
    let numbered = labels.len() < measures.len();
    if numbered {
        labels = place((1..).map(|number: usize| number.to_string()).zip(anchors), 1);
    }
    for Label { text, row, across, anchor } in &labels {
        let beneath = |other: &Label| other.row < *row && other.across.contains(anchor);
        if !labels.iter().any(beneath) {
            marks.push(Mark::Block((anchor - 1, ROWS[*row] + 19), (anchor + 1, TOP), MUTED));
        }
        marks.push(text.clone().starting_at((across.start, ROWS[*row])));
    }
    numbered
}

/// Puts each label over its anchor, on the first row that has room. Others are left out.
fn place(labels: impl Iterator<Item = (String, i32)>, rows: usize) -> Vec<Label> {
    let mut placed = Vec::<Label>::new();
    for (words, anchor) in labels {
        let text = Text::new(&words, 26.0, INK).within(300);
        let width = text.width();
        let spots = [0, width / 4, width * 2 / 5].into_iter().flat_map(|nudge| {
            let start = (anchor - width / 2 + nudge).clamp(SPACE, SIZE.0 as i32 - SPACE - width);
            (0..rows).map(move |row| (row, start..start + width))
        });
        let is_free = |(row, across): &(usize, Range<i32>)| {
            let mut neighbours = placed.iter().filter(|other| other.row == *row);
            neighbours.all(|Label { across: other, .. }| {
                other.end + SPACE <= across.start || across.end + SPACE <= other.start
            })
        };
        if let Some((row, across)) = spots.into_iter().find(is_free) {
            placed.push(Label { text, row, across, anchor });
        }
    }
    placed
}
