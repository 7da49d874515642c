//! A quest counts the kills that its holder shares in, and pays once, when its goal is met.

use sim_shared::entity::Entity;
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;
use sim_shared::systems::quests::Goal;
use sim_shared::systems::town::Service;

use super::{Attempt, Goods, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::rules::sheet;
use crate::checks::spoils::{earned, shares};

#[derive(Clone)]
pub(super) struct Quests;

impl Rules for Quests {
    fn permit(&self, attempt @ Attempt { own, request, .. }: Attempt) -> Permission<bool> {
        let taken = &own.sheet.story.quests;
        match request {
            Request::AcceptQuest { quest } => {
                need(!taken.contains_key(quest), "story", "a quest was taken twice")?;
            }
            Request::TurnIn { quest } => {
                let open = taken.get(quest).filter(|progress| !progress.done);
                let progress = open.ok_or(("story", "a quest that was not open was paid for"))?;
                let count = match quest.stats().goal {
                    Goal::Kill(_) => progress.kills,
                    Goal::Bring(kind) => {
                        own.sheet.bag.iter().filter(|it| it.kind == kind).count() as u32
                    }
                };
                need(count >= quest.stats().count, "story", "an unfinished quest was paid for")?;
            }
            _ => return Ok(false),
        }
        attempt.is_served_by(Service::Elder).map(|()| true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        let Some((had, has)) = sheet(before).zip(sheet(after)) else { return };
        for (quest, progress) in &had.story.quests {
            let stats = quest.stats();
            let kills =
                shares(scene, after).filter(|it| stats.goal == Goal::Kill(it.species)).count();
            let due = (kills as u32).min(stats.count.saturating_sub(progress.kills));
            if due > 0 {
                let found = has.story.quests.get(quest).map_or(0, |it| it.kills);
                wanted.story.to_mut().quests.entry(*quest).or_default().kills =
                    earned(scene, progress.kills, found, due);
            }
        }
        match scene.said_by(before) {
            Some(Request::AcceptQuest { quest }) => {
                _ = wanted.story.to_mut().quests.entry(*quest).or_default()
            }
            Some(Request::TurnIn { quest }) => {
                wanted.story.to_mut().quests.entry(*quest).or_default().done = true;
                wanted.xp = wanted.xp.saturating_add(quest.stats().xp);
            }
            _ => {}
        }
    }

    fn pay(&self, request: &Request, now: &Sheet, goods: &mut Goods) {
        let Request::TurnIn { quest } = request else { return };
        let stats = quest.stats();
        goods.gold += i128::from(stats.gold);
        let mut brought = goods.items.clone();
        brought.retain(|item| stats.goal == Goal::Bring(item.kind));
        brought.sort_by_key(|item| now.items().any(|kept| kept == item));
        brought.iter().take(stats.count as usize).for_each(|item| _ = goods.remove(item.id));
    }
}
