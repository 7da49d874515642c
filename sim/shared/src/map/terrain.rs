//! The lie of the land: each map's own generator, then the features of its map file.

use fastnoise_lite::{FastNoiseLite, FractalType};
use glam::Vec2;

use super::{Ground, Plan};
use crate::content::MapId;

/// Over how many metres level ground blends into what is round it.
const BLEND: f32 = 14.0;

/// Gives the height and the bare ground of any place on one map.
pub(super) struct Generator {
    map: MapId,
    plan: &'static Plan,
    noise: FastNoiseLite,
}

impl Generator {
    pub(super) fn new(map: MapId) -> Self {
        let (fractal, wavelength) = match map {
            MapId::Vale => (FractalType::FBm, 140.0),
            MapId::Marsh => (FractalType::FBm, 90.0),
            MapId::Desert => (FractalType::PingPong, 320.0),
            MapId::Saltcoast => (FractalType::FBm, 260.0),
            MapId::Frostpeak => (FractalType::Ridged, 700.0),
            MapId::Highlands => (FractalType::FBm, 600.0),
            MapId::Crypt | MapId::Forge => (FractalType::FBm, 30.0),
        };
        let plan = map.plan();
        let mut noise = FastNoiseLite::with_seed(plan.seed as i32);
        noise.set_fractal_type(Some(fractal));
        noise.set_fractal_octaves(Some(5));
        noise.set_frequency(Some(1.0 / wavelength));
        Self { map, plan, noise }
    }

    /// The height at a place, in metres, before lakes are dug.
    pub(super) fn height(&self, at: Vec2) -> f32 {
        let mut height = self.wild_height(at);
        for mound in &self.plan.mounds {
            height += mound.height * (1.0 - ease(mound.at.distance(at) / mound.radius));
        }
        for flat in &self.plan.flats {
            height = level(height, flat.height, flat.at.distance(at) - flat.radius);
        }
        for peak in &self.plan.mountains {
            height += peak.height * (1.0 - peak.at.distance(at) / peak.radius).max(0.0);
        }
        height
    }

    /// The masonry of a dungeon, and land elsewhere.
    pub(super) fn ground(&self, at: Vec2) -> Ground {
        let solid = match self.map {
            MapId::Crypt => {
                // Chambers 16 m square, with a doorway in the middle of each side.
                let off_middle = (at.rem_euclid(Vec2::splat(16.0)) - 8.0).abs();
                let is_side = off_middle.max_element() > 7.0 && off_middle.min_element() > 2.0;
                is_side || at.abs().max_element() > 47.0
            }
            MapId::Forge => {
                // Rings round the furnace, pierced by four aisles.
                let radius = at.length();
                let is_ring = [18.0, 36.0].iter().any(|ring| (radius - ring).abs() < 1.0);
                (is_ring && at.abs().min_element() > 3.0) || radius > 52.0
            }
            _ => false,
        };
        if solid { Ground::Wall } else { Ground::Land }
    }

    fn wild_height(&self, at: Vec2) -> f32 {
        let noise = self.noise.get_noise_2d(at.x, at.y);
        // Great heights build up away from where players arrive.
        let remote = ease(at.distance(self.plan.safe.at) / 400.0);
        match self.map {
            MapId::Vale => {
                let coast = 222.0 + 10.0 * noise - at.length();
                shore(2.2 + 1.6 * noise, coast)
            }
            MapId::Marsh => 0.9 + 2.0 * noise,
            MapId::Desert => 2.0 + 5.0 * (noise + 1.0) * remote,
            MapId::Saltcoast => shore(4.0 + 3.0 * noise, 300.0 + 120.0 * noise - at.y),
            MapId::Frostpeak => 3.0 + 45.0 * (noise + 1.0) * remote,
            MapId::Highlands => 3.0 + 40.0 * (noise + 0.8) * remote,
            MapId::Crypt => 0.5 + 0.1 * noise,
            MapId::Forge => 1.0 + at.length() / 25.0 + 0.2 * noise,
        }
    }
}

/// The height of ground that lies `inland` metres from a waterline: a level beach, or a bed.
pub(super) fn shore(height: f32, inland: f32) -> f32 {
    if inland < 0.0 {
        (inland * 0.3 - 0.1).max(-4.0)
    } else {
        level(height, height.min(0.4), inland - 6.0)
    }
}

/// How far inland [`shore`] changes the ground.
pub(super) const SHORE_REACH: f32 = 6.0 + BLEND;

/// The height of ground that lies `outside` metres beyond the rim of a level area.
fn level(height: f32, flat: f32, outside: f32) -> f32 {
    if outside >= BLEND { height } else { flat + (height - flat) * ease(outside / BLEND) }
}

/// Rises smoothly from 0 to 1 as `t` does.
fn ease(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
