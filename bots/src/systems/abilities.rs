//! Casting, by the buttons that a player would press.

use glam::Vec2;
use serde_json::json;
use sim_shared::entity::{Entity, Kind};
use sim_shared::request::Refusal;
use sim_shared::systems::abilities::{Ability, Policy};
use strum::VariantArray;

use super::Whim;
use crate::argument::{Aim, Place, Seconds};
use crate::hands::{Hands, Outcome, Setback, View, failed};
use crate::walk::approach;

skills! {
    /// taps an ability's button, or holds it down for a time
    cast(hands, ability: Ability, at: Option<Aim>, hold: Option<Seconds>) => cast(hands, ability, at, hold);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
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
async fn cast(hands: &Hands, ability: Ability, at: Option<Aim>, hold: Option<Seconds>) -> Outcome {
    let (name, is_meant): (_, fn(&Entity) -> bool) = match &at {
        Some(Aim(Place::Named(name))) if name == "monster" => (name, Entity::is_living_monster),
        Some(Aim(Place::Named(name))) if name == "dummy" => (name, |it| it.kind == Kind::Dummy),
        Some(Aim(place)) => {
            return press(hands, ability, Some(hands.see(|view| view.locate(place))?), hold).await;
        }
        None => return press(hands, ability, None, hold).await,
    };
    let nearest = || {
        let found = hands.see(|view| view.nearest(is_meant).map(|it| (it.id, it.at())));
        found.ok_or_else(|| failed(format!("sees no {name}")))
    };
    loop {
        approach(hands, nearest()?.0, ability.stats().range.unwrap_or(f32::MAX) * 0.6).await?;
        hands.sync().await?;
        match press(hands, ability, Some(nearest()?.1), hold).await {
            // It moved while the player closed in. The next round sees where it is now.
            Err(Setback::Refused(Refusal::Blocked | Refusal::TooFar)) => {}
            outcome => return outcome,
        }
    }
}

/// The outcome is that of the last cast. A tap is pressed and released between two frames.
async fn press(
    hands: &Hands,
    ability: Ability,
    aim: Option<Vec2>,
    hold: Option<Seconds>,
) -> Outcome {
    let before = hands.see(|view| (view.client.last_cast(ability), view.client.casts().local));
    hands.press(|client| client.press(ability, aim));
    if let Some(Seconds(time)) = hold {
        let until = hands.now().saturating_add(time);
        hands.until(|view| view.client.now() >= until).await?;
    }
    hands.press(|client| client.release(ability));
    hands.frame().await?;
    match hands.see(|view| (view.client.last_cast(ability), view.client.casts().local)) {
        (Some(ticket), _) if Some(ticket) != before.0 => hands.hear_back("cast", ticket).await,
        (_, local) if local > before.1 => Ok(()),
        _ if ability.stats().policy == Policy::LocalOnly => {
            hands.see(|view| view.alive()).and(Err(Setback::Refused(Refusal::TooSoon)))
        }
        _ => Err(failed("pressed the button, and nothing was cast")),
    }
}
