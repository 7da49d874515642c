//! Fighting, looting and losing.

use std::time::Duration;

use rand::RngExt;
use sim_shared::content::{Attribute, ItemKind};
use sim_shared::entity::{Entity, EntityId};
use sim_shared::movement::Lunge;
use sim_shared::request::{HEAVY_MANA, MELEE_RANGE, Refusal, Request, SWING_S};

use crate::hands::{Hands, Outcome, Setback, View, failed};
use crate::walk::{approach, walk};

/// How far a bot goes for loot, in metres.
const LOOT_RANGE: f32 = 30.0;

/// Inside the true range, since the view is a little old.
pub(crate) const STRIKING_RANGE: f32 = MELEE_RANGE - 0.8;

skills! {
    /// kills the nearest monsters, by default one
    fight(hands, kills: Option<u32>) => fight(hands, kills.unwrap_or(1));
    /// picks up what is near, as far as it fits
    loot(hands) => loot(hands);
    /// spends an attribute point, by default on strength
    spend_point(hands, attribute: Option<Attribute>) =>
        hands.ask(Request::SpendPoint { attribute: attribute.unwrap_or(Attribute::Strength) });
    /// wields a weapon or drinks a potion
    use_item(hands, item: ItemKind) =>
        hands.ask(Request::UseItem { item: hands.see(|view| view.pick(&[item]))[0] });
    /// lets monsters win
    die(hands) => die(hands);
    /// comes back to life in town
    respawn(hands) => hands.ask(Request::Respawn);
}

pub(crate) async fn fight(hands: &Hands, kills: u32) -> Outcome {
    let before = hands.see(|view| view.own.sheet.kills);
    while hands.see(|view| view.own.sheet.kills).saturating_sub(before) < kills {
        engage(hands, find_monster(hands).await?).await?;
    }
    Ok(())
}

/// Closes in on a foe, and strikes once.
pub(crate) async fn engage(hands: &Hands, foe: EntityId) -> Outcome {
    close_in(hands, foe).await?;
    swing(hands, foe).await
}

/// Stands among monsters until they have won.
pub(crate) async fn die(hands: &Hands) -> Outcome {
    let bait = async || {
        loop {
            approach(hands, find_monster(hands).await?, MELEE_RANGE).await?;
            hands.frame().await?;
        }
    };
    let ended: Outcome = bait().await;
    if ended == Err(failed("is dead")) { Ok(()) } else { ended }
}

/// Picks up what is near, the nearest first, as far as it fits.
pub(crate) async fn loot(hands: &Hands) -> Outcome {
    let centre = hands.see(|view| view.me.at());
    let next = |view: View| {
        let drop = view.nearest(|it| {
            it.at().distance(centre) <= LOOT_RANGE && view.own.has_room_for(&it.kind)
        })?;
        Some((drop.id, drop.at()))
    };
    while let Some((drop, at)) = hands.see(next) {
        let is_over =
            |view: View| view.client.get(drop).is_none_or(|it| !view.own.has_room_for(&it.kind));
        walk(hands, at, is_over).await?;
        let epoch = hands.see(|view| view.own.placement.epoch);
        // Once for the server to hear where the player stands, and again for it to act.
        for _ in 0..2 {
            if !hands.see(is_over) {
                hands.sync().await?;
            }
        }
        if hands.see(|view| !is_over(view) && view.own.placement.epoch == epoch) {
            return Err(failed(format!("stood on the loot at {at:.1} and did not get it")));
        }
    }
    Ok(())
}

/// The nearest living monster. With none in view, it goes to the camp and waits for one.
async fn find_monster(hands: &Hands) -> Outcome<EntityId> {
    let nearest = |view: View| view.nearest(Entity::is_living_monster).map(|monster| monster.id);
    loop {
        if let Some(monster) = hands.see(|view| view.alive().map(|()| nearest(view)))? {
            return Ok(monster);
        }
        let camp = hands.see(|view| view.map.id().plan().landmarks["camp"]);
        walk(hands, camp, |view| nearest(view).is_some()).await?;
        hands.frame().await?;
    }
}

/// Walks up to a monster, and charges the last stretch if it can.
async fn close_in(hands: &Hands, monster: EntityId) -> Outcome {
    approach(hands, monster, Lunge::Charge.range()).await?;
    let landing = hands.see(|view| {
        let far =
            view.client.get(monster).filter(|it| !view.me.is_within(2.0 * MELEE_RANGE, it))?;
        Some(far.at().move_towards(view.me.at(), STRIKING_RANGE))
    });
    if let Some(landing) = landing {
        hands.press(|client| client.lunge(Lunge::Charge, landing));
    }
    approach(hands, monster, STRIKING_RANGE).await
}

async fn swing(hands: &Hands, target: EntityId) -> Outcome {
    let rested_at = hands.now() + Duration::from_secs_f32(SWING_S);
    let heavy = hands.see(|view| view.me.status.mana >= HEAVY_MANA)
        && hands.roll(|dice| dice.random_ratio(1, 3));
    match hands.ask(Request::Attack { target, heavy }).await {
        // It has moved, or someone else has killed it. The next round sees what is so now.
        Ok(())
        | Err(Setback::Refused(
            Refusal::TooFar | Refusal::Blocked | Refusal::BadTarget | Refusal::TooSoon,
        )) => {}
        Err(Setback::Refused(Refusal::Dead)) => return Err(failed("is dead")),
        Err(setback) => return Err(setback),
    }
    hands.until(|view| view.client.now() >= rested_at).await
}
