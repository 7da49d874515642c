//! How bodies move over a map. Owners move by these rules, and the server judges by them.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{IVec2, Vec2};
use pathfinding::directed::astar::astar;

use crate::map::Map;

/// A player's pace along the ground, in metres a second.
pub const WALK_SPEED: f32 = 6.0;

/// Half the width of any body, in metres.
pub const BODY_RADIUS: f32 = 0.35;

/// The pace of a dash or a charge, in metres a second.
pub const LUNGE_SPEED: f32 = 24.0;

/// The least time from one dash or charge to the next.
pub const LUNGE_COOLDOWN: Duration = Duration::from_secs(2);

/// A dash or a charge that a stall has held up for this long is over.
pub const LUNGE_LASTS: Duration = Duration::from_secs(1);

/// An owner stands still once the server has confirmed none of its steps for this long, so that an
/// outage never leaves it farther ahead than the server will believe.
pub const MAX_UNCONFIRMED: Duration = Duration::from_secs(4);

/// How far apart a moving body probes for obstacles, in metres.
const PROBE_STEP: f32 = 0.4;

/// Between two probes a body can cut 0.14 m into a corner, so this much of it is always clear.
const CORE_RADIUS: f32 = 0.2;

/// A burst of speed in a straight line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lunge {
    /// 6 m.
    Dash,
    /// 8 m, or as far as its target.
    Charge,
}

impl Lunge {
    /// How far it goes when nothing is in the way, in metres.
    pub const fn range(self) -> f32 {
        match self {
            Self::Dash => 6.0,
            Self::Charge => 8.0,
        }
    }
}

/// The facing that looks along `direction`.
pub fn facing(direction: Vec2) -> u8 {
    (libm::atan2f(direction.y, direction.x) / TAU * 256.0) as i32 as u8
}

impl Map {
    /// Whether a square body that reaches `radius` from `at`, under half a metre, is on open ground.
    pub fn fits(&self, at: Vec2, radius: f32) -> bool {
        let (low, high) = (Self::cell(at - radius), Self::cell(at + radius));
        at.is_finite()
            && [low, high, low.with_x(high.x), low.with_y(high.y)].iter().all(|c| self.is_open(*c))
    }

    /// `at` if a body fits there, else the middle of its cell.
    pub fn footing(&self, at: Vec2) -> Vec2 {
        if self.fits(at, BODY_RADIUS) { at } else { Self::centre(Self::cell(at)) }
    }

    /// How far a body gets from `from` toward `to` before an obstacle. Dashes, charges, knockbacks
    /// and pulls all move by this.
    pub fn sweep(&self, from: Vec2, to: Vec2, radius: f32) -> Vec2 {
        let (direction, length) = (to - from).normalize_and_length();
        let mut reached = from;
        for probe in 1.. {
            let along = probe as f32 * PROBE_STEP;
            let next = if along < length { from + direction * along } else { to };
            if !self.fits(next, radius) {
                break;
            }
            reached = next;
            if next == to {
                break;
            }
        }
        reached
    }

    /// Whether nothing stands between two places.
    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.sweep(from, to, CORE_RADIUS) == to
    }

    /// One short step toward `to`, sliding along whatever is in the way.
    pub fn stride(&self, from: Vec2, to: Vec2, metres: f32) -> Vec2 {
        // A body that was stopped between two probes, on a corner, can get off it.
        let radius = if self.fits(from, BODY_RADIUS) { BODY_RADIUS } else { CORE_RADIUS };
        let next = from.move_towards(to, metres);
        let options = [next, next.with_y(from.y), next.with_x(from.x)];
        options.into_iter().find(|at| *at != from && self.fits(*at, radius)).unwrap_or(from)
    }

    /// The least that a body must walk from `from` to `to`, if that is within `limit`.
    ///
    /// The line between two reported positions may cross a corner that the player went round while
    /// packets were lost, so a blocked line is followed by a search. The grid makes a way up to 9%
    /// and a cell longer than it is, and the player gets the benefit of that.
    pub fn walking_distance(&self, from: Vec2, to: Vec2, limit: f32) -> Option<f32> {
        let straight = from.distance(to);
        if !self.fits(to, CORE_RADIUS) || straight > limit {
            return None;
        }
        if self.is_clear(from, to) {
            return Some(straight);
        }
        let goal = Self::cell(to);
        let within_limit = |cell: &IVec2| {
            Self::centre(*cell).distance(from) + Self::centre(*cell).distance(to) <= limit + 3.0
        };
        let onward = |cell: &IVec2| self.neighbours(*cell).filter(|(next, _)| within_limit(next));
        let (_, cost) =
            astar(&Self::cell(from), onward, |cell| grid_cost(*cell, goal), |cell| *cell == goal)?;
        let distance = (cost as f32 / 10.9 - 1.5).max(straight);
        (distance <= limit).then_some(distance)
    }

    /// The cells that a body can walk to from the middle of `cell`, each with its [`grid_cost`].
    pub fn neighbours(&self, cell: IVec2) -> impl Iterator<Item = (IVec2, u32)> + use<'_> {
        const STEPS: [(i32, i32); 8] =
            [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
        let cuts_no_corner = move |next: &IVec2| {
            [*next, next.with_x(cell.x), next.with_y(cell.y)].iter().all(|c| self.is_open(*c))
        };
        let cells = STEPS.into_iter().map(move |step| cell + IVec2::from(step));
        cells.filter(cuts_no_corner).map(move |next| (next, grid_cost(cell, next)))
    }
}

/// The length of the shortest way between two cells over open grid, in decimetres.
pub fn grid_cost(from: IVec2, to: IVec2) -> u32 {
    let apart = (to - from).abs().as_uvec2();
    10 * apart.max_element() + 4 * apart.min_element()
}
