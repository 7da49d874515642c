//! One side of a duel.

use std::time::Duration;

use serde_json::json;
use sim_shared::entity::EntityId;
use sim_shared::request::Request;
use sim_shared::systems::duel::DUEL_RANGE;

use super::Whim;
use crate::argument::Player;
use crate::fight::engage;
use crate::hands::{Hands, Outcome, Setback, View, failed};
use crate::walk::approach;

/// How long the other side may take to agree.
const PATIENCE: Duration = Duration::from_secs(20);

skills! {
    /// challenges a player and fights until the duel is over; run both sides together
    duel(hands, with: Player) => duel(hands, with.id(hands)?);
    /// only challenges; the duel begins once both have
    challenge(hands, with: Player) => hands.ask(Request::Duel { with: with.id(hands)? });
    /// gives up the duel
    concede(hands) => hands.ask(Request::Concede);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    if view.own.duel.with.is_some() {
        return vec![("concede", json!({}))];
    }
    let rival = view.nearest(|it| it.name().is_some() && view.me.is_within(DUEL_RANGE, it));
    Vec::from_iter(rival.map(|rival| ("duel", json!({ "with": rival.name() }))))
}

pub(super) async fn take_up_challenge(hands: &Hands) -> Outcome {
    let is_near =
        |view: View, id| view.client.get(id).is_some_and(|it| view.me.is_within(DUEL_RANGE, it));
    match hands.see(|view| view.own.duel.challenged_by.filter(|id| is_near(view, *id))) {
        Some(rival) => duel(hands, rival).await,
        None => Ok(()),
    }
}

async fn duel(hands: &Hands, with: EntityId) -> Outcome {
    let is_on = |view: View| view.own.duel.with == Some(with);
    if !hands.see(is_on) {
        approach(hands, with, DUEL_RANGE / 2.0).await?;
        hands.sync().await?;
        // Over a bad link the whole duel could be over before the answer came.
        let me = hands.see(|view| view.me.id);
        let ticket = hands.press(|client| client.request(me, Request::Duel { with }));
        let refusal = |view: View| view.client.answer(ticket).and_then(Result::err);
        let begun = hands
            .within(PATIENCE, hands.until(|view| is_on(view) || refusal(view).is_some()))
            .await
            .transpose()?;
        hands.see(refusal).map_or(Ok(()), |why| Err(Setback::Refused(why)))?;
        begun.ok_or_else(|| failed("gave up waiting for the other side of the duel"))?;
    }
    while hands.see(is_on) {
        engage(hands, with).await?;
    }
    Ok(())
}
