//! Building a map: terrain in one piece, fit for a worker, and the rest in steps that can pause.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{IVec2, Vec2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::plan::Rect;
use super::terrain::{Generator, SHORE_REACH, shore};
use super::{Disc, Ground, Map, Plan, Prop, Regions};
use crate::Defect;
use crate::content::MapId;

/// Sized so that no step takes more than about a tenth of a millisecond.
const CELLS_PER_STEP: i32 = 16_384;
const PROPS_PER_STEP: usize = 400;

/// Ground that rises more than this from one cell to the next is mountain, as is any above the rock line.
const MAX_RISE_CM: u16 = 120;
const ROCK_LINE_CM: i16 = 6000;

/// A map under construction.
#[derive(Debug)]
pub struct Build {
    map: Map,
    lakes: Vec<Disc>,
    rng: ChaCha8Rng,
    steps: std::vec::IntoIter<Step>,
}

#[derive(Debug)]
enum Step {
    Lakes(Range<i32>),
    WaterAndRock(Range<i32>),
    Buildings,
    Plants(Range<usize>),
    Clutter(Range<usize>),
    WalkGrid(Range<i32>),
    HashGround(Range<i32>),
    HashProps(Range<usize>),
}

impl Build {
    /// Shapes the terrain, which is most of the work and all of the large allocations.
    pub fn terrain(id: MapId) -> Self {
        let (plan, generator) = (id.plan(), Generator::new(id));
        let (half, count) = (plan.size / 2, plan.size.element_product() as usize);
        let (mut heights_cm, mut ground) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for at in cells(Rect(-half, half)).map(Map::centre) {
            heights_cm.push(centimetres(generator.height(at)));
            ground.push(generator.ground(at));
        }
        let map = Map {
            id,
            size: plan.size,
            heights_cm,
            ground,
            plants: Vec::with_capacity(plan.plants),
            clutter: Vec::with_capacity(plan.clutter),
            regions: Regions::default(),
            fingerprint: 0,
            opened: OnceLock::new(),
        };
        let mut rng = ChaCha8Rng::seed_from_u64(plan.seed);
        Self { map, lakes: lakes(plan, &mut rng), rng, steps: steps(plan).into_iter() }
    }

    /// How many steps follow the terrain of a map.
    pub fn step_count(id: MapId) -> usize {
        steps(id.plan()).len()
    }

    /// Does the next step, and says whether there was one.
    pub fn step(&mut self) -> bool {
        let Some(step) = self.steps.next() else { return false };
        match step {
            Step::Lakes(rows) => self.dig_lakes(&rows),
            Step::WaterAndRock(rows) => self.find_water_and_rock(rows),
            Step::Buildings => self.raise_buildings(),
            Step::Plants(batch) => {
                let plants = self.scatter(batch);
                self.map.plants.extend(plants);
            }
            Step::Clutter(batch) => {
                let clutter = self.scatter(batch);
                self.map.clutter.extend(clutter);
            }
            Step::WalkGrid(rows) => {
                let span = self.span(rows);
                let rows = self.map.ground[span].chunks(self.map.size.x as usize);
                rows.for_each(|row| self.map.regions.add_row(row));
            }
            Step::HashGround(rows) => self.hash_ground(rows),
            Step::HashProps(props) => self.hash_props(props),
        }
        true
    }

    /// Carries on after a pause.
    pub fn resume(&mut self, defect: Option<Defect>) {
        let mut steps = self.steps.as_mut_slice().iter_mut();
        if let (Some(Defect::BuildResumesWrong), Some(Step::Plants(batch))) =
            (defect, steps.find(|step| matches!(step, Step::Plants(_))))
        {
            batch.start += 1;
        }
    }

    /// Does every step that is left.
    pub fn finish(mut self) -> Map {
        while self.step() {}
        self.map
    }

    fn dig_lakes(&mut self, rows: &Range<i32>) {
        for lake in &self.lakes {
            let reach = lake.radius + SHORE_REACH + 1.0;
            let (low, high) = (Map::cell(lake.at - reach), Map::cell(lake.at + reach));
            let part = Rect(low.with_y(low.y.max(rows.start)), high.with_y(high.y.min(rows.end)));
            for cell in cells(part) {
                let Some(index) = self.map.index(cell) else { continue };
                let height = &mut self.map.heights_cm[index];
                let inland = Map::centre(cell).distance(lake.at) - lake.radius;
                *height = (*height).min(centimetres(shore(f32::from(*height) / 100.0, inland)));
            }
        }
    }

    fn find_water_and_rock(&mut self, rows: Range<i32>) {
        let span = self.span(rows);
        let Map { heights_cm, ground, size, .. } = &mut self.map;
        for index in span {
            let height = heights_cm[index];
            let is_steep = |beside: usize| {
                heights_cm.get(beside).is_some_and(|other| other.abs_diff(height) > MAX_RISE_CM)
            };
            if height < 0 {
                ground[index] = Ground::Water;
            } else if height > ROCK_LINE_CM
                || is_steep(index + 1)
                || is_steep(index + size.x as usize)
            {
                ground[index] = Ground::Mountain;
            }
        }
    }

    fn raise_buildings(&mut self) {
        let plan = self.map.id.plan();
        let walls = plan.buildings.iter().chain(&plan.walls).map(|rect| (rect, Ground::Wall));
        let doors = plan.doors.iter().chain(plan.mechanisms.as_ref().map(|it| &it.gate));
        for (rect, ground) in walls.chain(doors.map(|rect| (rect, Ground::Door))) {
            for cell in cells(*rect) {
                let index = self.map.index(cell).expect("buildings stand on their map");
                self.map.ground[index] = ground;
            }
        }
    }

    /// Finds open ground for a batch of props, trying a few places for each.
    fn scatter(&mut self, batch: Range<usize>) -> Vec<Prop> {
        let Self { map, rng, .. } = self;
        let prop = |_| {
            let at =
                (0..8).map(|_| anywhere(map.size, rng)).find(|at| map.is_open(Map::cell(*at)))?;
            Some(Prop { pos: map.on_ground(at), look: rng.random() })
        };
        batch.filter_map(prop).collect()
    }

    fn hash_ground(&mut self, rows: Range<i32>) {
        let span = self.span(rows);
        let Map { heights_cm, ground, fingerprint, .. } = &mut self.map;
        let heights = Vec::from_iter(heights_cm[span.clone()].iter().map(|cm| cm.to_le_bytes()));
        let ground = Vec::from_iter(ground[span].iter().map(|ground| *ground as u8));
        *fingerprint =
            xxh3_64_with_seed(&ground, xxh3_64_with_seed(heights.as_flattened(), *fingerprint));
    }

    fn hash_props(&mut self, props: Range<usize>) {
        let Map { plants, clutter, fingerprint, .. } = &mut self.map;
        for prop in plants.iter().chain(&*clutter).skip(props.start).take(props.len()) {
            let words =
                [prop.pos.x, prop.pos.y, prop.pos.z, prop.look.into()].map(f32::to_le_bytes);
            *fingerprint = xxh3_64_with_seed(words.as_flattened(), *fingerprint);
        }
    }

    /// Where some rows lie in the map's grids.
    fn span(&self, rows: Range<i32>) -> Range<usize> {
        let start_of = |row| ((row + self.map.size.y / 2) * self.map.size.x) as usize;
        start_of(rows.start)..start_of(rows.end)
    }
}

fn steps(plan: &Plan) -> Vec<Step> {
    let (last, band) = (plan.size.y / 2, (CELLS_PER_STEP / plan.size.x).max(1));
    let bands = || (-last..last).step_by(band as usize).map(move |row| row..last.min(row + band));
    let batches = |total: usize| {
        (0..total).step_by(PROPS_PER_STEP).map(move |done| done..total.min(done + PROPS_PER_STEP))
    };
    (bands().map(Step::Lakes))
        .chain(bands().map(Step::WaterAndRock))
        .chain([Step::Buildings])
        .chain(batches(plan.plants).map(Step::Plants))
        .chain(batches(plan.clutter).map(Step::Clutter))
        .chain(bands().map(Step::WalkGrid))
        .chain(bands().map(Step::HashGround))
        .chain(batches(plan.plants + plan.clutter).map(Step::HashProps))
        .collect()
}

/// The map file's lakes, and random ones that keep clear of everything that it places.
fn lakes(plan: &Plan, rng: &mut ChaCha8Rng) -> Vec<Disc> {
    let is_clear =
        |lake: &Disc| plan.spots().all(|spot| spot.distance(lake.at) > lake.radius + 60.0);
    let random = std::iter::repeat_with(|| Disc {
        at: anywhere(plan.size, rng),
        radius: rng.random_range(8.0..32.0),
        height: 0.0,
    });
    plan.lakes.iter().copied().chain(random.filter(is_clear).take(plan.random_lakes)).collect()
}

fn anywhere(size: IVec2, rng: &mut ChaCha8Rng) -> Vec2 {
    (Vec2::new(rng.random(), rng.random()) - 0.5) * size.as_vec2()
}

pub(super) fn cells(Rect(low, high): Rect) -> impl Iterator<Item = IVec2> {
    (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| IVec2::new(x, y)))
}

fn centimetres(metres: f32) -> i16 {
    (metres * 100.0 + 0.5f32.copysign(metres)) as i16
}
