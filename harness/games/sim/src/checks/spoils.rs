//! Who gains from a monster's fall: whoever struck it down, or owns the ally that did, and their party.

use sim_shared::content::Species;
use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::systems::allies::{ALLY_REACH, Ally};

use super::rules::{ROUNDING, SHARE_RANGE, THROWN, apart};
use super::scene::Scene;
use super::vitals::Vitals;

/// A kill in which a player has a part.
pub(super) struct Share {
    pub(super) species: Species,
    is_own: bool,
}

pub(super) fn shares<'a>(scene: &'a Scene<'a>, player: &'a Entity) -> impl Iterator<Item = Share> {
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

/// Each ally that may have struck a monster in this frame, with its owner.
pub(super) fn helpers<'a>(
    scene: &Scene<'a>,
    monster: &'a Entity,
) -> impl Iterator<Item = (Ally, EntityId)> + use<'a> {
    let strikers = scene.stayed().filter(|(before, after)| {
        after.status.swings != before.status.swings
            && apart(after, monster) <= ALLY_REACH + ROUNDING
    });
    // A shadow can fade in the frame of its last blow.
    strikers.map(|(_, after)| after).chain(scene.went()).filter_map(|it| match it.kind {
        Kind::Ally(kind, owner) => Some((kind, owner)),
        _ => None,
    })
}

/// What a count should be once `due` is added. In a frame several allies may have struck, and any
/// of them last, so a player may get less.
pub(super) fn earned(scene: &Scene, had: u32, found: u32, due: u32) -> u32 {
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
