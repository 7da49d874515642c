//! Meeting the world event.

use glam::Vec2;
use serde_json::json;
use sim_shared::entity::{Entity, Kind};
use sim_shared::systems::raid::DEFENCE_RANGE;

use super::RandomAction;
use crate::context::{BotContext, Outcome, View, failed};
use crate::fight::engage;
use crate::walk::walk;

skills! {
    /// waits until a raid's banner is in view
    await_event(ctx) => ctx.until(|view| banner(view).is_some());
    /// fights at the raid's banner until the raid is over
    defend(ctx) => defend(ctx);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    Vec::from_iter(banner(view).map(|_| ("defend", json!({}))))
}

fn banner(view: View) -> Option<Vec2> {
    view.around().find(|it| it.kind == Kind::Banner).map(Entity::at)
}

async fn defend(ctx: &BotContext) -> Outcome {
    let at = ctx.see(banner).ok_or_else(|| failed("sees no raid"))?;
    let is_raider = |it: &Entity| it.is_living_monster() && it.at().distance(at) <= DEFENCE_RANGE;
    let raider = |view: View| view.nearest(is_raider).map(|it| it.id);
    while ctx.see(banner).is_some() {
        match ctx.see(raider) {
            Some(raider) => engage(ctx, raider).await?,
            None => walk(ctx, at, |view| raider(view).is_some() || banner(view).is_none()).await?,
        }
        ctx.frame().await?;
    }
    Ok(())
}
