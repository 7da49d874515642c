//! Rate limits and cooldowns. They belong to a character's name, and not to a connection or to one
//! run of the server, so neither a relog nor a restart resets them.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sim_shared::systems::abilities::{Ability, Cooldowns};
use sim_shared::systems::beat::{BEAT, Beat};
use sim_shared::{Bucket, millis};
use strum::VariantArray;

use crate::systems::chat;
use crate::world::World;
use crate::{combat, movement, session};

/// Something that a player may do only so often.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Limit {
    Requests,
    Swings,
    ChatLines,
    Metres,
    Lunges,
}

impl Limit {
    fn full_bucket(self) -> Bucket {
        match self {
            Self::Requests => session::REQUESTS,
            Self::Swings => combat::SWINGS,
            Self::ChatLines => chat::LINES,
            Self::Metres => movement::METRES,
            Self::Lunges => movement::LUNGES,
        }
    }
}

/// What a connected player has left of each [`Limit`].
#[derive(Clone)]
pub(crate) struct RateLimits([Bucket; Limit::VARIANTS.len()]);

impl Index<Limit> for RateLimits {
    type Output = Bucket;

    fn index(&self, limit: Limit) -> &Bucket {
        &self.0[limit as usize]
    }
}

impl IndexMut<Limit> for RateLimits {
    fn index_mut(&mut self, limit: Limit) -> &mut Bucket {
        &mut self.0[limit as usize]
    }
}

/// When a character's cooldowns end and its rate limits are full again, in milliseconds since the
/// Unix epoch. Should the clock be set back, none lasts longer than its full length.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timers {
    cooldowns: BTreeMap<Ability, u64>,
    rate_limits: BTreeMap<Limit, u64>,
}

impl Timers {
    pub(crate) fn store_cooldowns(&mut self, world: &World, cooldowns: Cooldowns) {
        let ends = cooldowns.iter().map(|(it, end)| (it, millis(world.epoch + BEAT * end)));
        self.cooldowns = ends.collect();
    }

    pub(crate) fn store_rate_limits(&mut self, world: &World, limits: &RateLimits) {
        let used = Limit::VARIANTS.iter().filter(|it| !limits[**it].is_full(world.now));
        let full_at = |it| millis(world.wall_clock() + limits[it].time_to_fill(world.now)) + 1;
        self.rate_limits = used.map(|&it| (it, full_at(it))).collect();
    }

    pub(crate) fn cooldowns(&self, world: &World) -> Cooldowns {
        let mut cooldowns = Cooldowns::default();
        for (&ability, &end_ms) in self.cooldowns.iter().filter(|it| is_running(*it.1, world)) {
            let end = (end_ms - millis(world.epoch)).div_ceil(millis(BEAT));
            // The beats of two runs do not line up, so rounding up may add one.
            let latest = world.beat() + ability.stats().cooldown + 1;
            cooldowns.set(ability, end.min(latest.into()) as Beat);
        }
        cooldowns
    }

    pub(crate) fn rate_limits(&self, world: &World) -> RateLimits {
        let mut limits = RateLimits(std::array::from_fn(|it| Limit::VARIANTS[it].full_bucket()));
        for (&limit, &full_at_ms) in &self.rate_limits {
            let left = Duration::from_millis(full_at_ms).saturating_sub(world.wall_clock());
            limits[limit].drain_for(world.now, left);
        }
        limits
    }

    /// Drops those that have ended, and says whether any is left.
    pub(crate) fn prune(&mut self, world: &World) -> bool {
        self.cooldowns.retain(|_, end_ms| is_running(*end_ms, world));
        self.rate_limits.retain(|_, end_ms| is_running(*end_ms, world));
        !(self.cooldowns.is_empty() && self.rate_limits.is_empty())
    }
}

fn is_running(end_ms: u64, world: &World) -> bool {
    end_ms > millis(world.wall_clock())
}
