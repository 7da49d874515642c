//! Free play: every skill in a seeded order, drawn to what has not been tried and to awkward ground.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::time::Duration;

use glam::Vec2;
use rand::RngExt;
use rand::seq::IteratorRandom;
use sim_shared::content::{Attribute, MapId};
use sim_shared::entity::EntityId;
use sim_shared::map::Map;
use sim_shared::movement::BODY_RADIUS;
use sim_shared::request::Request;
use strum::VariantArray;

use crate::hands::{Hands, Outcome, View};
use crate::{fight, trade, travel, walk};

/// How far a bot strays in one go, in metres.
const ROAM: f32 = 70.0;

/// The longest that a bot keeps at one thing.
const ATTENTION: Duration = Duration::from_secs(45);

/// Long enough for a friend to finish what they are doing, and no longer.
const TRADE_ATTENTION: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pastime {
    Wander,
    RamObstacle,
    Hunt,
    Travel(MapId),
    Die,
    SpendPoint,
    Rummage,
    Invite,
    LeaveParty,
    Trade,
}

impl Pastime {
    /// Each that makes sense now, with its appeal.
    fn on_offer(view: View) -> impl Iterator<Item = (Self, f32)> {
        let has_company = view.around().any(|entity| entity.name().is_some());
        let here = [
            (Self::Wander, 2.0, true),
            (Self::RamObstacle, 4.0, true),
            (Self::Hunt, 4.0, true),
            (Self::Die, 0.2, true),
            (Self::SpendPoint, 8.0, view.own.sheet.points() > 0),
            (Self::Rummage, 2.0, !view.own.sheet.bag.is_empty()),
            (Self::Invite, 1.5, has_company),
            (Self::LeaveParty, 0.5, !view.own.party.is_empty()),
            (Self::Trade, 2.0, has_company),
        ];
        // Home appeals most, so that players keep meeting.
        let trips = view
            .map
            .id()
            .plan()
            .portals()
            .map(|(to, _)| (Self::Travel(to), if to == MapId::START { 12.0 } else { 0.2 }));
        here.into_iter()
            .filter_map(|(pastime, appeal, sensible)| sensible.then_some((pastime, appeal)))
            .chain(trips)
    }

    async fn pursue(self, hands: &Hands) -> Outcome {
        match self {
            Self::Wander => wander(hands).await,
            Self::RamObstacle => ram_obstacle(hands).await,
            Self::Hunt => {
                fight::fight(hands, hands.roll(|dice| dice.random_range(1..=3))).await?;
                fight::loot(hands).await
            }
            Self::Travel(to) => travel::travel(hands, to).await,
            Self::Die => fight::die(hands).await,
            Self::SpendPoint => {
                let attribute = Attribute::VARIANTS
                    [hands.roll(|dice| dice.random_range(0..Attribute::VARIANTS.len()))];
                hands.ask(Request::SpendPoint { attribute }).await
            }
            Self::Rummage => rummage(hands).await,
            Self::Invite => hands.ask(Request::Invite { player: neighbour(hands) }).await,
            Self::LeaveParty => hands.ask(Request::LeaveParty).await,
            Self::Trade => barter(hands, neighbour(hands)).await,
        }
    }
}

/// Setbacks are part of play, and so is losing the server: it carries on once it is back in.
pub(crate) async fn play(hands: &Hands, length: Duration) -> Outcome {
    hands.catch_up().await;
    let mut tried = BTreeMap::<Pastime, f32>::new();
    let pass_time = async {
        loop {
            let _ = hands.within(ATTENTION, respond(hands)).await;
            hands.catch_up().await;
            let pastime = choose(hands, &tried);
            *tried.entry(pastime).or_default() += 1.0;
            let _ = hands.within(ATTENTION, until_called_away(hands, pastime)).await;
            hands.catch_up().await;
        }
    };
    hands.within::<()>(length, pass_time).await;
    // A trade left open would hold up the other side.
    let _ = hands.ask(Request::TradeCancel).await;
    Ok(())
}

fn choose(hands: &Hands, tried: &BTreeMap<Pastime, f32>) -> Pastime {
    let freshness = |pastime| tried.get(&pastime).map_or(4.0, |times| 1.0 / times.sqrt());
    let offers = hands.see(|view| {
        Vec::from_iter(Pastime::on_offer(view).map(|(it, appeal)| (it, appeal * freshness(it))))
    });
    let mut mark =
        hands.roll(|dice| dice.random_range(0.0..offers.iter().map(|(_, weight)| weight).sum()));
    let chosen = offers.iter().find(|(_, weight)| {
        mark -= weight;
        mark < 0.0
    });
    chosen.map_or(Pastime::Wander, |(pastime, _)| *pastime)
}

/// Pursues a pastime, but drops it for a friend who asks to trade.
async fn until_called_away(hands: &Hands, pastime: Pastime) -> Outcome {
    let mut pursuit = std::pin::pin!(pastime.pursue(hands));
    loop {
        if let Some(outcome) = hands.within(Duration::from_millis(500), pursuit.as_mut()).await {
            return outcome;
        }
        if pastime != Pastime::Trade && hands.see(|view| view.own.trade_asked_by.is_some()) {
            return Ok(());
        }
    }
}

/// Does what cannot wait: coming back to life, and answering friends.
async fn respond(hands: &Hands) -> Outcome {
    if hands.see(|view| view.me.status.dead) {
        hands.ask(Request::Respawn).await?;
    }
    if let Some(friend) = hands.see(|view| view.own.trade_asked_by) {
        barter(hands, friend).await?;
    }
    if hands.see(|view| view.own.invited_by.is_some()) {
        hands.ask(Request::AcceptParty).await?;
    }
    Ok(())
}

/// The nearest other player, or else the bot's own, which the server will refuse.
fn neighbour(hands: &Hands) -> EntityId {
    hands.see(|view| view.nearest(|entity| entity.name().is_some()).unwrap_or(view.me).id)
}

async fn barter(hands: &Hands, with: EntityId) -> Outcome {
    let sheet = hands.see(|view| view.own.sheet.clone());
    let items =
        hands.roll(|dice| Vec::from_iter(sheet.bag.iter().map(|item| item.kind).choose(dice)));
    let gold = hands.roll(|dice| dice.random_range(0..=sheet.gold / 2)) as i64;
    match hands.within(TRADE_ATTENTION, trade::trade(hands, with, &items, gold)).await {
        Some(outcome) => outcome,
        None => hands.ask(Request::TradeCancel).await,
    }
}

async fn rummage(hands: &Hands) -> Outcome {
    let sheet = hands.see(|view| view.own.sheet.clone());
    let Some(item) = hands.roll(|dice| sheet.bag.iter().map(|item| item.id).choose(dice)) else {
        return Ok(());
    };
    let request = match hands.roll(|dice| dice.random_range(0..6)) {
        0 => Request::Unequip,
        1 => Request::Discard { item },
        _ => Request::UseItem { item },
    };
    hands.ask(request).await
}

/// Goes to the steepest of a few places nearby, not too far from where players arrive.
async fn wander(hands: &Hands) -> Outcome {
    let spots: Vec<_> = (0..6)
        .map(|_| any_direction(hands) * hands.roll(|dice| dice.random_range(5.0..ROAM)))
        .collect();
    let goal = hands.see(|view| {
        let from = view.me.at().move_towards(view.map.id().plan().safe.at, ROAM / 4.0);
        let slope = |at: &Vec2| {
            [Vec2::X, Vec2::Y]
                .map(|side| (view.map.height(*at + side) - view.map.height(*at)).abs())
                .iter()
                .sum::<f32>()
        };
        spots
            .iter()
            .map(|spot| from + *spot)
            .filter(|at| view.can_reach(*at))
            .max_by(|a, b| slope(a).total_cmp(&slope(b)))
    });
    let Some(goal) = goal else { return Ok(()) };
    walk::walk(hands, goal, |_| false).await
}

/// Looks round for a wall, a shore or a cliff, walks up to it, and dashes at it.
async fn ram_obstacle(hands: &Hands) -> Outcome {
    let (map, from) = hands.see(|view| (view.map.clone(), view.me.at()));
    let obstacle_toward = |direction: Vec2| {
        let (far, stop) =
            (from + direction * ROAM, map.sweep(from, from + direction * ROAM, BODY_RADIUS));
        (stop != far).then_some((stop, far))
    };
    let Some((stop, beyond)) = (0..12).find_map(|_| obstacle_toward(any_direction(hands))) else {
        return walk::dash(hands, from + any_direction(hands)).await;
    };
    let run_up = stop.move_towards(from, hands.roll(|dice| dice.random_range(0.0..4.0)));
    walk::walk(hands, Map::centre(Map::cell(run_up)), |_| false).await?;
    walk::dash(hands, beyond).await
}

fn any_direction(hands: &Hands) -> Vec2 {
    Vec2::from_angle(hands.roll(|dice| dice.random_range(0.0..TAU)))
}
