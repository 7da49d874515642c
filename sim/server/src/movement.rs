//! Judging an owner's steps: not too far, and not through anything.
//!
//! Two allowances apply. One step may cover what the owner's own clock says that it could, so
//! packets that arrive in a bunch are fine. All steps together may cover what the server's clock
//! allows, so a fast clock gains nothing.

use glam::{Vec3, Vec3Swizzles};
use sim_shared::entity::{EntityId, Pose};
use sim_shared::message::{EventKind, Step};
use sim_shared::movement::{LUNGE_COOLDOWN, LUNGE_LASTS, Lunge, MAX_UNCONFIRMED, WALK_SPEED};
use sim_shared::{Bucket, Defect, millis};

use crate::limits::{Limit, RateLimits};
use crate::world::World;

/// By the server's clock, from which an owner's may drift.
const FASTEST: f32 = WALK_SPEED * 1.1;

/// Stamps are rounded down to the millisecond, and positions to an `f32`.
const SLACK: f32 = WALK_SPEED * 0.0015;

/// The most that an honest owner can have done that the server has not heard of.
const UNHEARD_S: f32 = MAX_UNCONFIRMED.as_secs_f32() + 1.0;
const UNHEARD_LUNGES: f32 = UNHEARD_S / LUNGE_COOLDOWN.as_secs_f32() + 1.0;

pub(crate) const METRES: Bucket = Bucket::new(FASTEST, FASTEST * UNHEARD_S);
pub(crate) const LUNGES: Bucket = Bucket::new(1.1 / LUNGE_COOLDOWN.as_secs_f32(), UNHEARD_LUNGES);

#[derive(Clone, Default)]
pub(crate) struct MovementValidator {
    /// The owner's count of lunges, as last heard.
    lunge_count: u8,
    /// What is left of the extra distance, and the stamp at which it lapses.
    lunge_metres: f32,
    lunge_until_ms: u64,
    last_stamp_ms: u64,
}

impl MovementValidator {
    /// Moves the player, or sends them back. Steps come in the order of their stamps.
    pub(crate) fn judge(
        &mut self,
        world: &mut World,
        limits: &mut RateLimits,
        player: EntityId,
        stamp_ms: u64,
        step: Step,
    ) {
        let Some(entity) = world.get(player) else { return };
        let (zone, from, private) = (entity.status.zone, entity.at(), world.private(player));
        let is_free = private.bound && !entity.status.dead && private.travelling.is_none();
        if !is_free || step.epoch != private.placement.epoch {
            return;
        }
        let seconds = stamp_ms.saturating_sub(self.last_stamp_ms) as f32 / 1e3;
        self.count_lunges(world, &mut limits[Limit::Lunges], player, stamp_ms, step.lunges);
        self.last_stamp_ms = stamp_ms;

        let walkable = (WALK_SPEED * seconds + SLACK).min(limits[Limit::Metres].level(world.now));
        let Some(distance) = self.measure(world, player, step.pos, walkable + self.lunge_metres)
        else {
            world.private_mut(player).thrown_back += 1;
            world.place(player, zone, from);
            return;
        };
        let lunged = (distance - walkable).clamp(0.0, self.lunge_metres);
        self.lunge_metres -= lunged;
        limits[Limit::Metres].take(world.now, (distance - lunged).min(walkable));
        let to = step.pos.xz();
        let mut pos =
            if to == from { world[player].pose.pos } else { world.map(zone).on_ground(to) };
        if world.planted(Defect::GroundZero) {
            pos.y = 0.0;
        } else if world.planted(Defect::TrustsClientHeight) {
            pos.y = step.pos.y;
        }
        world[player].pose = Pose { pos, facing: step.facing, stamp_ms, resting: false };
    }

    /// How far along the ground the player must have gone to get to `to`, if that is within `limit`.
    fn measure(&self, world: &World, player: EntityId, to: Vec3, limit: f32) -> Option<f32> {
        let (from, map) = (world[player].pose.pos, world.map(world[player].status.zone));
        let straight = from.xz().distance(to.xz());
        if to.xz() == from.xz() || (world.planted(Defect::NanPosition) && straight.is_nan()) {
            return Some(0.0);
        } else if world.planted(Defect::DashThroughWalls) && self.lunge_metres > 0.0 {
            return Some(straight).filter(|distance| *distance <= limit);
        } else if world.planted(Defect::StepCheck3d) && from.distance(to) > limit {
            return None;
        }
        map.walking_distance(from.xz(), to.xz(), limit)
    }

    fn count_lunges(
        &mut self,
        world: &mut World,
        lunges: &mut Bucket,
        player: EntityId,
        stamp_ms: u64,
        count: u8,
    ) {
        if self.last_stamp_ms > self.lunge_until_ms {
            self.lunge_metres = 0.0;
        }
        let claimed = count.wrapping_sub(std::mem::replace(&mut self.lunge_count, count));
        for _ in 0..claimed {
            if !lunges.take(world.now, 1.0) {
                break;
            }
            let range = Lunge::Charge.range();
            self.lunge_metres = (self.lunge_metres + range).min(range * UNHEARD_LUNGES);
            self.lunge_until_ms = stamp_ms.saturating_add(millis(LUNGE_LASTS));
            world.tell(player, EventKind::Skill);
        }
    }
}
