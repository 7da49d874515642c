//! Learning an ability from a book.

use sim_shared::entity::EntityId;
use sim_shared::request::{Answer, Refusal};
use sim_shared::sheet::ItemId;

use crate::world::{World, require};

/// A book that has nothing to teach is not used up.
pub(crate) fn read(world: &mut World, player: EntityId, id: ItemId) -> Answer {
    let sheet = world.sheet_mut(player);
    let book = sheet.find(id).ok_or(Refusal::NotOwned)?;
    let ability = book.kind.stats().teaches.ok_or(Refusal::Unusable)?;
    require(sheet.story.learned.insert(ability), Refusal::AlreadyDone)?;
    sheet.remove(id);
    Ok(())
}
