//! Moving goods between a character's bag and their bank. All of a request moves, or none of it.

use std::collections::BTreeSet;

use sim_shared::entity::EntityId;
use sim_shared::request::{Answer, Refusal};
use sim_shared::sheet::{Item, ItemId, MAX_GOLD, Sheet};
use sim_shared::systems::bank::BANK_SLOTS;
use sim_shared::systems::town::Service;

use crate::world::{World, require};

/// A purse and a bag, or an account.
struct Store<'a> {
    gold: &'a mut u64,
    items: &'a mut Vec<Item>,
    slots: usize,
}

pub(crate) fn deposit(world: &mut World, player: EntityId, ids: &[ItemId], gold: i64) -> Answer {
    let (own, bank) = stores(world, player)?;
    transfer(own, bank, ids, gold)
}

pub(crate) fn withdraw(world: &mut World, player: EntityId, ids: &[ItemId], gold: i64) -> Answer {
    let (own, bank) = stores(world, player)?;
    transfer(bank, own, ids, gold)
}

fn stores(world: &mut World, player: EntityId) -> Result<(Store<'_>, Store<'_>), Refusal> {
    world.served(player, Service::Bank)?;
    let Sheet { gold, bag, bag_slots, bank, .. } = world.sheet_mut(player);
    let account = Store { gold: &mut bank.gold, items: &mut bank.items, slots: BANK_SLOTS };
    Ok((Store { gold, items: bag, slots: *bag_slots }, account))
}

fn transfer(from: Store, to: Store, ids: &[ItemId], gold: i64) -> Answer {
    let gold = u64::try_from(gold).map_err(|_| Refusal::BadAmount)?;
    require(ids.len() <= BANK_SLOTS, Refusal::BadAmount)?;
    require(ids.iter().all(|id| from.items.iter().any(|it| it.id == *id)), Refusal::NotOwned)?;
    require(BTreeSet::from_iter(ids).len() == ids.len(), Refusal::BadAmount)?;
    require(gold <= *from.gold, Refusal::NotEnoughGold)?;
    let fits = to.items.len() + ids.len() <= to.slots && *to.gold + gold <= MAX_GOLD;
    require(fits, Refusal::NoRoom)?;

    (*from.gold, *to.gold) = (*from.gold - gold, *to.gold + gold);
    to.items.extend(from.items.extract_if(.., |item| ids.contains(&item.id)));
    Ok(())
}
