//! Parties.

use std::time::Duration;

use sim_shared::request::Request;

use crate::argument::Player;
use crate::context::{BotContext, Outcome};

/// For an invitation that is being made at the same time.
const TIMEOUT: Duration = Duration::from_secs(10);

skills! {
    /// invites a player to the party
    invite(ctx, player: Player) => ctx.ask(Request::Invite { player: player.id(ctx)? });
    /// accepts the last invitation
    accept_party(ctx) => accept(ctx);
    /// leaves the party
    leave_party(ctx) => ctx.ask(Request::LeaveParty);
}

/// If no invitation comes it accepts all the same, so that it is the server that says no.
async fn accept(ctx: &BotContext) -> Outcome {
    ctx.within(TIMEOUT, ctx.until(|view| view.own.invited_by.is_some())).await.transpose()?;
    ctx.ask(Request::AcceptParty).await
}
