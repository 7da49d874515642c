//! Parties.

use std::time::Duration;

use sim_shared::request::Request;

use crate::argument::Player;
use crate::hands::{Hands, Outcome};

/// For an invitation that is being made at the same time.
const PATIENCE: Duration = Duration::from_secs(10);

skills! {
    /// invites a player to the party
    invite(hands, player: Player) => hands.ask(Request::Invite { player: player.id(hands)? });
    /// accepts the last invitation
    accept_party(hands) => accept(hands);
    /// leaves the party
    leave_party(hands) => hands.ask(Request::LeaveParty);
}

/// If no invitation comes it accepts all the same, so that it is the server that says no.
async fn accept(hands: &Hands) -> Outcome {
    hands.within(PATIENCE, hands.until(|view| view.own.invited_by.is_some())).await.transpose()?;
    hands.ask(Request::AcceptParty).await
}
