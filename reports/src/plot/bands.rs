//! Measures as bands, with a row of labels above the plot that never collide.

use super::axes::{Axes, BOTTOM, TOP};
use super::canvas::{BANDS, INK, MUTED, Mark, SIZE, Text};
use crate::record::Measure;

const ROW: i32 = TOP - 44;
const SPACE: i32 = 22;
const WIDTH: i32 = SIZE.0 as i32;
/// At most this many measures are labelled by number.
const NUMBERS: usize = 15;

struct Label {
    text: Text,
    /// The middle of its band.
    anchor: i32,
}

/// Draws the bands. Gives true if they had to be numbered, for want of room for their names.
pub(super) fn draw(measures: &[Measure], axes: &Axes, marks: &mut Vec<Mark>) -> bool {
    let mut labels = Vec::new();
    for (measure, &tint) in measures.iter().zip(BANDS.iter().cycle()) {
        let (from, to) = (axes.x(measure.at_s), axes.x(measure.at_s + measure.duration_s));
        marks.push(Mark::Block((from, TOP), (to.max(from + 3), BOTTOM), tint));
        let text = Text::new(&measure.name, 26.0, INK).within(320);
        labels.push(Label { text, anchor: (from + to) / 2 });
    }
    let numbered = labels.iter().map(|it| it.text.width() + SPACE).sum::<i32>() > WIDTH - SPACE;
    if numbered {
        let all = (1..).zip(labels).step_by(measures.len().div_ceil(NUMBERS));
        let number = |n: u32| Text::new(&n.to_string(), 26.0, INK);
        labels = all.map(|(n, label)| Label { text: number(n), ..label }).collect();
    }
    labels.sort_by_key(|label| label.anchor);
    let wanted: Vec<_> = labels.iter().map(|it| (it.anchor, it.text.width() + SPACE)).collect();
    for (Label { text, anchor }, middle) in labels.into_iter().zip(spread(&wanted)) {
        let reach = text.width() / 3;
        let nearest = anchor.clamp(middle - reach, middle + reach);
        marks.push(Mark::Leader((nearest, ROW + 21), (anchor, TOP), MUTED));
        marks.push(text.centred_at((middle, ROW)));
    }
    numbered
}

/// The middles of things with these wanted middles and widths, moved apart until none overlap.
/// It is the mean of pushing them rightwards and leftwards, so a crowd stays around its place.
fn spread(wanted: &[(i32, i32)]) -> Vec<i32> {
    let mirrored: Vec<_> = wanted.iter().rev().map(|&(x, width)| (WIDTH - x, width)).collect();
    let leftwards = push_rightwards(&mirrored).into_iter().rev().map(|x| WIDTH - x);
    push_rightwards(wanted).into_iter().zip(leftwards).map(|(a, b)| a.midpoint(b)).collect()
}

fn push_rightwards(wanted: &[(i32, i32)]) -> Vec<i32> {
    let mut free = SPACE / 2;
    let mut needed: i32 = wanted.iter().map(|(_, width)| width).sum();
    let place = |&(middle, width): &(i32, i32)| {
        let start = (middle - width / 2).min(WIDTH - SPACE / 2 - needed).max(free);
        (free, needed) = (start + width, needed - width);
        start + width / 2
    };
    wanted.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_crowded_labels_move_and_none_overlap_or_leave_the_plot() {
        assert_eq!(spread(&[(200, 100), (700, 100), (700, 100)]), [200, 650, 750]);
        for anchor in [0, 700, WIDTH] {
            let middles = spread(&[(anchor, 140); 10]);
            assert!(middles.windows(2).all(|pair| pair[1] - pair[0] >= 140), "{middles:?}");
            assert!(middles[0] >= 70 && middles[9] <= WIDTH - 70, "{middles:?}");
        }
    }
}
