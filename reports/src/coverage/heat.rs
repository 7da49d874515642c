//! Where players were on one map, on cells that grow so that their number stays bounded.

use std::collections::BTreeMap;

/// Cells begin this wide, and double. The result is the same in whatever order places are added.
const FINEST_M: u64 = 2;
const MOST_CELLS: usize = 8192;

#[derive(Debug, Default)]
pub(super) struct Heat {
    doublings: u32,
    /// Sightings, by column and row counted from the origin.
    pub(super) cells: BTreeMap<[i32; 2], u64>,
}

impl Heat {
    pub(super) fn with_cells_of(cell_m: u64) -> Self {
        Self { doublings: (cell_m / FINEST_M).max(1).ilog2().min(24), ..Self::default() }
    }

    pub(super) fn cell_m(&self) -> u64 {
        FINEST_M << self.doublings
    }

    pub(super) fn add(&mut self, at: [f64; 2], sightings: u64) {
        let cell = at.map(|metres| (metres / FINEST_M as f64).floor() as i32 >> self.doublings);
        *self.cells.entry(cell).or_default() += sightings;
        while self.cells.len() > MOST_CELLS {
            self.double();
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        while self.doublings < other.doublings {
            self.double();
        }
        let cell_m = other.cell_m() as f64;
        for (cell, sightings) in other.cells {
            self.add(cell.map(|at| f64::from(at) * cell_m), sightings);
        }
    }

    fn double(&mut self) {
        self.doublings += 1;
        for (cell, sightings) in std::mem::take(&mut self.cells) {
            *self.cells.entry(cell.map(|at| at >> 1)).or_default() += sightings;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heat_is_bounded_loses_no_sighting_and_adds_up_in_any_order() {
        let walk = |side: i32| {
            let mut heat = Heat::default();
            for at in 0..side * side {
                heat.add([at % side, at / side].map(|at| f64::from(2 * at - side)), 1);
            }
            heat
        };
        let [mut one, mut other] = [walk(30), walk(200)];
        one.merge(walk(200));
        other.merge(walk(30));
        assert_eq!(one.cells, other.cells);
        assert_eq!((one.cell_m(), one.cells.len()), (8, 2500));
        assert_eq!(one.cells.values().sum::<u64>(), 30 * 30 + 200 * 200);
    }
}
