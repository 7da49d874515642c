//! Hiring a companion, and sending it away.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::allies::HIRE_PRICE;
use sim_shared::systems::town::Service;

use super::{RandomAction, ask_at, is_home};
use crate::context::View;

skills! {
    /// hires a companion at the barracks
    hire(ctx) => ask_at(ctx, Service::Barracks, |_| Request::Hire);
    /// sends the companion away
    dismiss(ctx) => ctx.ask(Request::Dismiss);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let sheet = &view.own.sheet;
    if sheet.story.companion {
        return vec![("dismiss", json!({}))];
    }
    Vec::from_iter((is_home(view) && sheet.gold >= HIRE_PRICE).then(|| ("hire", json!({}))))
}
