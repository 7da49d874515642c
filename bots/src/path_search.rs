//! Finding a way over the walk grid, a slice at a time, so that a long search never delays a frame.
//!
//! It is A* by hand because a library's search cannot pause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::task::Poll;

use glam::{IVec2, Vec2};
use sim_shared::map::Map;
use sim_shared::movement::grid_cost;

/// Cells looked at between two frames: under a millisecond's work.
const SLICE: usize = 600;

/// A search that has looked at this many cells gives up, which bounds its memory.
const MOST_CELLS: usize = 500_000;

/// Wider than a body by what it can cut off a corner between probes, so a clear line is walkable.
const BERTH: f32 = 0.495;

/// How many cells ahead a walker looks for a straight line.
const LOOKAHEAD: usize = 48;

pub(crate) struct Search {
    goal: IVec2,
    open: BinaryHeap<Reverse<(u32, [i32; 2])>>,
    /// Each cell that has been reached, with its cost and the cell that it was reached from.
    reached: BTreeMap<[i32; 2], (u32, IVec2)>,
}

impl Search {
    pub(crate) fn new(from: IVec2, goal: IVec2) -> Self {
        Self {
            goal,
            open: [Reverse((0, from.into()))].into(),
            reached: [(from.into(), (0, from))].into(),
        }
    }

    /// Once it is ready: the middle of each cell from the goal back to the start, if there is a way.
    pub(crate) fn resume(&mut self, map: &Map) -> Poll<Option<Vec<Vec2>>> {
        for _ in 0..SLICE {
            let Some(Reverse((_, cell))) =
                self.open.pop().filter(|_| self.reached.len() < MOST_CELLS)
            else {
                return Poll::Ready(None);
            };
            let (cost, cell) = (self.reached[&cell].0, IVec2::from(cell));
            if cell == self.goal {
                let before =
                    |cell: &IVec2| Some(self.reached[&cell.to_array()].1).filter(|it| it != cell);
                return Poll::Ready(Some(
                    std::iter::successors(Some(cell), before).map(Map::centre).collect(),
                ));
            }
            for (next, step) in map.neighbours(cell) {
                self.reached.entry(next.into()).or_insert_with(|| {
                    // Overrating what is left finds a good way, if not the best, far sooner.
                    self.open
                        .push(Reverse((cost + step + 2 * grid_cost(next, self.goal), next.into())));
                    (cost + step, cell)
                });
            }
        }
        Poll::Pending
    }
}

pub(crate) fn is_straight(map: &Map, from: Vec2, to: Vec2) -> bool {
    map.sweep(from, to, BERTH) == to
}

/// Takes from the end of `way` the farthest point that can be walked to in a straight line.
pub(crate) fn next_leg(map: &Map, from: Vec2, path: &mut Vec<Vec2>) -> Option<Vec2> {
    let last = path.len().checked_sub(1)?;
    let mut ahead = (last.saturating_sub(LOOKAHEAD)..last).step_by(3);
    path.truncate(ahead.find(|at| is_straight(map, from, path[*at])).unwrap_or(last) + 1);
    path.pop()
}
