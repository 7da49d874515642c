//! Which open cells can be reached from which, so that nobody searches for a way that is not there.
//!
//! Each row is kept as its runs of open cells, joined to the runs that they touch in the row before.

use std::ops::Range;

use glam::IVec2;

use super::Ground;

#[derive(Debug, Default)]
pub(super) struct Regions {
    /// Which runs each row has.
    rows: Vec<Range<usize>>,
    runs: Vec<Run>,
}

#[derive(Debug)]
struct Run {
    cells: Range<i32>,
    /// A run of the same region, or this one if it stands for the region.
    parent: u32,
    /// How many runs it stands for.
    size: u32,
}

impl Regions {
    /// Adds the next row of the map.
    pub(super) fn add_row(&mut self, row: &[Ground]) {
        let mut above = self.rows.last().cloned().unwrap_or_default();
        let (first, mut x) = (self.runs.len(), 0);
        for stretch in row.chunk_by(|a, b| a == b) {
            let cells = x..x + stretch.len() as i32;
            x = cells.end;
            if stretch[0] != Ground::Land {
                continue;
            }
            let run = self.runs.len();
            self.runs.push(Run { cells: cells.clone(), parent: run as u32, size: 1 });
            above.start += self.runs[above.clone()].partition_point(|r| r.cells.end <= cells.start);
            for other in above.clone() {
                if self.runs[other].cells.start >= cells.end {
                    break;
                }
                self.join(run, other);
            }
        }
        self.rows.push(first..self.runs.len());
    }

    /// The region of a cell, counted from the map's corner, if the cell is open.
    pub(super) fn of(&self, cell: IVec2) -> Option<usize> {
        let row = self.rows.get(usize::try_from(cell.y).ok()?)?.clone();
        row.into_iter()
            .find(|run| self.runs[*run].cells.contains(&cell.x))
            .map(|run| self.root(run))
    }

    fn root(&self, mut run: usize) -> usize {
        while self.runs[run].parent as usize != run {
            run = self.runs[run].parent as usize;
        }
        run
    }

    fn join(&mut self, a: usize, b: usize) {
        let mut roots = [self.root(a), self.root(b)];
        roots.sort_by_key(|root| self.runs[*root].size);
        let [small, large] = roots;
        if small != large {
            self.runs[small].parent = large as u32;
            self.runs[large].size += self.runs[small].size;
        }
    }
}
