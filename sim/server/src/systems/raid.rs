//! Raids. The banner is an entity that is always relevant, so a late joiner sees one as anyone does.

use std::time::Duration;

use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Kind, Zone};
use sim_shared::systems::raid::{DEFENCE_RANGE, DEFENCE_XP, RAID_EVERY, RAID_LASTS};

use crate::Server;
use crate::combat::gain_xp;
use crate::zones::populate;

#[derive(Clone, Default)]
pub(super) struct Raid {
    /// While one is on.
    banner: Option<EntityId>,
    began_at: Duration,
}

impl Server {
    /// How many raids this world has beaten off, in all its lives.
    pub fn raids_repelled(&self) -> u32 {
        self.saves.save.raids_repelled
    }

    pub(crate) fn can_start_raid(&self) -> bool {
        self.is_ready() && self.monsters.raiders().next().is_none()
    }

    pub(crate) fn start_raid(&mut self) {
        let (world, zone, plan) = (&mut self.world, Zone::open(MapId::START), MapId::START.plan());
        populate(world, &mut self.monsters, zone, &plan.raid, false);
        let banner = world.spawn(Kind::Banner, zone, plan.landmarks["raid"]);
        world[banner].status.hp = plan.raid.len() as u32;
        self.systems.raid = Raid { banner: Some(banner), began_at: world.now };
        self.announce("Raiders gather east of the town.");
    }

    pub(super) fn tend_raid(&mut self) {
        let age = self.world.now.saturating_sub(self.systems.raid.began_at);
        let Some(banner) = self.systems.raid.banner else {
            if age >= RAID_EVERY && !self.sessions.is_empty() && self.can_start_raid() {
                self.start_raid();
            }
            return;
        };
        let left = self.monsters.raiders().filter(|id| !self.world[*id].status.dead).count();
        self.world[banner].status.hp = left as u32;
        if left == 0 {
            self.reward_defenders(banner);
            self.end_raid(banner, "The raid is beaten off.");
        } else if age >= RAID_LASTS {
            for raider in Vec::from_iter(self.monsters.raiders()) {
                self.monsters.despawn(&mut self.world, raider);
            }
            self.end_raid(banner, "The raiders withdraw.");
        }
    }

    fn reward_defenders(&mut self, banner: EntityId) {
        let world = &mut self.world;
        let defends = |it: &&Entity| !it.status.dead && it.is_within(DEFENCE_RANGE, &world[banner]);
        for player in Vec::from_iter(world.players().filter(defends).map(|it| it.id)) {
            gain_xp(world, player, DEFENCE_XP);
        }
        self.saves.count_raid();
    }

    fn end_raid(&mut self, banner: EntityId, news: &str) {
        self.world.despawn(banner);
        self.systems.raid.banner = None;
        self.announce(news);
    }
}
