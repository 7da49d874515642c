//! Taking a quest, working at it, and being paid for it once.

use sim_shared::content::Species;
use sim_shared::entity::EntityId;
use sim_shared::request::{Answer, Refusal};
use sim_shared::sheet::{MAX_GOLD, Sheet};
use sim_shared::systems::quests::{Goal, Progress, Quest};
use sim_shared::systems::town::Service;

use crate::combat::gain_xp;
use crate::world::{World, require};

pub(crate) fn accept(world: &mut World, player: EntityId, quest: Quest) -> Answer {
    world.served(player, Service::Elder)?;
    let quests = &mut world.sheet_mut(player).story.quests;
    require(!quests.contains_key(&quest), Refusal::AlreadyDone)?;
    quests.insert(quest, Progress::default());
    Ok(())
}

pub(crate) fn turn_in(world: &mut World, player: EntityId, quest: Quest) -> Answer {
    world.served(player, Service::Elder)?;
    let (sheet, stats) = (world.sheet_mut(player), quest.stats());
    let progress = sheet.story.quests.get_mut(&quest).ok_or(Refusal::NoQuest)?;
    require(!progress.done, Refusal::AlreadyDone)?;
    let wanted = sheet.bag.iter().filter(|item| stats.goal == Goal::Bring(item.kind));
    let brought = Vec::from_iter(wanted.take(stats.count as usize).copied());
    require(progress.kills + brought.len() as u32 == stats.count, Refusal::Unfinished)?;
    require(sheet.gold + stats.gold <= MAX_GOLD, Refusal::NoRoom)?;

    progress.done = true;
    sheet.bag.retain(|item| !brought.contains(item));
    sheet.gold += stats.gold;
    gain_xp(world, player, stats.xp);
    Ok(())
}

pub(crate) fn count_kill(sheet: &mut Sheet, species: Species) {
    for (quest, progress) in &mut sheet.story.quests {
        if quest.stats().goal == Goal::Kill(species) {
            progress.kills = (progress.kills + 1).min(quest.stats().count);
        }
    }
}
