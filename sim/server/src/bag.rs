//! Using, wielding and discarding what is in a bag.

use sim_shared::entity::EntityId;
use sim_shared::request::{Answer, Refusal};
use sim_shared::sheet::ItemId;

use crate::combat::{restore, show_sheet};
use crate::world::{World, require};

pub(crate) fn use_item(world: &mut World, player: EntityId, id: ItemId) -> Answer {
    let sheet = &mut world.private_mut(player).sheet;
    let item = sheet.find(id).ok_or(Refusal::NotOwned)?;
    let stats = item.kind.stats();
    if let Some(hp) = stats.heals {
        sheet.remove(id);
        restore(world, player, hp, 0);
    } else {
        require(stats.damage.is_some(), Refusal::Unusable)?;
        sheet.remove(id);
        sheet.bag.extend(sheet.weapon.replace(item));
        show_sheet(&mut world[player]);
    }
    Ok(())
}

pub(crate) fn unequip(world: &mut World, player: EntityId) -> Answer {
    let sheet = &mut world.private_mut(player).sheet;
    require(sheet.weapon.is_some(), Refusal::NotOwned)?;
    require(sheet.bag_free() > 0, Refusal::NoRoom)?;
    sheet.bag.extend(sheet.weapon.take());
    show_sheet(&mut world[player]);
    Ok(())
}

pub(crate) fn discard(world: &mut World, player: EntityId, id: ItemId) -> Answer {
    let sheet = &mut world.private_mut(player).sheet;
    sheet.find(id).ok_or(Refusal::NotOwned)?;
    sheet.remove(id);
    Ok(())
}
