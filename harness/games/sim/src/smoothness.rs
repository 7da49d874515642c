//! What a player would complain of, for the `progress` check: others who move in jerks, and being
//! thrown back.

use std::collections::BTreeMap;
use std::time::Duration;

use botnight_probe::{Motion, Up};
use glam::{Vec2, Vec3Swizzles};
use sim_client::Client;
use sim_shared::entity::{EntityId, Pose};

/// A puppet that is drawn this many times faster than its player moves has leapt.
const LEAP: f32 = 1.5;
/// Between these a puppet is moving, in metres a frame. More is a teleport.
const MOVING: std::ops::Range<f32> = 0.02..6.0;

#[derive(Default)]
pub(crate) struct SmoothnessMonitor {
    puppets: BTreeMap<EntityId, Puppet>,
    looked_at: Duration,
    /// The player's count of throw-backs, and where they were, in the last frame.
    own: Option<(u32, Vec2)>,
}

struct Puppet {
    sample: Pose,
    drawn: Vec2,
    seen_at: Duration,
    /// The player's top speed from sample to sample, in this second and the one before.
    paces: [f32; 2],
    motion: Motion,
}

impl SmoothnessMonitor {
    /// Looks at the frame that the client has just run.
    pub(crate) fn look(&mut self, client: &Client, tell: &mut impl FnMut(Up)) {
        let now = client.now();
        let before = std::mem::replace(&mut self.looked_at, now);
        for replica in client.others() {
            let entity = replica.entity();
            let Some((name, drawn)) = entity.name().zip(replica.drawn()) else { continue };
            let (sample, drawn) = (entity.pose, drawn.xz());
            let new = || {
                let motion = Motion::new(name);
                Puppet { sample, drawn, seen_at: now, paces: [0.0; 2], motion }
            };
            self.puppets.entry(entity.id).or_insert_with(new).draw(sample, drawn, now);
        }
        if before.as_secs() != now.as_secs() {
            self.report(tell);
        }
        let own = client.private().zip(client.me()).map(|(own, me)| (own.thrown_back, me.at()));
        if let Some(((had, from), (has, to))) = std::mem::replace(&mut self.own, own).zip(own)
            && has > had
        {
            tell(Up::ThrownBack { detail: format!("from {from:.2} back to {to:.2}") });
        }
    }

    fn report(&mut self, tell: &mut impl FnMut(Up)) {
        let mut players = Vec::new();
        self.puppets.retain(|_, puppet| {
            if puppet.motion.frames > 0 {
                players.push(puppet.motion.clone());
            }
            (puppet.motion.frames, puppet.motion.leaps) = (0, 0);
            puppet.paces = [0.0, puppet.paces[0]];
            puppet.seen_at == self.looked_at
        });
        if !players.is_empty() {
            tell(Up::Drawn { players });
        }
    }
}

impl Puppet {
    fn draw(&mut self, sample: Pose, drawn: Vec2, now: Duration) {
        if sample.stamp_ms > self.sample.stamp_ms {
            let seconds = (sample.stamp_ms - self.sample.stamp_ms) as f32 / 1e3;
            let pace = sample.pos.xz().distance(self.sample.pos.xz()) / seconds;
            (self.paces[0], self.sample) = (self.paces[0].max(pace), sample);
        }
        let (metres, seconds) = (self.drawn.distance(drawn), now.saturating_sub(self.seen_at));
        if MOVING.contains(&metres) {
            let honest = self.paces[0].max(self.paces[1]) * seconds.as_secs_f32();
            self.motion.frames += 1;
            self.motion.leaps += u64::from(metres > LEAP * honest);
        }
        (self.drawn, self.seen_at) = (drawn, now);
    }
}
