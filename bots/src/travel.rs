//! Going to a place, on this map or another.

use glam::Vec2;
use pathfinding::directed::bfs::bfs;
use sim_shared::content::MapId;
use sim_shared::entity::Kind;
use sim_shared::movement::Lunge;
use sim_shared::request::{PORTAL_RANGE, Refusal, Request};

use crate::argument::Place;
use crate::context::{ActionError, BotContext, Outcome, View, failed};
use crate::walk::{approach, dash, lunge, walk};

/// How close a bot stands to a player that it goes to, in metres.
const BESIDE: f32 = 2.0;

skills! {
    /// finds its way to a landmark, a player or [x, z]
    goto(ctx, to: Place) => goto(ctx, &to);
    /// dashes 6 m, or up to an obstacle
    dash(ctx, toward: Place) => dash(ctx, ctx.see(|view| toward.locate(view))?);
    /// charges to a place within 8 m, or up to an obstacle
    charge(ctx, toward: Place) => lunge(ctx, Lunge::Charge, ctx.see(|view| toward.locate(view))?);
    /// walks through portals to a map
    travel(ctx, to: MapId) => travel(ctx, to);
}

/// Ends once the server knows that the player is there.
pub(crate) async fn goto(ctx: &BotContext, place: &Place) -> Outcome {
    let is_landmark_of =
        |map: MapId| matches!(place, Place::Named(name) if map.plan().landmarks.contains_key(name));
    if !is_landmark_of(ctx.see(|view| view.map.id())) {
        if is_landmark_of(MapId::START) {
            travel(ctx, MapId::START).await?;
        } else if let Place::Named(name) = place {
            ctx.see(|view| place.locate(view))?;
            approach(ctx, ctx.player(name)?, BESIDE).await?;
            ctx.player(name)?;
            return ctx.sync().await;
        }
    }
    walk(ctx, ctx.see(|view| place.locate(view))?, |_| false).await?;
    ctx.sync().await
}

/// Comes within `range` of a place on a map, travelling there if need be, and lets the server know.
pub(crate) async fn visit(ctx: &BotContext, map: MapId, place: Vec2, range: f32) -> Outcome {
    let is_there = |view: View| view.map.id() == map && view.me.at().distance(place) <= range;
    if ctx.see(is_there) {
        return Ok(());
    }
    if ctx.see(|view| view.map.id() != map) {
        travel(ctx, map).await?;
    }
    walk(ctx, place, is_there).await?;
    ctx.sync().await
}

/// Ends once the player is there and the packs nearby have appeared.
pub(crate) async fn travel(ctx: &BotContext, to: MapId) -> Outcome {
    loop {
        ctx.until(|view| view.own.travelling.is_none() && view.own.settled).await?;
        ctx.sync().await?;
        let here = ctx.see(|view| view.map.id());
        if here == to {
            return Ok(());
        }
        let route = bfs(&here, |map| map.plan().portals().map(|(to, _)| to), |map| *map == to);
        let next = route.ok_or_else(|| failed(format!("knows no way to {to}")))?[1];
        let portal =
            ctx.see(|view| view.nearest(|it| it.kind == Kind::Portal(next)).map(|it| it.id));
        let portal = portal.ok_or_else(|| failed(format!("sees no portal to {next} in {here}")))?;
        approach(ctx, portal, PORTAL_RANGE - 1.0).await?;
        ctx.sync().await?;
        match ctx.ask(Request::Travel { portal }).await {
            // A blow has knocked the player away from it.
            Err(ActionError::Refused(Refusal::TooFar)) => {}
            answer => answer?,
        }
    }
}
