//! The skills of the game's systems beyond the core, one system to a file.
//!
//! Each file has its `SKILLS`, and its `whims`: the actions that free play might take just now.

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
use crate::hands::{Hands, Outcome, View};
use crate::walk::visit;

/// An action's name and arguments.
pub(crate) type Whim = (&'static str, Value);

type System = (&'static [Skill], fn(View) -> Vec<Whim>);

const SYSTEMS: &[System] = &[
    (abilities::SKILLS, abilities::whims),
    (allies::SKILLS, allies::whims),
    (bank::SKILLS, bank::whims),
    (books::SKILLS, books::whims),
    (chat::SKILLS, chat::whims),
    (combo::SKILLS, combo::whims),
    (duel::SKILLS, duel::whims),
    (mechanisms::SKILLS, mechanisms::whims),
    (merchant::SKILLS, merchant::whims),
    (petting::SKILLS, petting::whims),
    (quests::SKILLS, quests::whims),
    (raid::SKILLS, raid::whims),
    (shrine::SKILLS, shrine::whims),
];

pub(crate) fn skills() -> impl Iterator<Item = &'static [Skill]> {
    SYSTEMS.iter().map(|(skills, _)| *skills)
}

pub(crate) fn whims(view: View) -> impl Iterator<Item = Whim> {
    SYSTEMS.iter().flat_map(move |(_, whims)| whims(view))
}

/// Answers friends who are waiting.
pub(crate) async fn respond(hands: &Hands) -> Outcome {
    mechanisms::lend_a_hand(hands).await?;
    duel::take_up_challenge(hands).await
}

/// Goes to someone who serves in town, and asks them.
async fn ask_at(hands: &Hands, service: Service, request: impl FnOnce(View) -> Request) -> Outcome {
    visit(hands, MapId::START, service.at(), SERVICE_RANGE - 1.0).await?;
    hands.ask(hands.see(request)).await
}

/// Free play runs errands in town only from the town's own map.
fn is_home(view: View) -> bool {
    view.map.id() == MapId::START
}
