//! The skills of the game's systems beyond the core, one system to a file.
//!
//! Each file has its `SKILLS`, and its `random_actions`: those that free play might take just now.

mod abilities;
mod allies;
mod bank;
mod books;
mod chat;
mod combo;
mod duel;
mod mechanisms;
mod merchant;
mod petting;
mod quests;
mod raid;
mod shrine;

use serde_json::Value;
use sim_shared::content::MapId;
use sim_shared::request::Request;
use sim_shared::systems::town::{SERVICE_RANGE, Service};

use crate::Skill;
use crate::context::{BotContext, Outcome, View};
use crate::travel::visit;

/// An action's name and arguments.
pub(crate) type RandomAction = (&'static str, Value);

type System = (&'static [Skill], fn(View) -> Vec<RandomAction>);

const SYSTEMS: &[System] = &[
    (abilities::SKILLS, abilities::random_actions),
    (allies::SKILLS, allies::random_actions),
    (bank::SKILLS, bank::random_actions),
    (books::SKILLS, books::random_actions),
    (chat::SKILLS, chat::random_actions),
    (combo::SKILLS, combo::random_actions),
    (duel::SKILLS, duel::random_actions),
    (mechanisms::SKILLS, mechanisms::random_actions),
    (merchant::SKILLS, merchant::random_actions),
    (petting::SKILLS, petting::random_actions),
    (quests::SKILLS, quests::random_actions),
    (raid::SKILLS, raid::random_actions),
    (shrine::SKILLS, shrine::random_actions),
];

pub(crate) fn skills() -> impl Iterator<Item = &'static [Skill]> {
    SYSTEMS.iter().map(|(skills, _)| *skills)
}

pub(crate) fn random_actions(view: View) -> impl Iterator<Item = RandomAction> {
    SYSTEMS.iter().flat_map(move |(_, random_actions)| random_actions(view))
}

/// Answers friends who are waiting.
pub(crate) async fn respond(ctx: &BotContext) -> Outcome {
    mechanisms::lend_a_hand(ctx).await?;
    duel::take_up_challenge(ctx).await
}

/// Goes to someone who serves in town, and asks them.
async fn ask_at(
    ctx: &BotContext,
    service: Service,
    request: impl FnOnce(View) -> Request,
) -> Outcome {
    visit(ctx, MapId::START, service.at(), SERVICE_RANGE - 1.0).await?;
    ctx.ask(ctx.see(request)).await
}

/// Free play runs errands in town only from the town's own map.
fn is_home(view: View) -> bool {
    view.map.id() == MapId::START
}
