//! Where times and values fall on a plot.

use std::ops::Range;

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::{GRID, MUTED, Mark, Text};

pub(super) const LEFT: i32 = 160;
pub(super) const TOP: i32 = 205;
pub(super) const BOTTOM: i32 = 760;

/// Time runs across. Milliseconds run up by powers of ten, so a baseline and a freeze both show.
#[derive(Debug)]
pub(super) struct Axes {
    pub right: i32,
    duration_s: f64,
    /// The logarithms of the values at the bottom and the top.
    decades: Range<f64>,
}

impl Axes {
    /// The value axis runs from `floor` to 10 s, and only ever grows by whole decades to hold
    /// `values`. Plots of two runs thus mostly share it, and can be compared by eye.
    pub(super) fn new(right: i32, duration_s: f64, floor: f64, values: Range<f64>) -> Self {
        let bottom = values.start.clamp(0.01, floor).log10().floor();
        // The worst value's label needs room above it.
        let top = (values.end * 4.0).clamp(1e4, 1e12).log10().ceil();
        Self { right, duration_s: duration_s.max(0.001), decades: bottom..top }
    }

    pub(super) fn x(&self, at_s: f64) -> i32 {
        let share = (at_s / self.duration_s).clamp(0.0, 1.0);
        LEFT + (share * f64::from(self.right - LEFT)).round() as i32
    }

    pub(super) fn y(&self, value_ms: f64) -> i32 {
        let Range { start, end } = self.decades;
        let share = ((value_ms.max(0.0).log10() - start) / (end - start)).clamp(0.0, 1.0);
        BOTTOM - (share * f64::from(BOTTOM - TOP)).round() as i32
    }

    /// Each power of ten, and where there is room, three times it.
    fn gridlines(&self) -> impl Iterator<Item = f64> {
        let Range { start, end } = self.decades;
        let factors = if end - start <= 4.0 { &[1.0, 3.0][..] } else { &[1.0] };
        let powers = (start as i32..=end as i32).map(|power| 10f64.powi(power));
        let values = powers.flat_map(move |power| factors.iter().map(move |it| it * power));
        let values = values.filter(move |value| value.log10() <= end);
        values.map(|value| (value * 100.0).round() / 100.0)
    }

    /// Draws the value axis alone.
    pub(super) fn draw_values(&self, marks: &mut Vec<Mark>) {
        for value in self.gridlines() {
            let y = self.y(value);
            let label = match value {
                ..1000.0 => format!("{value} ms"),
                _ => format!("{} s", value / 1000.0),
            };
            marks.push(Mark::Block((LEFT, y - 1), (self.right, y + 1), GRID));
            marks.push(Text::new(&label, 28.0, MUTED).ending_at((LEFT - 16, y)));
        }
        marks.push(Mark::Block((LEFT, BOTTOM - 1), (self.right, BOTTOM + 1), MUTED));
    }

    pub(super) fn tick(x: i32, label: &str, marks: &mut Vec<Mark>) {
        marks.push(Mark::Block((x - 1, BOTTOM), (x + 1, BOTTOM + 10), MUTED));
        marks.push(Text::new(label, 28.0, MUTED).centred_at((x, BOTTOM + 34)));
    }

    pub(super) fn draw(&self, marks: &mut Vec<Mark>) {
        self.draw_values(marks);
        let (unit, unit_s) = match self.duration_s {
            ..600.0 => ("s", 1.0),
            ..36_000.0 => ("min", 60.0),
            _ => ("h", 3600.0),
        };
        for tick in RangedCoordf64::from(0.0..self.duration_s / unit_s).key_points(8usize) {
            let label = format!("{} {unit}", (tick * 1e6).round() / 1e6);
            Self::tick(self.x(tick * unit_s), &label, marks);
        }
    }
}
