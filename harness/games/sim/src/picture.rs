//! The sim's maps as pictures for reports and recordings.

use std::sync::{Arc, OnceLock};

use botnight_events::{Grid, Picture};
use glam::{IVec2, Vec2};
use sim_shared::content::MapId;
use sim_shared::map::{Ground, Map};
use strum::VariantArray;

/// The most cells along a side. The vale and the dungeons keep every metre of their ground.
const GROUND_CELLS: i32 = 520;
const HEIGHT_CELLS: i32 = 150;

/// Heights are kept in about this many steps, none finer than `FINEST_STEP_M`.
const HEIGHT_STEPS: f32 = 1000.0;
const FINEST_STEP_M: f32 = 0.04;

const KINDS: [Ground; 5] =
    [Ground::Land, Ground::Water, Ground::Mountain, Ground::Wall, Ground::Door];

/// A map's picture. It is drawn once in a process, as that takes longer than many a run.
pub(crate) fn picture(map: &Map) -> Arc<Picture> {
    static DRAWN: [OnceLock<Arc<Picture>>; MapId::VARIANTS.len()] = [const { OnceLock::new() }; _];
    DRAWN[map.id() as usize].get_or_init(|| Arc::new(draw(map))).clone()
}

fn draw(map: &Map) -> Picture {
    let size = map.id().plan().size;
    let (heights, grounds) = (Lattice::new(size, HEIGHT_CELLS), Lattice::new(size, GROUND_CELLS));
    let (mut low, mut high) = (f32::MAX, f32::MIN);
    for height in heights.places().map(|at| map.height(at)) {
        (low, high) = (low.min(height), high.max(height));
    }
    let step = FINEST_STEP_M.max((high - low) / HEIGHT_STEPS);
    let kind = |at| KINDS.iter().position(|kind| *kind == map.ground(Map::cell(at)));

    let mut picture = Picture::default();
    picture.name = map.id().to_string();
    picture.corner_m = (-size / 2).to_array().map(f64::from);
    picture.size_m = size.to_array().map(f64::from);
    picture.kinds = KINDS.map(|kind| kind.to_string()).into();
    picture.ground = grounds.sample(|at| kind(at).unwrap_or_default() as u16).pack();
    picture.height = heights.sample(|at| ((map.height(at) - low) / step).round() as u16).pack();
    picture.height_step_m = step.into();
    picture
}

/// The middles of equal cells that cover a map.
struct Lattice {
    size: Vec2,
    cells: IVec2,
}

impl Lattice {
    fn new(size: IVec2, most: i32) -> Self {
        let metres = (size.max_element() + most - 1) / most;
        Self { size: size.as_vec2(), cells: size / metres }
    }

    fn place(&self, cell: IVec2) -> Vec2 {
        (Map::centre(cell) / self.cells.as_vec2() - 0.5) * self.size
    }

    fn places(&self) -> impl Iterator<Item = Vec2> {
        let IVec2 { x: columns, y: rows } = self.cells;
        (0..columns * rows).map(move |at| self.place(IVec2::new(at % columns, at / columns)))
    }

    fn sample(&self, value: impl Fn(Vec2) -> u16) -> Grid {
        let size = self.cells.to_array().map(|cells| cells as usize);
        Grid::new(size, |column, row| value(self.place(IVec2::new(column as i32, row as i32))))
    }
}

#[cfg(test)]
mod tests {
    use sim_shared::map::Atlas;

    use super::*;

    #[test]
    fn the_vale_is_small_and_shows_its_thin_wall() {
        let vale = picture(Atlas::default().whole(MapId::Vale));
        let ground = vale.ground.unpack().unwrap();
        let kinds = [54, 55, 56].map(|x| &vale.kinds[ground.get(240 + x, 240 - 25) as usize]);
        assert_eq!(kinds, ["land", "wall", "land"]);
        let stored = serde_json::to_vec(&vale).unwrap().len();
        assert!(stored < 24_000, "{stored} bytes");
    }
}
