//! One side of a trade.

use std::time::Duration;

use sim_shared::content::ItemKind;
use sim_shared::entity::{EntityId, TradeView};
use sim_shared::request::{Refusal, Request, TRADE_RANGE};

use crate::argument::Player;
use crate::hands::{Hands, Outcome, Setback, failed};
use crate::walk::approach;

/// How long the other side may take over the whole of it.
const PATIENCE: Duration = Duration::from_secs(60);

skills! {
    /// one side's whole trade; run both sides together
    trade(hands, with: Player, items: Vec<ItemKind>, gold: Option<i64>) =>
        trade(hands, with.id(hands)?, &items, gold.unwrap_or(0));
    /// asks to trade; it opens once both have asked
    trade_open(hands, with: Player) => hands.ask(Request::TradeOpen { with: with.id(hands)? });
    /// replaces this side's offer, which clears both locks
    trade_offer(hands, items: Vec<ItemKind>, gold: Option<i64>) => offer(hands, &items, gold.unwrap_or(0));
    /// locks this side
    trade_lock(hands) => hands.ask(Request::TradeLock);
    /// accepts the terms in view
    trade_accept(hands) => accept(hands);
    /// ends the trade
    trade_cancel(hands) => hands.ask(Request::TradeCancel);
}

/// Walks over if need be, then opens, offers, locks and accepts. It leaves no trade open.
pub(crate) async fn trade(hands: &Hands, with: EntityId, items: &[ItemKind], gold: i64) -> Outcome {
    approach(hands, with, TRADE_RANGE / 2.0).await?;
    hands.sync().await?;
    let ended_before = hands.see(|view| view.own.trades_ended);
    hands.ask(Request::TradeOpen { with }).await?;
    let Some(outcome) = hands.within(PATIENCE, bargain(hands, ended_before, items, gold)).await
    else {
        return give_up(hands, failed("gave up waiting for the other side of the trade")).await;
    };
    match outcome {
        Err(refusal @ Setback::Refused(_)) if hands.see(|view| view.own.trade.is_some()) => {
            give_up(hands, refusal).await
        }
        outcome => outcome,
    }
}

async fn offer(hands: &Hands, items: &[ItemKind], gold: i64) -> Outcome {
    hands.ask(Request::TradeOffer { items: hands.see(|view| view.pick(items)), gold }).await
}

/// Accepts the terms that are in view.
async fn accept(hands: &Hands) -> Outcome {
    let terms = hands.see(|view| view.own.trade.as_ref().map_or(0, |trade| trade.terms));
    hands.ask(Request::TradeAccept { terms }).await
}

/// Does whatever the trade's state calls for until it ends, so an edit by the other side is no upset.
async fn bargain(hands: &Hands, ended_before: u32, items: &[ItemKind], gold: i64) -> Outcome {
    let mut has_offered = false;
    while hands.see(|view| view.own.trades_ended) == ended_before {
        let step = match hands.see(|view| view.own.trade.clone()) {
            Some(_) if !std::mem::replace(&mut has_offered, true) => {
                offer(hands, items, gold).await
            }
            Some(TradeView { mine, theirs, .. })
                if !mine.locked && (theirs.offered || theirs.locked) =>
            {
                hands.ask(Request::TradeLock).await
            }
            Some(TradeView { mine, theirs, .. })
                if mine.locked && theirs.locked && !mine.accepted =>
            {
                accept(hands).await
            }
            _ => hands.frame().await,
        };
        // These mean that the other side acted first, and the view shows how.
        if !matches!(
            step,
            Err(Setback::Refused(Refusal::NotLocked | Refusal::TermsChanged | Refusal::NoTrade))
        ) {
            step?;
        }
    }
    hands
        .see(|view| view.own.trade_refusal)
        .map_or(Ok(()), |refusal| Err(Setback::Refused(refusal)))
}

async fn give_up(hands: &Hands, why: Setback) -> Outcome {
    // If this is refused, the trade has ended by itself.
    let _ = hands.ask(Request::TradeCancel).await;
    Err(why)
}
