//! Getting about on one map.

use std::task::Poll;

use glam::Vec2;
use sim_shared::content::MapId;
use sim_shared::entity::EntityId;
use sim_shared::map::Map;
use sim_shared::movement::Lunge;

use crate::argument::Place;
use crate::hands::{Hands, Outcome, View, failed};
use crate::travel::travel;
use crate::way::{Search, is_straight, next_leg};

/// How close a bot stands to a player that it goes to, in metres.
const BESIDE: f32 = 2.0;

/// Frames without moving, while free to, after which a bot admits that it is stuck.
const STUCK_FRAMES: u32 = 120;

skills! {
    /// finds its way to a landmark, a player or [x, z]
    goto(hands, to: Place) => goto(hands, &to);
    /// dashes 6 m, or up to an obstacle
    dash(hands, toward: Place) => dash(hands, hands.see(|view| view.locate(&toward))?);
    /// charges to a place within 8 m, or up to an obstacle
    charge(hands, toward: Place) => lunge(hands, Lunge::Charge, hands.see(|view| view.locate(&toward))?);
}

/// Ends once the server knows that the player is there.
pub(crate) async fn goto(hands: &Hands, place: &Place) -> Outcome {
    let is_landmark_of =
        |map: MapId| matches!(place, Place::Named(name) if map.plan().landmarks.contains_key(name));
    if !is_landmark_of(hands.see(|view| view.map.id())) {
        if is_landmark_of(MapId::START) {
            travel(hands, MapId::START).await?;
        } else if let Place::Named(name) = place {
            hands.see(|view| view.locate(place))?;
            approach(hands, hands.player(name)?, BESIDE).await?;
            hands.player(name)?;
            return hands.sync().await;
        }
    }
    walk(hands, hands.see(|view| view.locate(place))?, |_| false).await?;
    hands.sync().await
}

/// Walks to `goal`, or until `enough` says so.
pub(crate) async fn walk(
    hands: &Hands,
    goal: Vec2,
    mut enough: impl FnMut(View) -> bool,
) -> Outcome {
    let zone = hands.see(|view| view.me.status.zone);
    'plan: while !hands.see(&mut enough) {
        let (map, epoch) = hands.see(|view| (view.map.clone(), view.own.placement.epoch));
        if hands.see(|view| view.me.status.zone) != zone {
            return Err(failed("was taken to another map on the way"));
        }
        let mut way = find_way(hands, &map, goal).await?;
        while let Some(leg) = next_leg(&map, hands.see(|view| view.me.at()), &mut way) {
            // Being moved by the server, or by a dash, spoils the way.
            let is_spoiled =
                |view: View| view.own.placement.epoch != epoch || view.client.is_lunging();
            if !walk_straight(hands, leg, |view| is_spoiled(view) || enough(view)).await? {
                hands.until(|view| view.me.status.dead || !view.client.is_lunging()).await?;
                continue 'plan;
            }
        }
        break;
    }
    Ok(())
}

/// Follows an entity until it is within `range` with nothing in between, or is gone.
pub(crate) async fn approach(hands: &Hands, id: EntityId, range: f32) -> Outcome {
    let still_to_go = |view: View| {
        let target = view.client.get(id).filter(|it| it.status.zone == view.me.status.zone)?;
        let is_there =
            view.me.is_within(range, target) && view.map.is_clear(view.me.at(), target.at());
        (!is_there).then(|| target.at())
    };
    while let Some(goal) = hands.see(still_to_go) {
        // The farther it is, the less it matters that it has moved.
        let slack = hands.see(|view| view.me.at().distance(goal)) / 4.0;
        walk(hands, goal, |view| still_to_go(view).is_none_or(|at| at.distance(goal) > slack))
            .await?;
        hands.frame().await?;
    }
    Ok(())
}

/// Comes within `range` of a place on a map, travelling there if need be, and lets the server know.
pub(crate) async fn visit(hands: &Hands, map: MapId, place: Vec2, range: f32) -> Outcome {
    let is_there = |view: View| view.map.id() == map && view.me.at().distance(place) <= range;
    if hands.see(is_there) {
        return Ok(());
    }
    if hands.see(|view| view.map.id() != map) {
        travel(hands, map).await?;
    }
    walk(hands, place, is_there).await?;
    hands.sync().await
}

pub(crate) async fn dash(hands: &Hands, toward: Vec2) -> Outcome {
    lunge(hands, Lunge::Dash, toward).await
}

/// Ends once the server knows where it ended.
async fn lunge(hands: &Hands, kind: Lunge, toward: Vec2) -> Outcome {
    while !hands.press(|client| client.lunge(kind, toward)) {
        hands.see(|view| view.alive())?;
        hands.frame().await?;
    }
    hands.until(|view| !view.client.is_lunging()).await?;
    hands.sync().await
}

/// The points to pass, the last first.
async fn find_way(hands: &Hands, map: &Map, goal: Vec2) -> Outcome<Vec<Vec2>> {
    let no_way = || {
        let ground = map.ground(Map::cell(goal));
        failed(format!("finds no way to {goal:.0} in {}, which is {ground}", map.id()))
    };
    let from = hands.see(|view| view.alive().map(|()| view.me.at()))?;
    if !map.connects(Map::cell(from), Map::cell(goal)) {
        return Err(no_way());
    }
    let goal = map.footing(goal);
    if is_straight(map, from, goal) {
        return Ok(vec![goal]);
    }
    let mut search = Search::new(Map::cell(from), Map::cell(goal));
    loop {
        match search.resume(map) {
            Poll::Ready(way) => return Ok([vec![goal], way.ok_or_else(no_way)?].concat()),
            Poll::Pending => hands.frame().await?,
        }
    }
}

/// Says whether it got there before `stop` said to stop.
async fn walk_straight(
    hands: &Hands,
    to: Vec2,
    mut stop: impl FnMut(View) -> bool,
) -> Outcome<bool> {
    let mut still_for = 0;
    loop {
        let at = hands.see(|view| view.alive().map(|()| view.me.at()))?;
        if hands.see(&mut stop) {
            return Ok(false);
        } else if at == to {
            return Ok(true);
        }
        hands.press(|client| client.walk_toward(to));
        hands.frame().await?;
        let is_still = hands.see(|view| view.client.can_move() && view.me.at() == at);
        still_for = if is_still { still_for + 1 } else { 0 };
        if still_for > STUCK_FRAMES {
            return Err(failed(format!("is stuck at {at:.1} on the way to {to:.1}")));
        }
    }
}
