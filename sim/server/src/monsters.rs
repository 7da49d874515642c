//! What monsters do: stroll near home, go for players who come close, give up, die and return.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use glam::Vec2;
use rand::RngExt;
use sim_shared::Defect;
use sim_shared::content::Species;
use sim_shared::entity::{Entity, EntityId, Kind, Zone};

use crate::combat::{Blow, can_strike, swing, wound};
use crate::world::World;

/// They think as often as they are sent: 20 times a second.
pub(crate) const THINK_EVERY: u64 = 3;

/// After a long frame they do not leap to catch up.
pub(crate) const LONGEST_THOUGHT: Duration = Duration::from_millis(100);

const NOTICE_RANGE: f32 = 10.0;
const LEASH: f32 = 25.0;
const STROLL_RANGE: f32 = 2.0;
const SWING_TIME: Duration = Duration::from_millis(1500);
const SHOVE_EVERY: u32 = 3;
const CORPSE_LASTS: Duration = Duration::from_secs(2);
const RETURNS_AFTER: Duration = Duration::from_secs(15);

/// Of the monster that stands in for every species under [`Defect::MissingContent`].
const PLACEHOLDER_HP: u32 = 10;

/// Where a monster belongs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SpawnPoint {
    pub(crate) species: Species,
    pub(crate) zone: Zone,
    pub(crate) home: Vec2,
    /// Whether another takes its place when it dies.
    pub(crate) refills: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Monsters {
    minds: BTreeMap<EntityId, AiState>,
    /// Posts that stand empty, and until when.
    vacant: Vec<(SpawnPoint, Duration)>,
    thought_at: Duration,
}

#[derive(Clone)]
struct AiState {
    post: SpawnPoint,
    prey: Option<EntityId>,
    /// Where it is going when it has no prey.
    stroll: Vec2,
    swing_at: Duration,
    fell_at: Option<Duration>,
}

impl Monsters {
    pub(crate) fn spawn(&mut self, world: &mut World, post: SpawnPoint) {
        let id = world.spawn(Kind::Monster(post.species), post.zone, post.home);
        if world.planted(Defect::MissingContent) {
            world[id].status.hp = PLACEHOLDER_HP;
        }
        let mind =
            AiState { post, prey: None, stroll: post.home, swing_at: world.now, fell_at: None };
        self.minds.insert(id, mind);
    }

    pub(crate) fn provoke(&mut self, monster: EntityId, player: EntityId) {
        if let Some(mind) = self.minds.get_mut(&monster) {
            mind.prey.get_or_insert(player);
        }
    }

    pub(crate) fn are_after(&self, player: EntityId) -> bool {
        self.minds.values().any(|mind| mind.prey == Some(player))
    }

    /// Those that came with a raid, living or fallen.
    pub(crate) fn raiders(&self) -> impl Iterator<Item = EntityId> {
        self.minds.iter().filter(|(_, mind)| !mind.post.refills).map(|(id, _)| *id)
    }

    pub(crate) fn despawn(&mut self, world: &mut World, monster: EntityId) {
        self.minds.remove(&monster);
        world.despawn(monster);
    }

    pub(crate) fn forget(&mut self, zone: Zone) {
        self.minds.retain(|_, mind| mind.post.zone != zone);
        self.vacant.retain(|(post, _)| post.zone != zone);
    }

    pub(crate) fn tick(&mut self, world: &mut World, busy: &BTreeSet<Zone>) {
        if !world.tick.is_multiple_of(THINK_EVERY) {
            return;
        }
        let now = world.now;
        let since = now.saturating_sub(std::mem::replace(&mut self.thought_at, now));
        let target: Vec<_> =
            world.players().filter(|player| is_fair_game(player)).map(Target::of).collect();
        self.minds.retain(|&id, mind| {
            if !busy.contains(&mind.post.zone) {
                mind.prey = None;
            } else if !world[id].status.dead {
                mind.think(world, id, &target, since.min(LONGEST_THOUGHT).as_secs_f32());
            } else if mind.has_lain_long_enough(now) {
                world.despawn(id);
                self.vacant.extend(mind.post.refills.then_some((mind.post, now + RETURNS_AFTER)));
                return false;
            }
            true
        });
        let is_due =
            |(post, until): &mut (SpawnPoint, Duration)| now >= *until && busy.contains(&post.zone);
        for (post, _) in self.vacant.extract_if(.., is_due).collect::<Vec<_>>() {
            self.spawn(world, post);
        }
    }
}

/// A player whom monsters may go for.
struct Target {
    id: EntityId,
    zone: Zone,
    at: Vec2,
}

impl Target {
    fn of(player: &Entity) -> Self {
        Self { id: player.id, zone: player.status.zone, at: player.at() }
    }
}

fn is_fair_game(player: &Entity) -> bool {
    let is_in_control =
        player.private.as_ref().is_some_and(|it| it.bound && it.travelling.is_none());
    is_in_control
        && !player.status.dead
        && !player.status.zone.map.plan().safe.contains(player.at())
}

impl AiState {
    fn think(&mut self, world: &mut World, id: EntityId, target: &[Target], seconds: f32) {
        let (stats, at) = (self.post.species.stats(), world[id].at());
        let SpawnPoint { zone, home, .. } = self.post;
        let prey = target
            .iter()
            .filter(|player| player.zone == zone && player.at.distance(home) <= LEASH)
            .filter(|player| self.prey == Some(player.id) || player.at.distance(at) <= NOTICE_RANGE)
            .min_by_key(|player| self.prey != Some(player.id));
        self.prey = prey.map(|player| player.id);

        let goal = match prey {
            // Another monster may have felled it since the quarry was listed.
            Some(prey) if world[prey.id].status.dead => at,
            Some(prey) if can_strike(world, &world[id], &world[prey.id], stats.reach).is_ok() => {
                self.swing(world, id, prey.id);
                at
            }
            Some(prey) => prey.at,
            None => self.wander(world),
        };
        let pace = if prey.is_some() || at.distance(home) > 2.0 * STROLL_RANGE { 1.0 } else { 0.3 };
        world.walk(id, goal, stats.speed * pace * seconds);
    }

    fn swing(&mut self, world: &mut World, id: EntityId, prey: EntityId) {
        if world.now >= self.swing_at {
            self.swing_at = world.now + SWING_TIME;
            let stats = self.post.species.stats();
            let shoves = world[id].status.swings.is_multiple_of(SHOVE_EVERY);
            swing(world, id);
            let shove = if shoves { stats.shove } else { 0.0 };
            wound(world, prey, Blow { from: world[id].at(), damage: stats.damage, shove }, 0);
        }
    }

    /// Picks a new spot near home about every ten seconds.
    fn wander(&mut self, world: &mut World) -> Vec2 {
        if world.rng.random_ratio(1, 200) {
            let mut aside = || world.rng.random_range(-STROLL_RANGE..STROLL_RANGE);
            self.stroll = self.post.home + Vec2::new(aside(), aside());
        }
        self.stroll
    }

    fn has_lain_long_enough(&mut self, now: Duration) -> bool {
        self.prey = None;
        now >= *self.fell_at.get_or_insert(now) + CORPSE_LASTS
    }
}
