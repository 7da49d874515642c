//! Getting from map to map.

use pathfinding::directed::bfs::bfs;
use sim_shared::content::MapId;
use sim_shared::entity::Kind;
use sim_shared::request::{PORTAL_RANGE, Refusal, Request};

use crate::hands::{Hands, Outcome, Setback, failed};
use crate::walk::approach;

skills! {
    /// walks through portals to a map
    travel(hands, to: MapId) => travel(hands, to);
}

/// Ends once the player is there and the packs nearby have appeared.
pub(crate) async fn travel(hands: &Hands, to: MapId) -> Outcome {
    loop {
        hands.until(|view| view.own.travelling.is_none() && view.own.settled).await?;
        hands.sync().await?;
        let here = hands.see(|view| view.map.id());
        if here == to {
            return Ok(());
        }
        let route = bfs(&here, |map| map.plan().portals().map(|(to, _)| to), |map| *map == to);
        let next = route.ok_or_else(|| failed(format!("knows no way to {to}")))?[1];
        let portal =
            hands.see(|view| view.nearest(|it| it.kind == Kind::Portal(next)).map(|it| it.id));
        let portal = portal.ok_or_else(|| failed(format!("sees no portal to {next} in {here}")))?;
        approach(hands, portal, PORTAL_RANGE - 1.0).await?;
        hands.sync().await?;
        match hands.ask(Request::Travel { portal }).await {
            // A blow has knocked the player away from it.
            Err(Setback::Refused(Refusal::TooFar)) => {}
            answer => answer?,
        }
    }
}
