//! A map as seen from above, so that pages can draw it without the game.

use std::io::Cursor;

use botnight_probe::Opaque;
use serde::{Deserialize, Serialize};

/// The most cells that a raster may have. It bounds what a damaged recording can ask for.
const MOST_CELLS: usize = 1 << 22;

/// What covers a map, and how high it lies. Both rasters span the whole of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// As in an entity's `map` field.
    pub name: String,
    /// The least x and z, in metres.
    pub corner_m: [f64; 2],
    /// The length along x and along z, in metres.
    pub size_m: [f64; 2],
    /// The kinds of ground. `land`, `water`, `mountain`, `wall` and `door` have colours of their own.
    pub kinds: Vec<String>,
    /// For each cell, an index into `kinds`.
    pub ground: Raster,
    /// For each cell, the number of steps above the map's lowest point.
    pub height: Raster,
    /// One of those steps, in metres.
    pub height_step_m: f64,
}

/// A [`Grid`] as it is stored: a 16-bit greyscale PNG file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raster(Opaque);

/// A number for each cell of a rectangle, with x along a row and z from row to row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grid {
    columns: usize,
    cells: Vec<u16>,
}

impl Grid {
    /// Asks `cell` for each column and row. A grid has at least one of both.
    pub fn new([columns, rows]: [usize; 2], mut cell: impl FnMut(usize, usize) -> u16) -> Self {
        let (columns, rows) = (columns.max(1), rows.max(1));
        let cells = (0..columns * rows).map(|at| cell(at % columns, at / columns)).collect();
        Self { columns, cells }
    }

    /// How many columns and rows it has.
    pub fn size(&self) -> [usize; 2] {
        [self.columns, self.cells.len() / self.columns]
    }

    /// A cell, or the nearest one if that is beyond the grid.
    pub fn get(&self, column: usize, row: usize) -> u16 {
        let [columns, rows] = self.size();
        self.cells[row.min(rows - 1) * columns + column.min(columns - 1)]
    }

    /// Compresses it.
    pub fn pack(&self) -> Raster {
        let ([columns, rows], mut file) = (self.size(), Vec::new());
        let samples: Vec<_> = self.cells.iter().flat_map(|cell| cell.to_be_bytes()).collect();
        let mut encoder = png::Encoder::new(&mut file, columns as u32, rows as u32);
        encoder.set_depth(png::BitDepth::Sixteen);
        let written = encoder.write_header().and_then(|mut png| png.write_image_data(&samples));
        written.expect("the samples fill the image");
        Raster(Opaque(file))
    }
}

impl Raster {
    /// Its cells, unless it is damaged or far too large.
    pub fn unpack(&self) -> Option<Grid> {
        let mut png = png::Decoder::new(Cursor::new(&self.0.0)).read_info().ok()?;
        let columns = png.info().width as usize;
        let count = columns.checked_mul(png.info().height as usize)?;
        let format = (png::ColorType::Grayscale, png::BitDepth::Sixteen);
        if !(1..=MOST_CELLS).contains(&count) || png.output_color_type() != format {
            return None;
        }
        let mut samples = vec![0; 2 * count];
        png.next_frame(&mut samples).ok()?;
        let cells = samples.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
        Some(Grid { columns, cells })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raster_gives_back_its_grid_or_nothing() {
        let grid = Grid::new([5, 3], |column, row| (1000 * column + row) as u16);
        let Raster(Opaque(file)) = grid.pack();
        assert_eq!(Raster(Opaque(file.clone())).unpack(), Some(grid));
        for cut in 0..file.len() / 2 {
            assert_eq!(Raster(Opaque(file[..cut].into())).unpack(), None);
        }
    }
}
