//! Using a shrine, which others may be using too.

use serde_json::json;
use sim_shared::entity::{EntityId, Kind};
use sim_shared::request::Request;
use sim_shared::systems::town::SERVICE_RANGE;

use super::RandomAction;
use crate::context::{BotContext, Outcome, View, failed};
use crate::walk::approach;

skills! {
    /// selects the nearest shrine
    select(ctx) => at_shrine(ctx, |target| Request::Select { target, on: true });
    /// takes that back
    deselect(ctx) => at_shrine(ctx, |target| Request::Select { target, on: false });
    /// has the nearest shrine bless all who have selected it
    activate(ctx) => at_shrine(ctx, |target| Request::Activate { target });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let Some(shrine) = view.nearest(|it| it.kind == Kind::Shrine) else { return Vec::new() };
    let has_selected = view
        .me
        .status
        .bit
        .is_some_and(|bit| shrine.status.selected.unbounded_shr(bit.into()) & 1 == 1);
    let names = if has_selected { ["activate", "deselect"] } else { ["activate", "select"] };
    names.map(|name| (name, json!({}))).into()
}

async fn at_shrine(ctx: &BotContext, request: impl FnOnce(EntityId) -> Request) -> Outcome {
    let shrine = ctx.see(|view| view.nearest(|it| it.kind == Kind::Shrine).map(|it| it.id));
    let shrine = shrine.ok_or_else(|| failed("sees no shrine that it can reach"))?;
    approach(ctx, shrine, SERVICE_RANGE - 1.0).await?;
    ctx.sync().await?;
    ctx.ask(request(shrine)).await
}
