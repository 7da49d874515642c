//! Casting, by the buttons that a player would press.

use glam::Vec2;
use serde_json::json;
use sim_shared::entity::{Entity, Kind};
use sim_shared::request::Refusal;
use sim_shared::systems::abilities::{Ability, Policy};
use strum::VariantArray;

use super::RandomAction;
use crate::argument::{Aim, Place, Seconds};
use crate::context::{ActionError, BotContext, Outcome, View, failed};
use crate::walk::approach;

skills! {
    /// taps an ability's button, or holds it down for a time
    cast(ctx, ability: Ability, at: Option<Aim>, hold: Option<Seconds>) => cast(ctx, ability, at, hold);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let has_prey = view.around().any(Entity::is_living_monster);
    let ready = Ability::VARIANTS.iter().filter(|it| view.client.can_cast(**it));
    let args = ready.filter_map(|ability| match ability.stats() {
        stats if stats.policy == Policy::ServerInitiated => None,
        stats if stats.range.is_some() => {
            has_prey.then(|| json!({ "ability": ability, "at": "monster" }))
        }
        _ => Some(json!({ "ability": ability })),
    });
    args.map(|args| ("cast", args)).collect()
}

/// It walks into range of a monster or a dummy. A place is aimed at from where the player stands.
async fn cast(
    ctx: &BotContext,
    ability: Ability,
    at: Option<Aim>,
    hold: Option<Seconds>,
) -> Outcome {
    let (name, is_meant): (_, fn(&Entity) -> bool) = match &at {
        Some(Aim(Place::Named(name))) if name == "monster" => (name, Entity::is_living_monster),
        Some(Aim(Place::Named(name))) if name == "dummy" => (name, |it| it.kind == Kind::Dummy),
        Some(Aim(place)) => {
            return press(ctx, ability, Some(ctx.see(|view| place.locate(view))?), hold).await;
        }
        None => return press(ctx, ability, None, hold).await,
    };
    let nearest = || {
        let found = ctx.see(|view| view.nearest(is_meant).map(|it| (it.id, it.at())));
        found.ok_or_else(|| failed(format!("sees no {name}")))
    };
    loop {
        approach(ctx, nearest()?.0, ability.stats().range.unwrap_or(f32::MAX) * 0.6).await?;
        ctx.sync().await?;
        match press(ctx, ability, Some(nearest()?.1), hold).await {
            // It moved while the player closed in. The next round sees where it is now.
            Err(ActionError::Refused(Refusal::Blocked | Refusal::TooFar)) => {}
            outcome => return outcome,
        }
    }
}

/// The outcome is that of the last cast. A tap is pressed and released between two frames.
async fn press(
    ctx: &BotContext,
    ability: Ability,
    aim: Option<Vec2>,
    hold: Option<Seconds>,
) -> Outcome {
    let before = ctx.see(|view| (view.client.last_cast(ability), view.client.casts().local));
    ctx.press(|client| client.press(ability, aim));
    if let Some(Seconds(time)) = hold {
        let until = ctx.now().saturating_add(time);
        ctx.until(|view| view.client.now() >= until).await?;
    }
    ctx.press(|client| client.release(ability));
    ctx.frame().await?;
    match ctx.see(|view| (view.client.last_cast(ability), view.client.casts().local)) {
        (Some(ticket), _) if Some(ticket) != before.0 => ctx.hear_back("cast", ticket).await,
        (_, local) if local > before.1 => Ok(()),
        _ if ability.stats().policy == Policy::LocalOnly => {
            ctx.see(|view| view.alive()).and(Err(ActionError::Refused(Refusal::TooSoon)))
        }
        _ => Err(failed("pressed the button, and nothing was cast")),
    }
}
