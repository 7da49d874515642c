//! Whether an owner's step was possible: by a player free to move, at their pace, round obstacles.

use glam::{IVec2, Vec2, Vec3Swizzles};
use pathfinding::directed::dijkstra::dijkstra;
use sim_shared::entity::Entity;
use sim_shared::map::Map;
use sim_shared::message::{Pulse, Step};
use sim_shared::movement::{LUNGE_COOLDOWN, LUNGE_LASTS, Lunge, MAX_UNCONFIRMED, WALK_SPEED};
use sim_shared::{Bucket, millis};

use crate::checks::findings::Findings;
use crate::checks::rules::{FOOTING, is_straight_way};
use crate::checks::scene::Scene;
use crate::checks::vitals::Vitals;

/// A server may forgive a clock that is a tenth fast. Past this, it has let a cheat through.
const LENIENCY: f32 = 1.15;
const FASTEST: f32 = WALK_SPEED * LENIENCY;
/// What one step may be over, in metres.
const SLACK: f32 = 0.5;
/// The most play that can arrive in one bunch, in seconds.
const BUNCH_S: f32 = MAX_UNCONFIRMED.as_secs_f32() + 1.0;
const LUNGES_PER_S: f32 = LENIENCY / LUNGE_COOLDOWN.as_secs_f32();
const BUNCH_LUNGES: f32 = BUNCH_S * LUNGES_PER_S + 1.0;

/// How far one player may yet move.
#[derive(Clone)]
pub(super) struct Allowance {
    /// By the server's wall clock.
    metres: Bucket,
    lunges: Bucket,
    /// What lunges add, and the owner's stamp at which that lapses.
    extra: (f32, u64),
    /// What lapsed, or was over the most. A stricter server may have refused that lunge, and so
    /// have one in hand.
    unspent: f32,
    /// As of the last step that counted.
    stamp_ms: u64,
    lunge_count: u8,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            metres: Bucket::new(FASTEST, FASTEST * BUNCH_S),
            lunges: Bucket::new(LUNGES_PER_S, BUNCH_LUNGES),
            extra: (0.0, 0),
            unspent: 0.0,
            stamp_ms: 0,
            lunge_count: 0,
        }
    }
}

impl Allowance {
    /// The owner's next connection has its own stamps and its own count of lunges.
    pub(super) fn disconnect(&mut self) {
        (self.extra.1, self.stamp_ms, self.lunge_count) = (0, 0, 0);
    }

    pub(super) fn judge(
        &mut self,
        scene: &Scene,
        pulse: &Pulse,
        before: &Entity,
        after: &Entity,
        findings: &mut Findings,
    ) {
        let Some((own, now)) = before.private.as_deref().zip(after.private.as_deref()) else {
            return;
        };
        let is_free = own.bound && !before.status.dead && own.travelling.is_none();
        let mut wanted = Vitals::of(before);
        if let Some(step) = pulse.step.filter(|step| is_free && step.epoch == own.placement.epoch) {
            let seconds = self.hear(scene, pulse.stamp_ms, step);
            if now.placement.epoch == own.placement.epoch {
                wanted.at = step.pos.xz();
                self.walk(scene, seconds, before.at(), after, findings);
            } else if before.at().distance(after.at()) <= FOOTING {
                wanted.at = after.at();
            }
        }
        wanted.judge(after, "a pulse did what no step may", findings);
    }

    /// Counts a step's lunges, and gives the time since the last step by the owner's clock.
    fn hear(&mut self, scene: &Scene, stamp_ms: u64, step: Step) -> f32 {
        let range = Lunge::Charge.range();
        if self.stamp_ms > self.extra.1 {
            self.unspent = (self.unspent + std::mem::take(&mut self.extra.0)).min(range);
        }
        for _ in 0..step.lunges.wrapping_sub(self.lunge_count) {
            // Even one too many keeps the last alive: the server may have counted them otherwise.
            self.extra.1 = stamp_ms.saturating_add(millis(LUNGE_LASTS));
            let is_due = self.lunges.take(scene.wall_clock(), 1.0);
            let granted = if is_due { range } else { std::mem::take(&mut self.unspent) };
            let held = self.extra.0 + granted;
            self.extra.0 = held.min(range * BUNCH_LUNGES);
            self.unspent = (self.unspent + held - self.extra.0).min(range);
        }
        self.lunge_count = step.lunges;
        stamp_ms.saturating_sub(std::mem::replace(&mut self.stamp_ms, stamp_ms)) as f32 / 1e3
    }

    fn walk(
        &mut self,
        scene: &Scene,
        seconds: f32,
        from: Vec2,
        player: &Entity,
        findings: &mut Findings,
    ) {
        let (map, to) = (scene.map(player), player.at());
        if from == to || !(from.is_finite() && to.is_finite()) {
            return;
        }
        let on_foot = (FASTEST * seconds + SLACK).min(self.metres.level(scene.wall_clock()));
        let (metres, most) = (from.distance(to), on_foot + self.extra.0);
        if metres > most {
            let detail =
                format_args!("{from:.2} to {to:.2} is {metres:.2} m, of {most:.2} allowed");
            findings.breach(player, "x", "a step was too long", detail);
        } else if !is_straight_way(map, from, to) && !has_way_round(map, from, to, most) {
            let detail = format_args!("no way from {from:.2} to {to:.2} is within {most:.2} m");
            findings.breach(player, "x", "a step went through an obstacle", detail);
        }
        let lunged = (metres - on_foot.min(FASTEST * seconds)).clamp(0.0, self.extra.0);
        self.extra.0 -= lunged;
        self.metres.take(scene.wall_clock(), (metres - lunged).min(on_foot));
    }
}

/// Whether a walk of `metres` could lead from one place to the other.
fn has_way_round(map: &Map, from: Vec2, to: Vec2, metres: f32) -> bool {
    // A way from cell to cell is up to a tenth longer than the walk, and begins and ends mid-cell.
    let most = (metres + 2.0) * 1.1;
    let is_near = |cell: IVec2| {
        let at = Map::centre(cell);
        at.distance(from) + at.distance(to) <= most + 2.0
    };
    let onward = |&cell: &IVec2| {
        let steps = (-1..=1).flat_map(|x| (-1..=1).map(move |y| IVec2::new(x, y)));
        let open = steps.filter(move |step| {
            let passed = [*step, step.with_x(0), step.with_y(0)];
            let mut passed = passed.into_iter().filter(|it| *it != IVec2::ZERO);
            passed.all(|it| map.is_open(cell + it)) && is_near(cell + *step)
        });
        open.map(move |step| (cell + step, (step.as_vec2().length() * 10.0) as u32))
    };
    let way = dijkstra(&Map::cell(from), onward, |cell| *cell == Map::cell(to));
    way.is_some_and(|(_, decimetres)| decimetres as f32 / 10.0 <= most)
}
