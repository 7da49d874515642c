//! Talking.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::chat::Channel;
use strum::VariantArray;

use super::Whim;
use crate::hands::View;

skills! {
    /// says a line, by default to everyone
    say(hands, text: String, to: Option<Channel>) =>
        hands.ask(Request::Say { channel: to.unwrap_or(Channel::All), text });
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    let text = format!("Greetings from {}!", view.map.id());
    Channel::VARIANTS.iter().map(|to| ("say", json!({ "text": text, "to": to }))).collect()
}
