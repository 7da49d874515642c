//! Fighting, looting and losing.

use std::time::Duration;

use rand::RngExt;
use sim_shared::content::{Attribute, ItemKind};
use sim_shared::entity::{Entity, EntityId};
use sim_shared::movement::Lunge;
use sim_shared::request::{HEAVY_MANA, MELEE_RANGE, Refusal, Request, SWING_S};

use crate::context::{ActionError, BotContext, Outcome, View, failed};
use crate::walk::{approach, walk};

/// How far a bot goes for loot, in metres.
const LOOT_RANGE: f32 = 30.0;

/// Inside the true range, since the view is a little old.
pub(crate) const STRIKING_RANGE: f32 = MELEE_RANGE - 0.8;

skills! {
    /// kills the nearest monsters, by default one
    fight(ctx, kills: Option<u32>) => fight(ctx, kills.unwrap_or(1));
    /// picks up what is near, as far as it fits
    loot(ctx) => loot(ctx);
    /// spends an attribute point, by default on strength
    spend_point(ctx, attribute: Option<Attribute>) =>
        ctx.ask(Request::SpendPoint { attribute: attribute.unwrap_or(Attribute::Strength) });
    /// wields a weapon or drinks a potion
    use_item(ctx, item: ItemKind) =>
        ctx.ask(Request::UseItem { item: ctx.see(|view| view.pick(&[item]))[0] });
    /// lets monsters win
    die(ctx) => die(ctx);
    /// comes back to life in town
    respawn(ctx) => ctx.ask(Request::Respawn);
}

pub(crate) async fn fight(ctx: &BotContext, kills: u32) -> Outcome {
    let before = ctx.see(|view| view.own.sheet.kills);
    while ctx.see(|view| view.own.sheet.kills).saturating_sub(before) < kills {
        engage(ctx, find_monster(ctx).await?).await?;
    }
    Ok(())
}

/// Closes in on a foe, and strikes once.
pub(crate) async fn engage(ctx: &BotContext, foe: EntityId) -> Outcome {
    close_in(ctx, foe).await?;
    swing(ctx, foe).await
}

/// Stands among monsters until they have won.
pub(crate) async fn die(ctx: &BotContext) -> Outcome {
    let bait = async || {
        loop {
            approach(ctx, find_monster(ctx).await?, MELEE_RANGE).await?;
            ctx.frame().await?;
        }
    };
    let ended: Outcome = bait().await;
    if ended == Err(failed("is dead")) { Ok(()) } else { ended }
}

/// Picks up what is near, the nearest first, as far as it fits.
pub(crate) async fn loot(ctx: &BotContext) -> Outcome {
    let centre = ctx.see(|view| view.me.at());
    let next = |view: View| {
        let drop = view.nearest(|it| {
            it.at().distance(centre) <= LOOT_RANGE && view.own.has_room_for(&it.kind)
        })?;
        Some((drop.id, drop.at()))
    };
    while let Some((drop, at)) = ctx.see(next) {
        let is_over =
            |view: View| view.client.get(drop).is_none_or(|it| !view.own.has_room_for(&it.kind));
        walk(ctx, at, is_over).await?;
        let epoch = ctx.see(|view| view.own.placement.epoch);
        // Once for the server to hear where the player stands, and again for it to act.
        for _ in 0..2 {
            if !ctx.see(is_over) {
                ctx.sync().await?;
            }
        }
        if ctx.see(|view| !is_over(view) && view.own.placement.epoch == epoch) {
            return Err(failed(format!("stood on the loot at {at:.1} and did not get it")));
        }
    }
    Ok(())
}

/// The nearest living monster. With none in view, it goes to the camp and waits for one.
async fn find_monster(ctx: &BotContext) -> Outcome<EntityId> {
    let nearest = |view: View| view.nearest(Entity::is_living_monster).map(|monster| monster.id);
    loop {
        if let Some(monster) = ctx.see(|view| view.alive().map(|()| nearest(view)))? {
            return Ok(monster);
        }
        let camp = ctx.see(|view| view.map.id().plan().landmarks["camp"]);
        walk(ctx, camp, |view| nearest(view).is_some()).await?;
        ctx.frame().await?;
    }
}

/// Walks up to a monster, and charges the last stretch if it can.
async fn close_in(ctx: &BotContext, monster: EntityId) -> Outcome {
    approach(ctx, monster, Lunge::Charge.range()).await?;
    let landing = ctx.see(|view| {
        let far =
            view.client.get(monster).filter(|it| !view.me.is_within(2.0 * MELEE_RANGE, it))?;
        Some(far.at().move_towards(view.me.at(), STRIKING_RANGE))
    });
    if let Some(landing) = landing {
        ctx.press(|client| client.lunge(Lunge::Charge, landing));
    }
    approach(ctx, monster, STRIKING_RANGE).await
}

async fn swing(ctx: &BotContext, target: EntityId) -> Outcome {
    let rested_at = ctx.now() + Duration::from_secs_f32(SWING_S);
    let heavy = ctx.see(|view| view.me.status.mana >= HEAVY_MANA)
        && ctx.roll(|dice| dice.random_ratio(1, 3));
    match ctx.ask(Request::Attack { target, heavy }).await {
        // It has moved, or someone else has killed it. The next round sees what is so now.
        Ok(())
        | Err(ActionError::Refused(
            Refusal::TooFar | Refusal::Blocked | Refusal::BadTarget | Refusal::TooSoon,
        )) => {}
        Err(ActionError::Refused(Refusal::Dead)) => return Err(failed("is dead")),
        Err(error) => return Err(error),
    }
    ctx.until(|view| view.client.now() >= rested_at).await
}
