//! One side of a duel.

use std::time::Duration;

use serde_json::json;
use sim_shared::entity::EntityId;
use sim_shared::request::Request;
use sim_shared::systems::duel::DUEL_RANGE;

use super::RandomAction;
use crate::argument::Player;
use crate::context::{ActionError, BotContext, Outcome, View, failed};
use crate::fight::engage;
use crate::walk::approach;

/// How long the other side may take to agree.
const TIMEOUT: Duration = Duration::from_secs(20);

skills! {
    /// challenges a player and fights until the duel is over; run both sides together
    duel(ctx, with: Player) => duel(ctx, with.id(ctx)?);
    /// only challenges; the duel begins once both have
    challenge(ctx, with: Player) => ctx.ask(Request::Duel { with: with.id(ctx)? });
    /// gives up the duel
    concede(ctx) => ctx.ask(Request::Concede);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    if view.own.duel.with.is_some() {
        return vec![("concede", json!({}))];
    }
    let rival = view.nearest(|it| it.name().is_some() && view.me.is_within(DUEL_RANGE, it));
    Vec::from_iter(rival.map(|rival| ("duel", json!({ "with": rival.name() }))))
}

pub(super) async fn take_up_challenge(ctx: &BotContext) -> Outcome {
    let is_near =
        |view: View, id| view.client.get(id).is_some_and(|it| view.me.is_within(DUEL_RANGE, it));
    match ctx.see(|view| view.own.duel.challenged_by.filter(|id| is_near(view, *id))) {
        Some(rival) => duel(ctx, rival).await,
        None => Ok(()),
    }
}

async fn duel(ctx: &BotContext, with: EntityId) -> Outcome {
    let is_on = |view: View| view.own.duel.with == Some(with);
    if !ctx.see(is_on) {
        approach(ctx, with, DUEL_RANGE / 2.0).await?;
        ctx.sync().await?;
        // Over a bad link the whole duel could be over before the answer came.
        let me = ctx.see(|view| view.me.id);
        let ticket = ctx.press(|client| client.request(me, Request::Duel { with }));
        let refusal = |view: View| view.client.answer(ticket).and_then(Result::err);
        let begun = ctx
            .within(TIMEOUT, ctx.until(|view| is_on(view) || refusal(view).is_some()))
            .await
            .transpose()?;
        ctx.see(refusal).map_or(Ok(()), |why| Err(ActionError::Refused(why)))?;
        begun.ok_or_else(|| failed("gave up waiting for the other side of the duel"))?;
    }
    while ctx.see(is_on) {
        engage(ctx, with).await?;
    }
    Ok(())
}
