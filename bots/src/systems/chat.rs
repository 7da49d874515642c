//! Talking.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::chat::Channel;
use strum::VariantArray;

use super::RandomAction;
use crate::context::View;

skills! {
    /// says a line, by default to everyone
    say(ctx, text: String, to: Option<Channel>) =>
        ctx.ask(Request::Say { channel: to.unwrap_or(Channel::All), text });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let text = format!("Greetings from {}!", view.map.id());
    Channel::VARIANTS.iter().map(|to| ("say", json!({ "text": text, "to": to }))).collect()
}
