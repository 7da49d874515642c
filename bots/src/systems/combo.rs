//! Practising on the dummy.

use std::time::Duration;

use serde_json::json;
use sim_shared::entity::Kind;
use sim_shared::request::{FINISHER, Refusal, Request, SWING_S};

use super::{RandomAction, is_home};
use crate::context::{ActionError, BotContext, Outcome, View, failed};
use crate::fight::STRIKING_RANGE;
use crate::walk::approach;

skills! {
    /// strikes the training dummy until a combo's finisher lands
    combo(ctx) => combo(ctx);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    Vec::from_iter(is_home(view).then(|| ("combo", json!({}))))
}

/// A slow link can make the combo lapse between two blows, and then it starts again.
async fn combo(ctx: &BotContext) -> Outcome {
    let dummy = ctx.see(|view| view.nearest(|it| it.kind == Kind::Dummy).map(|it| it.id));
    let target = dummy.ok_or_else(|| failed("sees no dummy"))?;
    approach(ctx, target, STRIKING_RANGE).await?;
    ctx.sync().await?;
    loop {
        let rested_at = ctx.now() + Duration::from_secs_f32(SWING_S);
        match ctx.ask(Request::Attack { target, heavy: false }).await {
            Ok(()) if ctx.see(|view| view.me.status.combo == FINISHER) => return Ok(()),
            Ok(()) | Err(ActionError::Refused(Refusal::TooSoon)) => {}
            Err(error) => return Err(error),
        }
        ctx.until(|view| view.client.now() >= rested_at).await?;
    }
}
