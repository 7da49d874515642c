//! Going to the elder.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::quests::{Goal, Quest};
use sim_shared::systems::town::Service;
use strum::VariantArray;

use super::{RandomAction, ask_at, is_home};
use crate::context::View;

skills! {
    /// takes a quest from the elder
    accept_quest(ctx, quest: Quest) => ask_at(ctx, Service::Elder, |_| Request::AcceptQuest { quest });
    /// goes back to the elder to be paid
    turn_in(ctx, quest: Quest) => ask_at(ctx, Service::Elder, |_| Request::TurnIn { quest });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let sheet = &view.own.sheet;
    let next_step = |quest: &Quest| {
        let held = sheet.bag.iter().filter(|it| quest.stats().goal == Goal::Bring(it.kind)).count();
        let name = match sheet.story.quests.get(quest) {
            None => "accept_quest",
            Some(it) if !it.done && it.kills + held as u32 >= quest.stats().count => "turn_in",
            Some(_) => return None,
        };
        is_home(view).then(|| (name, json!({ "quest": quest })))
    };
    Quest::VARIANTS.iter().filter_map(next_step).collect()
}
