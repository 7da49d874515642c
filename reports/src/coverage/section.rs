//! Coverage as `report.html` shows it: lists of counters, and heat laid over each map.

use serde::Serialize;

use super::heat::Heat;
use super::{Coverage, Visits, never_reached, seconds};
use crate::{terrain, words};

/// From the least visited cell to the most, on a logarithmic scale.
const RAMP: [[u8; 3]; 3] = [[226, 48, 140], [255, 140, 40], [255, 250, 190]];
const WARMTHS: usize = 16;

/// The most cells along a side of a heat image. What lies farther out is left off.
const MOST_PIXELS: i64 = 2048;

/// The least that a figure shows along a side, in cells.
const LEAST_SHOWN: f64 = 48.0;

#[derive(Serialize)]
pub(crate) struct Section<'a> {
    groups: Vec<Group<'a>>,
    maps: Vec<Figure>,
}

#[derive(Serialize)]
struct Group<'a> {
    name: &'a str,
    never: Vec<&'a str>,
    reached: Vec<(&'a str, u64)>,
}

#[derive(Serialize)]
struct Figure {
    name: String,
    caption: String,
    /// The square that is shown, round where players went.
    frame: Rectangle,
    terrain: Option<Layer>,
    heat: Layer,
}

#[derive(Serialize)]
struct Layer {
    image: String,
    at: Rectangle,
}

/// The least x and z, then the width and depth, in metres.
type Rectangle = [f64; 4];

impl Coverage {
    pub(crate) fn section(&self) -> Section<'_> {
        let groups = self.counters.iter().map(|(name, counters)| {
            let reached = counters.iter().filter(|(_, times)| **times > 0);
            let reached = reached.map(|(name, times)| (name.as_str(), *times)).collect();
            Group { name, never: never_reached(counters), reached }
        });
        let mut maps = Vec::from_iter(&self.maps);
        maps.sort_by_key(|(_, visits)| std::cmp::Reverse(visits.heat.cells.values().sum::<u64>()));
        let maps = maps.into_iter().filter_map(|(name, visits)| figure(name, visits));
        Section { groups: groups.collect(), maps: maps.collect() }
    }
}

fn figure(name: &str, Visits { picture, heat: cells }: &Visits) -> Option<Figure> {
    let heat = heat_layer(cells)?;
    let terrain = picture.as_deref().and_then(|picture| {
        let ([x, z], [width, depth]) = (picture.corner_m, picture.size_m);
        Some(Layer { image: terrain::image(picture)?, at: [x, z, width, depth] })
    });
    let [x, z, width, depth] = heat.at;
    let side = (1.15 * width.max(depth)).max(LEAST_SHOWN * cells.cell_m() as f64).round();
    let frame = [x + (width - side) / 2.0, z + (depth - side) / 2.0, side, side];
    let whole = terrain.as_ref().map(|it| it.at[2].max(it.at[3])).filter(|whole| *whole > side);
    let whole = whole.map(|whole| format!(" of {whole} m")).unwrap_or_default();
    let caption = format!(
        "{} of play in {} of {} m; {side} m{whole} shown",
        words::seconds(seconds(cells.cells.values().sum())),
        words::counted(cells.cells.len(), "cell"),
        cells.cell_m(),
    );
    Some(Figure { name: words::line(name), caption, frame, terrain, heat })
}

fn heat_layer(heat: &Heat) -> Option<Layer> {
    let (hottest, most) = heat.cells.iter().max_by_key(|(_, sightings)| **sightings)?;
    let cells = heat.cells.iter().map(|(cell, sightings)| (cell.map(i64::from), *sightings));
    let is_near = |cell: &[i64; 2]| {
        [0, 1].iter().all(|&axis| (cell[axis] - i64::from(hottest[axis])).abs() < MOST_PIXELS / 2)
    };
    let cells: Vec<_> = cells.filter(|(cell, _)| is_near(cell)).collect();
    let span = |axis: usize| {
        let along = || cells.iter().map(|(cell, _)| cell[axis]);
        along().min().zip(along().max()).map(|(low, high)| (low, high - low + 1))
    };
    let ((left, columns), (top, rows)) = (span(0)?, span(1)?);
    let mut pixels = vec![0; (columns * rows) as usize];
    for ([x, z], sightings) in &cells {
        let warmth = (*sightings as f64).ln() / (*most as f64).ln().max(1.0);
        pixels[((z - top) * columns + x - left) as usize] =
            1 + (warmth * (WARMTHS - 1) as f64) as u8;
    }
    let colours = (0..WARMTHS).flat_map(|warmth| {
        let along = 2.0 * warmth as f64 / WARMTHS as f64;
        terrain::blend(RAMP[along as usize], RAMP[along as usize + 1], along.fract())
    });
    let palette = [0; 3].into_iter().chain(colours).collect();
    let image =
        terrain::indexed([columns as usize, rows as usize], palette, &[0, 170, 200], &pixels);
    let at = [left, top, columns, rows].map(|cells| cells as f64 * heat.cell_m() as f64);
    Some(Layer { image, at })
}
