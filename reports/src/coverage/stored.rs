//! Coverage as `report.json` has it. It is read back so that shards add up.

use std::collections::BTreeMap;
use std::sync::Arc;

use botnight_events::Picture;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::heat::Heat;
use super::{Coverage, Visits, never_reached, seconds};

#[derive(Deserialize)]
struct Stored {
    reached: IndexMap<String, IndexMap<String, u64>>,
    maps: BTreeMap<String, Map>,
}

#[derive(Serialize, Deserialize)]
struct Map {
    #[serde(skip_deserializing)]
    player_s: f64,
    cell_m: u64,
    cells: Vec<(i32, i32, f64)>,
    terrain: Option<Arc<Picture>>,
}

impl Serialize for Coverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Written<'a> {
            reached: &'a IndexMap<String, IndexMap<String, u64>>,
            never_reached: IndexMap<&'a String, Vec<&'a str>>,
            maps: BTreeMap<&'a String, Map>,
        }
        let maps = self.maps.iter().map(|(name, Visits { picture, heat })| {
            let cells = heat.cells.iter().map(|([x, z], sightings)| (*x, *z, seconds(*sightings)));
            let (cells, player_s) = (Vec::from_iter(cells), seconds(heat.cells.values().sum()));
            (name, Map { player_s, cell_m: heat.cell_m(), cells, terrain: picture.clone() })
        });
        let never_reached = self.counters.iter().map(|(group, it)| (group, never_reached(it)));
        let (never_reached, maps) = (never_reached.collect(), maps.collect());
        Written { reached: &self.counters, never_reached, maps }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Coverage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { reached, maps } = Stored::deserialize(deserializer)?;
        let maps = maps.into_iter().map(|(name, Map { cell_m, cells, terrain, .. })| {
            let mut heat = Heat::with_cells_of(cell_m);
            for (x, z, spent_s) in cells {
                let sightings = (spent_s / seconds(1)).round() as u32;
                heat.add([x, z].map(|at| f64::from(at) * cell_m as f64), sightings.into());
            }
            (name, Visits { picture: terrain, heat })
        });
        Ok(Self { counters: reached, maps: maps.collect() })
    }
}
