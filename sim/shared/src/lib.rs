//! What both sides of botnight's sim need: messages, content, maps and movement.
//!
//! Nothing here reads a clock, a socket, a file or the system's randomness.

pub mod ambient;
mod bucket;
mod by_id;
pub mod content;
mod defect;
pub mod entity;
pub mod map;
pub mod message;
pub mod movement;
pub mod request;
pub mod sheet;
pub mod systems;

use std::time::Duration;

pub use bucket::Bucket;
pub use by_id::ById;
pub use defect::Defect;

/// From the start of one frame to the next: 60 a second.
pub const FRAME: Duration = Duration::from_micros(16_667);

/// The number of a server's frame, from 1.
pub type Tick = u64;

/// A time in whole milliseconds, as messages carry it.
pub fn millis(time: Duration) -> u64 {
    time.as_secs() * 1000 + u64::from(time.subsec_millis())
}
