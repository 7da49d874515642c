//! Who gains from a monster's fall: whoever struck it down, or owns the ally that did, and their party.

use sim_shared::content::Species;
use sim_shared::entity::Entity;

use super::Vitals;
use crate::checks::rules::{ROUNDING, SHARE_RANGE, THROWN, apart};
use crate::checks::scene::Scene;
use crate::checks::systems::helpers;

/// A kill in which a player has a part.
pub(in crate::checks) struct Share {
    pub(in crate::checks) species: Species,
    is_own: bool,
}

pub(in crate::checks) fn shares<'a>(
    scene: &'a Scene<'a>,
    player: &'a Entity,
) -> impl Iterator<Item = Share> {
    scene.fallen().filter_map(move |(monster, species)| {
        let (name, party) = (player.name()?, &player.private.as_ref()?.party);
        let (killers, slack) = match scene.granted() {
            Some(asked) => (vec![asked.actor], ROUNDING),
            None => (helpers(scene, monster).map(|(_, owner)| owner).collect(), THROWN),
        };
        let is_fellow = |killer: &str| killer == name || party.iter().any(|it| it == killer);
        let mut names = killers.iter().filter_map(|id| scene.after(*id)?.name());
        (apart(player, monster) <= SHARE_RANGE + slack && names.any(is_fellow))
            .then(|| Share { species, is_own: killers.contains(&player.id) })
    })
}

/// What a count should be once `due` is added. In a frame several allies may have struck, and any
/// of them last, so a player may get less.
pub(in crate::checks) fn earned(scene: &Scene, had: u32, found: u32, due: u32) -> u32 {
    let most = had.saturating_add(due);
    if scene.granted().is_some() { most } else { found.clamp(had, most) }
}

pub(super) fn reward(scene: &Scene, player: &Entity, wanted: &mut Vitals) {
    let Some(own) = &player.private else { return };
    for Share { species, is_own } in shares(scene, player) {
        wanted.xp = earned(scene, wanted.xp, own.sheet.xp, species.stats().xp);
        wanted.kills = earned(scene, wanted.kills, own.sheet.kills, is_own.into());
    }
}
