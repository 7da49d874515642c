//! Coverage read back from a report, so that shards add up.

use std::collections::BTreeMap;
use std::sync::Arc;

use botnight_events::Picture;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use super::heat::Heat;
use super::{Coverage, Visits, seconds};

#[derive(Deserialize)]
struct Stored {
    reached: IndexMap<String, IndexMap<String, u64>>,
    maps: BTreeMap<String, Map>,
}

#[derive(Deserialize)]
struct Map {
    cell_m: u64,
    cells: Vec<(i32, i32, f64)>,
    terrain: Option<Picture>,
}

impl<'de> Deserialize<'de> for Coverage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { reached, maps } = Stored::deserialize(deserializer)?;
        let maps = maps.into_iter().map(|(name, Map { cell_m, cells, terrain })| {
            let mut heat = Heat::with_cells_of(cell_m);
            for (x, z, spent_s) in cells {
                let sightings = (spent_s / seconds(1)).round() as u32;
                heat.add([x, z].map(|at| f64::from(at) * cell_m as f64), sightings.into());
            }
            (name, Visits { picture: terrain.map(Arc::new), heat })
        });
        Ok(Self { counters: reached, maps: maps.collect() })
    }
}
