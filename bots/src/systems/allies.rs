//! Hiring a companion, and sending it away.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::allies::HIRE_PRICE;
use sim_shared::systems::town::Service;

use super::{Whim, ask_at, is_home};
use crate::hands::View;

skills! {
    /// hires a companion at the barracks
    hire(hands) => ask_at(hands, Service::Barracks, |_| Request::Hire);
    /// sends the companion away
    dismiss(hands) => hands.ask(Request::Dismiss);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    let sheet = &view.own.sheet;
    if sheet.story.companion {
        return vec![("dismiss", json!({}))];
    }
    Vec::from_iter((is_home(view) && sheet.gold >= HIRE_PRICE).then(|| ("hire", json!({}))))
}
