//! Joining a party.

use std::time::Duration;

use sim_shared::request::Request;

use crate::hands::{Hands, Outcome};

/// For an invitation that is being made at the same time.
const PATIENCE: Duration = Duration::from_secs(10);

/// If no invitation comes it accepts all the same, so that it is the server that says no.
pub(crate) async fn accept(hands: &Hands) -> Outcome {
    hands.within(PATIENCE, hands.until(|view| view.own.invited_by.is_some())).await.transpose()?;
    hands.ask(Request::AcceptParty).await
}
