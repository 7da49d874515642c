//! Steering one's own player, at once and without waiting for the server.

use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use sim_shared::Defect;
use sim_shared::entity::{Placement, Pose};
use sim_shared::map::Map;
use sim_shared::message::Step;
use sim_shared::movement::{
    BODY_RADIUS, LUNGE_COOLDOWN, LUNGE_LASTS, LUNGE_SPEED, Lunge, WALK_SPEED, facing,
};

/// After a long frame the player does not leap to catch up.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(crate) struct Owner {
    /// The last placement obeyed.
    epoch: u32,
    at: Vec2,
    facing: u8,
    /// Where the stick points. It is let go after each frame.
    pub(crate) heading_for: Option<Vec2>,
    /// Where the lunge under way will end.
    lunging_to: Option<Vec2>,
    lunges: u8,
    rested_at: Duration,
    /// What the next step says, in place of the truth.
    claimed: Option<Vec3>,
}

impl Owner {
    pub(crate) fn obey(&mut self, placement: Placement) {
        if placement.epoch != self.epoch {
            (self.epoch, self.at) = (placement.epoch, placement.at);
            (self.heading_for, self.lunging_to) = (None, None);
        }
    }

    pub(crate) fn can_lunge(&self, now: Duration) -> bool {
        now >= self.rested_at && !self.is_lunging()
    }

    pub(crate) fn is_lunging(&self) -> bool {
        self.lunging_to.is_some()
    }

    pub(crate) fn lunge(
        &mut self,
        map: &Map,
        lunge: Lunge,
        toward: Vec2,
        now: Duration,
        defect: Option<Defect>,
    ) {
        let end = match lunge {
            Lunge::Dash => self.at + (toward - self.at).normalize_or_zero() * lunge.range(),
            Lunge::Charge => self.at.move_towards(toward, lunge.range()),
        };
        let jumps = defect == Some(Defect::DashThroughWalls);
        self.lunging_to = Some(if jumps { end } else { map.sweep(self.at, end, BODY_RADIUS) });
        self.lunges = self.lunges.wrapping_add(1);
        self.rested_at = now + LUNGE_COOLDOWN;
    }

    pub(crate) fn drop_stalled_lunge(&mut self, now: Duration) {
        self.lunging_to.take_if(|_| now + LUNGE_COOLDOWN >= self.rested_at + LUNGE_LASTS);
    }

    pub(crate) fn advance(&mut self, map: &Map, elapsed: Duration) {
        let (from, seconds) = (self.at, elapsed.min(LONGEST_FRAME).as_secs_f32());
        if let Some(end) = self.lunging_to {
            self.at = from.move_towards(end, LUNGE_SPEED * seconds);
            self.lunging_to.take_if(|end| *end == self.at);
        } else if let Some(goal) = self.heading_for {
            self.at = map.stride(from, goal, WALK_SPEED * seconds);
        }
        if self.at != from {
            self.facing = facing(self.at - from);
        }
    }

    pub(crate) fn pose(&self, map: &Map, stamp_ms: u64) -> Pose {
        Pose { pos: map.on_ground(self.at), facing: self.facing, stamp_ms, resting: false }
    }

    /// The player jumps there too if a body fits, so that later steps go on from the claim.
    pub(crate) fn claim(&mut self, map: &Map, pos: Vec3, is_lunge: bool) {
        self.claimed = Some(pos);
        self.lunges = self.lunges.wrapping_add(is_lunge.into());
        if map.fits(pos.xz(), BODY_RADIUS) {
            self.at = pos.xz();
        }
    }

    pub(crate) fn step(&mut self, pose: Pose) -> Step {
        let pos = self.claimed.take().unwrap_or(pose.pos);
        Step { epoch: self.epoch, pos, facing: pose.facing, lunges: self.lunges }
    }
}
