//! A map's picture in colour, lit from the north-west, for the viewer and the heat maps.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use botnight_events::{Grid, Picture};

/// Each kind of ground at its darkest and its lightest. They are dull, so that actors stand out.
const COLOURS: [(&str, [u8; 3], [u8; 3]); 6] = [
    ("land", [22, 38, 33], [122, 143, 102]),
    ("water", [14, 34, 64], [48, 100, 146]),
    ("mountain", [38, 37, 44], [168, 162, 162]),
    ("wall", [190, 184, 172], [190, 184, 172]),
    ("door", [200, 120, 50], [200, 120, 50]),
    ("other", [52, 40, 62], [150, 126, 166]),
];
const SHADES: usize = 42;

/// The picture as the address of an image, unless it is damaged.
pub(crate) fn image(picture: &Picture) -> Option<String> {
    let (ground, relief) = (picture.ground.unpack()?, Relief::new(picture)?);
    let colour = |kind: &String| COLOURS.iter().position(|(name, ..)| name == kind);
    let colours: Vec<_> = picture.kinds.iter().map(colour).collect();
    let [columns, rows] = ground.size();
    let pixels = (0..columns * rows).map(|at| {
        let (column, row) = (at % columns, at / columns);
        let colour = colours.get(usize::from(ground.get(column, row))).copied().flatten();
        let light =
            relief.light((column as f64 + 0.5) / columns as f64, (row as f64 + 0.5) / rows as f64);
        (colour.unwrap_or(COLOURS.len() - 1) * SHADES + (light * (SHADES - 1) as f64) as usize)
            as u8
    });
    let palette = COLOURS.iter().flat_map(|(_, dark, light)| {
        (0..SHADES).flat_map(|shade| blend(*dark, *light, shade as f64 / (SHADES - 1) as f64))
    });
    Some(indexed([columns, rows], palette.collect(), &[], &pixels.collect::<Vec<_>>()))
}

/// The colour that is `part` of the way between two others.
pub(crate) fn blend(from: [u8; 3], to: [u8; 3], part: f64) -> [u8; 3] {
    [0, 1, 2].map(|at| (f64::from(from[at]) * (1.0 - part) + f64::from(to[at]) * part) as u8)
}

/// A `data:` address of a PNG file. The palette's first colours have these `opacities`.
pub(crate) fn indexed(
    size: [usize; 2],
    palette: Vec<u8>,
    opacities: &[u8],
    pixels: &[u8],
) -> String {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0] as u32, size[1] as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.set_palette(palette);
    if !opacities.is_empty() {
        encoder.set_trns(opacities);
    }
    let written = encoder.write_header().and_then(|mut png| png.write_image_data(pixels));
    written.expect("the pixels fill the image");
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(file))
}

/// Heights at any place, given as shares of the map's width and depth.
struct Relief<'a> {
    picture: &'a Picture,
    steps: Grid,
    /// In metres. A low map still counts as 10 m high, so that its bumps stay bumps.
    top: f64,
}

impl<'a> Relief<'a> {
    fn new(picture: &'a Picture) -> Option<Self> {
        let steps = picture.height.unpack()?;
        let [columns, rows] = steps.size();
        let top = (0..columns * rows).map(|at| steps.get(at % columns, at / columns)).max()?;
        Some(Self { picture, steps, top: (f64::from(top) * picture.height_step_m).max(10.0) })
    }

    /// From 0 to 1: brighter where it is high, and where it faces the light.
    fn light(&self, x: f64, z: f64) -> f64 {
        let [across, down] = self.steps.size().map(|cells| 0.5 / cells as f64);
        let rise = |dx: f64, dz: f64| self.height(x + dx, z + dz) - self.height(x - dx, z - dz);
        let slope = rise(across, 0.0) / (2.0 * across * self.picture.size_m[0])
            + rise(0.0, down) / (2.0 * down * self.picture.size_m[1]);
        let facing = slope / (0.35 + slope.abs());
        (0.32 + 0.36 * (self.height(x, z) / self.top).sqrt() + 0.32 * facing).clamp(0.0, 1.0)
    }

    fn height(&self, x: f64, z: f64) -> f64 {
        let [columns, rows] = self.steps.size();
        let (x, z) = ((x * columns as f64 - 0.5).max(0.0), (z * rows as f64 - 0.5).max(0.0));
        let (column, row) = (x as usize, z as usize);
        let mix = |from: f64, to: f64, part: f64| from + (to - from) * part;
        let along = |row| {
            let at = |column| f64::from(self.steps.get(column, row));
            mix(at(column), at(column + 1), x - column as f64)
        };
        mix(along(row), along(row + 1), z - row as f64) * self.picture.height_step_m
    }
}
