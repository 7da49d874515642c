//! One side of a trade.

use std::time::Duration;

use sim_shared::content::ItemKind;
use sim_shared::entity::{EntityId, TradeView};
use sim_shared::request::{Refusal, Request, TRADE_RANGE};

use crate::argument::Player;
use crate::context::{ActionError, BotContext, Outcome, failed};
use crate::walk::approach;

/// How long the other side may take over the whole of it.
const TIMEOUT: Duration = Duration::from_secs(60);

skills! {
    /// one side's whole trade; run both sides together
    trade(ctx, with: Player, items: Vec<ItemKind>, gold: Option<i64>) =>
        trade(ctx, with.id(ctx)?, &items, gold.unwrap_or(0));
    /// asks to trade; it opens once both have asked
    trade_open(ctx, with: Player) => ctx.ask(Request::TradeOpen { with: with.id(ctx)? });
    /// replaces this side's offer, which clears both locks
    trade_offer(ctx, items: Vec<ItemKind>, gold: Option<i64>) => offer(ctx, &items, gold.unwrap_or(0));
    /// locks this side
    trade_lock(ctx) => ctx.ask(Request::TradeLock);
    /// accepts the terms in view
    trade_accept(ctx) => accept(ctx);
    /// ends the trade
    trade_cancel(ctx) => ctx.ask(Request::TradeCancel);
}

/// Walks over if need be, then opens, offers, locks and accepts. It leaves no trade open.
pub(crate) async fn trade(
    ctx: &BotContext,
    with: EntityId,
    items: &[ItemKind],
    gold: i64,
) -> Outcome {
    approach(ctx, with, TRADE_RANGE / 2.0).await?;
    ctx.sync().await?;
    let ended_before = ctx.see(|view| view.own.trades_ended);
    ctx.ask(Request::TradeOpen { with }).await?;
    let Some(outcome) = ctx.within(TIMEOUT, bargain(ctx, ended_before, items, gold)).await else {
        return give_up(ctx, failed("gave up waiting for the other side of the trade")).await;
    };
    match outcome {
        Err(refusal @ ActionError::Refused(_)) if ctx.see(|view| view.own.trade.is_some()) => {
            give_up(ctx, refusal).await
        }
        outcome => outcome,
    }
}

async fn offer(ctx: &BotContext, items: &[ItemKind], gold: i64) -> Outcome {
    ctx.ask(Request::TradeOffer { items: ctx.see(|view| view.pick(items)), gold }).await
}

/// Accepts the terms that are in view.
async fn accept(ctx: &BotContext) -> Outcome {
    let terms = ctx.see(|view| view.own.trade.as_ref().map_or(0, |trade| trade.terms));
    ctx.ask(Request::TradeAccept { terms }).await
}

/// Does whatever the trade's state calls for until it ends, so an edit by the other side is no upset.
async fn bargain(ctx: &BotContext, ended_before: u32, items: &[ItemKind], gold: i64) -> Outcome {
    let mut has_offered = false;
    while ctx.see(|view| view.own.trades_ended) == ended_before {
        let step = match ctx.see(|view| view.own.trade.clone()) {
            Some(_) if !std::mem::replace(&mut has_offered, true) => offer(ctx, items, gold).await,
            Some(TradeView { mine, theirs, .. })
                if !mine.locked && (theirs.offered || theirs.locked) =>
            {
                ctx.ask(Request::TradeLock).await
            }
            Some(TradeView { mine, theirs, .. })
                if mine.locked && theirs.locked && !mine.accepted =>
            {
                accept(ctx).await
            }
            _ => ctx.frame().await,
        };
        // These mean that the other side acted first, and the view shows how.
        if !matches!(
            step,
            Err(ActionError::Refused(
                Refusal::NotLocked | Refusal::TermsChanged | Refusal::NoTrade
            ))
        ) {
            step?;
        }
    }
    ctx.see(|view| view.own.trade_refusal)
        .map_or(Ok(()), |refusal| Err(ActionError::Refused(refusal)))
}

async fn give_up(ctx: &BotContext, why: ActionError) -> Outcome {
    // If this is refused, the trade has ended by itself.
    let _ = ctx.ask(Request::TradeCancel).await;
    Err(why)
}
