//! Getting about on one map.

use std::task::Poll;

use glam::Vec2;
use sim_shared::entity::EntityId;
use sim_shared::map::Map;
use sim_shared::movement::Lunge;

use crate::context::{BotContext, Outcome, View, failed};
use crate::path_search::{Search, is_straight, next_leg};

/// Frames without moving, while free to, after which a bot admits that it is stuck.
const STUCK_FRAMES: u32 = 120;

/// Walks to `goal`, or until `enough` says so.
pub(crate) async fn walk(
    ctx: &BotContext,
    goal: Vec2,
    mut enough: impl FnMut(View) -> bool,
) -> Outcome {
    let zone = ctx.see(|view| view.me.status.zone);
    'plan: while !ctx.see(&mut enough) {
        let (map, epoch) = ctx.see(|view| (view.map.clone(), view.own.placement.epoch));
        if ctx.see(|view| view.me.status.zone) != zone {
            return Err(failed("was taken to another map on the way"));
        }
        let mut path = find_path(ctx, &map, goal).await?;
        while let Some(leg) = next_leg(&map, ctx.see(|view| view.me.at()), &mut path) {
            // Being moved by the server, or by a dash, spoils the way.
            let is_spoiled =
                |view: View| view.own.placement.epoch != epoch || view.client.is_lunging();
            if !walk_straight(ctx, leg, |view| is_spoiled(view) || enough(view)).await? {
                ctx.until(|view| view.me.status.dead || !view.client.is_lunging()).await?;
                continue 'plan;
            }
        }
        break;
    }
    Ok(())
}

/// Follows an entity until it is within `range` with nothing in between, or is gone.
pub(crate) async fn approach(ctx: &BotContext, id: EntityId, range: f32) -> Outcome {
    let still_to_go = |view: View| {
        let target = view.client.get(id).filter(|it| it.status.zone == view.me.status.zone)?;
        let is_there =
            view.me.is_within(range, target) && view.map.is_clear(view.me.at(), target.at());
        (!is_there).then(|| target.at())
    };
    while let Some(goal) = ctx.see(still_to_go) {
        // The farther it is, the less it matters that it has moved.
        let slack = ctx.see(|view| view.me.at().distance(goal)) / 4.0;
        walk(ctx, goal, |view| still_to_go(view).is_none_or(|at| at.distance(goal) > slack))
            .await?;
        ctx.frame().await?;
    }
    Ok(())
}

pub(crate) async fn dash(ctx: &BotContext, toward: Vec2) -> Outcome {
    lunge(ctx, Lunge::Dash, toward).await
}

/// Ends once the server knows where it ended.
pub(crate) async fn lunge(ctx: &BotContext, kind: Lunge, toward: Vec2) -> Outcome {
    while !ctx.press(|client| client.lunge(kind, toward)) {
        ctx.see(|view| view.alive())?;
        ctx.frame().await?;
    }
    ctx.until(|view| !view.client.is_lunging()).await?;
    ctx.sync().await
}

/// The points to pass, the last first.
async fn find_path(ctx: &BotContext, map: &Map, goal: Vec2) -> Outcome<Vec<Vec2>> {
    let no_way = || {
        let ground = map.ground(Map::cell(goal));
        failed(format!("finds no way to {goal:.0} in {}, which is {ground}", map.id()))
    };
    let from = ctx.see(|view| view.alive().map(|()| view.me.at()))?;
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
            Poll::Ready(path) => return Ok([vec![goal], path.ok_or_else(no_way)?].concat()),
            Poll::Pending => ctx.frame().await?,
        }
    }
}

/// Says whether it got there before `stop` said to stop.
async fn walk_straight(
    ctx: &BotContext,
    to: Vec2,
    mut stop: impl FnMut(View) -> bool,
) -> Outcome<bool> {
    let mut still_for = 0;
    loop {
        let at = ctx.see(|view| view.alive().map(|()| view.me.at()))?;
        if ctx.see(&mut stop) {
            return Ok(false);
        } else if at == to {
            return Ok(true);
        }
        ctx.press(|client| client.walk_toward(to));
        ctx.frame().await?;
        let is_still = ctx.see(|view| view.client.can_move() && view.me.at() == at);
        still_for = if is_still { still_for + 1 } else { 0 };
        if still_for > STUCK_FRAMES {
            return Err(failed(format!("is stuck at {at:.1} on the way to {to:.1}")));
        }
    }
}
