//! A dungeon's levers, bells, light beam, lava and gate.
//!
//! They are not entities. Each peer has them from the map file, the server sends a few bytes of
//! state, and whatever moves is a function of that state and the server's clock.

use std::time::Duration;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::content::names;
use crate::entity::Zone;
use crate::map::{Disc, Rect};
use crate::millis;

names! {
    /// A kind of mechanism that a player can work.
    Control { Lever, Bell, Mirror }
}

/// How close a player must be to work a control, and to keep a lever down, in metres.
pub const CONTROL_RANGE: f32 = 3.0;

/// The health that high lava takes on each beat.
pub const LAVA_BURN: u32 = 5;

/// The server lets bodies under a gate that has risen this far. An owner waits for all of it, so
/// that no error in its clock has it thrown back.
pub const PASSABLE: f32 = 0.5;

const GATE_RISES_MS: u64 = 1200;
const MIRROR_TURNS_MS: u64 = 600;
const LAVA_PERIOD_MS: u64 = 9600;

/// A map file's mechanisms. The gate opens for good once all its controls are right at once.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Layout {
    /// Each stays down while whoever pulled it stays by it.
    #[serde(default)]
    pub levers: Vec<Vec2>,
    /// In the order in which they must be rung.
    #[serde(default)]
    pub bells: Vec<Vec2>,
    /// It throws the light beam.
    pub mirror: Option<Mirror>,
    /// Where lava rises and falls.
    pub lava: Option<Disc>,
    pub(crate) gate: Rect,
}

/// A mirror, which turns by quarters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mirror {
    /// Where it stands.
    pub at: Vec2,
    /// The quarter at which its beam falls on the gate.
    pub aligned: u8,
}

/// The state of one dungeon's mechanisms. Times are the server's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mechanisms {
    /// Which dungeon.
    pub zone: Zone,
    /// A bit for each lever that is down.
    pub levers: u8,
    /// How many bells have been rung in order.
    pub rung: u8,
    /// The quarter that the mirror is at, or is turning to.
    pub quarter: u8,
    /// When it last began to turn.
    pub turned_ms: Option<u64>,
    /// When the gate began to rise.
    pub opened_ms: Option<u64>,
}

impl Layout {
    /// Where each control of a kind is.
    pub fn places(&self, control: Control) -> &[Vec2] {
        match control {
            Control::Lever => &self.levers,
            Control::Bell => &self.bells,
            Control::Mirror => self.mirror.as_ref().map_or(&[], |it| std::slice::from_ref(&it.at)),
        }
    }
}

impl Mechanisms {
    /// As a dungeon opens.
    pub fn new(zone: Zone) -> Self {
        Self { zone, levers: 0, rung: 0, quarter: 0, turned_ms: None, opened_ms: None }
    }

    /// How far the gate has risen, from 0 to 1.
    pub fn gate(&self, time: Duration) -> f32 {
        self.opened_ms.map_or(0.0, |since_ms| part(time, since_ms, GATE_RISES_MS))
    }

    /// Where the beam points, in degrees from +x toward +z.
    pub fn beam(&self, time: Duration) -> f32 {
        let turned = self.turned_ms.map_or(1.0, |since_ms| part(time, since_ms, MIRROR_TURNS_MS));
        ((f32::from(self.quarter) + turned + 3.0) * 90.0) % 360.0
    }
}

/// How high lava stands, from 0 to 1. It burns while it is over a half.
pub fn lava(time: Duration) -> f32 {
    let phase = (millis(time) % LAVA_PERIOD_MS) as f32 / LAVA_PERIOD_MS as f32;
    1.0 - (2.0 * phase - 1.0).abs()
}

fn part(time: Duration, since_ms: u64, takes_ms: u64) -> f32 {
    millis(time).saturating_sub(since_ms).min(takes_ms) as f32 / takes_ms as f32
}
