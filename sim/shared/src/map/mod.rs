//! Maps: ground on 1 m cells, with the origin in the middle, built alike on every peer.

mod build;
mod plan;
mod regions;
mod surface;
mod terrain;

use std::sync::{Arc, OnceLock};

use glam::{IVec2, Vec2, Vec3};
use strum::{Display, VariantArray};

pub use build::Build;
pub(crate) use plan::Rect;
pub use plan::{Disc, Join, Placed, Plan};
pub use surface::Surface;

use crate::content::MapId;
use regions::Regions;

/// What covers a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// The only kind that can be walked on.
    Land,
    /// A lake, or the sea.
    Water,
    /// Too steep or too high.
    Mountain,
    /// A wall, or a building.
    Wall,
    /// A locked door, or a gate that is shut.
    Door,
    /// Beyond the map.
    Edge,
}

/// A plant or a piece of clutter. It stops nobody.
#[derive(Debug, Clone, Copy)]
struct Prop {
    pos: Vec3,
    look: u8,
}

/// A finished map. It never changes, so peers in one process share it.
#[derive(Debug)]
pub struct Map {
    id: MapId,
    size: IVec2,
    /// At the middle of each cell, row by row. Water is below 0.
    heights_cm: Vec<i16>,
    ground: Vec<Ground>,
    plants: Vec<Prop>,
    clutter: Vec<Prop>,
    regions: Regions,
    fingerprint: u64,
    opened: OnceLock<Arc<Self>>,
}

impl Map {
    /// Which map this is.
    pub fn id(&self) -> MapId {
        self.id
    }

    /// The cell that holds a place.
    pub fn cell(at: Vec2) -> IVec2 {
        // Casts, as `floor` is a library call on baseline x86-64 and this is the hottest line.
        let floor =
            |value: f32| (value as i32).saturating_sub(i32::from(value < value as i32 as f32));
        IVec2::new(floor(at.x), floor(at.y))
    }

    /// The middle of a cell.
    pub fn centre(cell: IVec2) -> Vec2 {
        cell.as_vec2() + 0.5
    }

    /// What covers a cell.
    pub fn ground(&self, cell: IVec2) -> Ground {
        self.index(cell).map_or(Ground::Edge, |index| self.ground[index])
    }

    /// Whether a cell can be walked on.
    pub fn is_open(&self, cell: IVec2) -> bool {
        self.ground(cell) == Ground::Land
    }

    /// Whether there is any way to walk from one cell to the other.
    pub fn connects(&self, from: IVec2, to: IVec2) -> bool {
        let region = |cell: IVec2| self.regions.of(cell.saturating_add(self.size / 2));
        region(from).is_some_and(|from| region(to) == Some(from))
    }

    /// The height of the ground at a place, in metres.
    pub fn height(&self, at: Vec2) -> f32 {
        let (low, high) = (-self.size / 2, self.size / 2 - 2);
        let cell = Self::cell(at - 0.5).clamp(low, high);
        let part = (at - Self::centre(cell)).clamp(Vec2::ZERO, Vec2::ONE);
        let index = self.index(cell).expect("the cell was clamped to the map");
        let across = |index: usize| {
            let (left, right) = (self.heights_cm[index], self.heights_cm[index + 1]);
            f32::from(left) + (f32::from(right) - f32::from(left)) * part.x
        };
        let (near, far) = (across(index), across(index + self.size.x as usize));
        (near + (far - near) * part.y) / 100.0
    }

    /// A place, on the ground.
    pub fn on_ground(&self, at: Vec2) -> Vec3 {
        Vec3::new(at.x, self.height(at), at.y)
    }

    /// The same map with its gate open. Each copy of a dungeon walks on one or the other.
    pub fn opened(&self) -> &Arc<Self> {
        self.opened.get_or_init(|| {
            let (mut ground, mut regions) = (self.ground.clone(), Regions::default());
            let gate = self.id.plan().mechanisms.iter().flat_map(|it| build::cells(it.gate));
            gate.filter_map(|cell| self.index(cell)).for_each(|at| ground[at] = Ground::Land);
            ground.chunks(self.size.x as usize).for_each(|row| regions.add_row(row));
            Arc::new(Self {
                heights_cm: self.heights_cm.clone(),
                ground,
                plants: self.plants.clone(),
                clutter: self.clutter.clone(),
                regions,
                opened: OnceLock::new(),
                ..*self
            })
        })
    }

    /// A hash of all that was built.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let from_corner = cell.wrapping_add(self.size / 2).as_uvec2();
        let size = self.size.as_uvec2();
        from_corner.cmplt(size).all().then(|| (from_corner.y * size.x + from_corner.x) as usize)
    }
}

/// The maps that a process has built. Its clones share them.
#[derive(Debug, Clone, Default)]
pub struct Atlas(Arc<[OnceLock<Arc<Map>>; MapId::VARIANTS.len()]>);

impl Atlas {
    /// A map, if it has been built.
    pub fn get(&self, id: MapId) -> Option<&Arc<Map>> {
        self.0[id as usize].get()
    }

    /// A map, built here and now in one go if it has not been.
    pub fn whole(&self, id: MapId) -> &Arc<Map> {
        self.0[id as usize].get_or_init(|| Arc::new(Build::terrain(id).finish()))
    }

    /// Keeps a map that was built elsewhere.
    pub fn insert(&self, map: Map) {
        self.0[map.id as usize].get_or_init(|| Arc::new(map));
    }
}
