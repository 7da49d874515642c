//! Meeting the world event.

use glam::Vec2;
use serde_json::json;
use sim_shared::entity::{Entity, Kind};
use sim_shared::systems::raid::DEFENCE_RANGE;

use super::Whim;
use crate::fight::engage;
use crate::hands::{Hands, Outcome, View, failed};
use crate::walk::walk;

skills! {
    /// waits until a raid's banner is in view
    await_event(hands) => hands.until(|view| banner(view).is_some());
    /// fights at the raid's banner until the raid is over
    defend(hands) => defend(hands);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    Vec::from_iter(banner(view).map(|_| ("defend", json!({}))))
}

fn banner(view: View) -> Option<Vec2> {
    view.around().find(|it| it.kind == Kind::Banner).map(Entity::at)
}

async fn defend(hands: &Hands) -> Outcome {
    let at = hands.see(banner).ok_or_else(|| failed("sees no raid"))?;
    let is_raider = |it: &Entity| it.is_living_monster() && it.at().distance(at) <= DEFENCE_RANGE;
    let raider = |view: View| view.nearest(is_raider).map(|it| it.id);
    while hands.see(banner).is_some() {
        match hands.see(raider) {
            Some(raider) => engage(hands, raider).await?,
            None => {
                walk(hands, at, |view| raider(view).is_some() || banner(view).is_none()).await?
            }
        }
        hands.frame().await?;
    }
    Ok(())
}
