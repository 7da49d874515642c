//! Practising on the dummy.

use std::time::Duration;

use serde_json::json;
use sim_shared::entity::Kind;
use sim_shared::request::{FINISHER, Refusal, Request, SWING_S};

use super::{Whim, is_home};
use crate::fight::STRIKING_RANGE;
use crate::hands::{Hands, Outcome, Setback, View, failed};
use crate::walk::approach;

skills! {
    /// strikes the training dummy until a combo's finisher lands
    combo(hands) => combo(hands);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    Vec::from_iter(is_home(view).then(|| ("combo", json!({}))))
}

/// A slow link can make the combo lapse between two blows, and then it starts again.
async fn combo(hands: &Hands) -> Outcome {
    let dummy = hands.see(|view| view.nearest(|it| it.kind == Kind::Dummy).map(|it| it.id));
    let target = dummy.ok_or_else(|| failed("sees no dummy"))?;
    approach(hands, target, STRIKING_RANGE).await?;
    hands.sync().await?;
    loop {
        let rested_at = hands.now() + Duration::from_secs_f32(SWING_S);
        match hands.ask(Request::Attack { target, heavy: false }).await {
            Ok(()) if hands.see(|view| view.me.status.combo == FINISHER) => return Ok(()),
            Ok(()) | Err(Setback::Refused(Refusal::TooSoon)) => {}
            Err(setback) => return Err(setback),
        }
        hands.until(|view| view.client.now() >= rested_at).await?;
    }
}
