//! The marks that make up a plot, and how they become SVG and PNG.

use std::io::{self, Write};
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont};
use plotters::backend::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc, FontStyle, RGBColor, TextStyle};

/// Twice the size at which a plot is meant to be shown.
pub(super) const SIZE: (u32, u32) = (1440, 900);

// `report.css` finds these by value, to give them their dark counterparts.
pub(super) const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
pub(super) const INK: RGBColor = RGBColor(0x1c, 0x23, 0x30);
pub(super) const MUTED: RGBColor = RGBColor(0x5b, 0x65, 0x75);
pub(super) const GRID: RGBColor = RGBColor(0xd9, 0xde, 0xe6);
pub(super) const BANDS: [RGBColor; 2] = [RGBColor(0xea, 0xef, 0xf6), RGBColor(0xf6, 0xf8, 0xfb)];
pub(super) const GOOD: RGBColor = RGBColor(0x0a, 0x77, 0x55);
pub(super) const BAD: RGBColor = RGBColor(0xc2, 0x2e, 0x1c);
pub(super) const DOUBTFUL: RGBColor = RGBColor(0x94, 0x62, 0x00);
pub(super) const OTHERS: RGBColor = RGBColor(0xa9, 0xb1, 0xbd);
/// From Okabe and Ito's palette, which all common kinds of colour vision can tell apart.
pub(super) const PEERS: [RGBColor; 5] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
];

/// Verdana is as wide as DejaVu Sans, so the layout holds where the SVG is shown with either.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// plotters' font sizes are this many ems.
const EMS: f64 = 1.24;

static FONTS: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("the embedded font is valid"))
});

pub(super) type Point = (i32, i32);

#[derive(Debug)]
pub(super) enum Mark {
    /// Between two corners.
    Block(Point, Point, RGBColor),
    /// A line of this width, whose every stretch is level or upright.
    Steps(Vec<Point>, u32, RGBColor),
    /// A line of this width, at any slope.
    Curve(Vec<Point>, u32, RGBColor),
    /// A thin line from a label down to what it names.
    Leader(Point, Point, RGBColor),
    /// With this radius.
    Dot(Point, u32, RGBColor),
    /// By the middle of its left edge.
    Text(Point, Text),
}

#[derive(Debug, Clone)]
pub(super) struct Text {
    pub words: String,
    pub size: f32,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Text {
    pub(super) fn new(words: &str, size: f32, colour: RGBColor) -> Self {
        Self { words: crate::words::harmless(words), size, bold: false, colour }
    }

    pub(super) fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    /// Cut short, if need be, to take at most `width`.
    pub(super) fn within(mut self, width: i32) -> Self {
        self.words = crate::words::clipped(&self.words, 200);
        while self.width() > width && self.words.chars().count() > 1 {
            self.words = crate::words::clipped(&self.words, self.words.chars().count() - 1);
        }
        self
    }

    pub(super) fn width(&self) -> i32 {
        self.glyphs((0.0, 0.0)).1.ceil() as i32
    }

    pub(super) fn starting_at(self, at: Point) -> Mark {
        Mark::Text(at, self)
    }

    pub(super) fn centred_at(self, (x, y): Point) -> Mark {
        Mark::Text((x - self.width() / 2, y), self)
    }

    pub(super) fn ending_at(self, (x, y): Point) -> Mark {
        Mark::Text((x - self.width(), y), self)
    }

    fn font(&self) -> &'static FontRef<'static> {
        &FONTS[usize::from(self.bold)]
    }

    /// The glyphs from a point on the baseline, and where they end.
    fn glyphs(&self, (mut x, y): (f32, f32)) -> (Vec<Glyph>, f32) {
        let em = self.font().units_per_em().expect("the embedded font is valid");
        let font = self.font().as_scaled(self.size * self.font().height_unscaled() / em);
        let mut glyphs = Vec::<Glyph>::new();
        for id in self.words.chars().map(|c| font.glyph_id(c)) {
            x += glyphs.last().map_or(0.0, |last| font.kern(last.id, id));
            glyphs.push(id.with_scale_and_position(font.scale(), (x, y)));
            x += font.h_advance(id);
        }
        (glyphs, x)
    }

    fn style(&self) -> TextStyle<'static> {
        let weight = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        let font = FontDesc::new(FAMILY.into(), f64::from(self.size) * EMS, weight);
        font.color(&self.colour).pos(Pos::new(HPos::Left, VPos::Center))
    }

    /// plotters' own rasteriser drops each glyph's side bearing, which spaces letters unevenly.
    fn rasterise(&self, (x, y): Point, on: &mut BitMapBackend) {
        // As in the SVG, the baseline is half the height of an x below the point.
        let (glyphs, _) = self.glyphs((x as f32, (y as f32 + self.size * 0.27).round()));
        for outline in glyphs.into_iter().filter_map(|glyph| self.font().outline_glyph(glyph)) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                let at = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                let ink = self.colour.mix(cover.min(1.0).into()).to_backend_color();
                on.draw_pixel(at, ink).expect("drawing in memory cannot fail");
            });
        }
    }
}

pub(super) fn svg(marks: &[Mark]) -> String {
    let mut svg = String::new();
    let mut backend = SVGBackend::with_string(&mut svg, SIZE);
    marks.iter().for_each(|mark| draw(mark, &mut backend));
    drop(backend);
    svg
}

pub(super) fn png(marks: &[Mark], to: &mut dyn Write) -> io::Result<()> {
    let mut pixels = vec![0; (SIZE.0 * SIZE.1 * 3) as usize];
    let mut backend = BitMapBackend::with_buffer(&mut pixels, SIZE);
    for mark in marks {
        match mark {
            Mark::Text(at, text) => text.rasterise(*at, &mut backend),
            // plotters' wide lines grow horns at sharp turns, which would overstate a spike.
            Mark::Steps(points, width, colour) => {
                let (before, after) = (*width as i32 / 2, width.div_ceil(2) as i32);
                for pair in points.windows(2) {
                    let (from, to) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
                    let (from, to) =
                        ((from.0 - before, from.1 - before), (to.0 + after, to.1 + after));
                    draw(&Mark::Block(from, to, *colour), &mut backend);
                }
            }
            Mark::Curve(points, width, colour) => {
                let (before, after) = (*width as i32 / 2, width.div_ceil(2) as i32);
                for (x, y) in points.windows(2).flat_map(|pair| between(pair[0], pair[1])) {
                    let nib =
                        Mark::Block((x - before, y - before), (x + after, y + after), *colour);
                    draw(&nib, &mut backend);
                }
            }
            _ => draw(mark, &mut backend),
        }
    }
    drop(backend);
    let mut encoder = png::Encoder::new(to, SIZE.0, SIZE.1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

/// Each pixel on the way from one point to another.
fn between(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let steps = across.abs().max(down.abs()).max(1);
    (0..=steps).map(move |step| (from.0 + across * step / steps, from.1 + down * step / steps))
}

fn draw(mark: &Mark, on: &mut impl DrawingBackend) {
    let drawn = match mark {
        Mark::Block(from, to, colour) => on.draw_rect(*from, *to, &colour.filled(), true),
        Mark::Steps(points, width, colour) | Mark::Curve(points, width, colour) => {
            on.draw_path(points.iter().copied(), &colour.stroke_width(*width))
        }
        // Two hairlines, since only those are smoothed in a PNG.
        Mark::Leader(from, to, colour) => on
            .draw_line(*from, *to, colour)
            .and_then(|()| on.draw_line((from.0 - 1, from.1), (to.0 - 1, to.1), colour)),
        Mark::Dot(at, radius, colour) => on.draw_circle(*at, *radius, &colour.filled(), true),
        Mark::Text(at, text) => on.draw_text(&text.words, &text.style(), *at),
    };
    drawn.expect("drawing in memory cannot fail");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_has_a_dark_counterpart_for_each_colour_that_needs_one() {
        let css = include_str!("../pages/report.css");
        for RGBColor(r, g, b) in [PAPER, INK, MUTED, GRID, BANDS[0], BANDS[1], GOOD, BAD, DOUBTFUL]
        {
            assert!(css.contains(&format!("[fill=\"#{r:02X}{g:02X}{b:02X}\"]")), "{r} {g} {b}");
        }
    }
}
