//! The world event: raiders gather under a banner, which everyone in the vale sees.

use std::time::Duration;

/// From the start of the server, or of the last raid, to the next that comes unasked.
pub const RAID_EVERY: Duration = Duration::from_secs(15 * 60);

/// Raiders who are still there after this long withdraw.
pub const RAID_LASTS: Duration = Duration::from_secs(3 * 60);

/// When the last raider falls, each living player this close to the banner is rewarded, in metres.
pub const DEFENCE_RANGE: f32 = 60.0;

/// The experience that they gain.
pub const DEFENCE_XP: u32 = 100;
