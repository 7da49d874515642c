//! What a bot can be told to do.

use serde_json::{Map, Value};

use crate::context::BotContext;
use crate::skill::{Skill, Start, Task};
use crate::{fight, party, play, raw, systems, trade, travel};

/// Every skill.
pub fn skills() -> impl Iterator<Item = &'static Skill> {
    let core = [travel::SKILLS, fight::SKILLS, party::SKILLS, trade::SKILLS];
    core.into_iter().chain(systems::skills()).chain([play::SKILLS, raw::SKILLS]).flatten()
}

/// A skill with its arguments.
pub struct Action(Start);

impl Action {
    /// An error says what is wrong with the name or the arguments.
    pub fn new(name: &str, args: Map<String, Value>) -> Result<Self, String> {
        let skill = skills().find(|skill| skill.name == name).ok_or("there is no such action")?;
        skill.with(args).map(Self)
    }

    pub(crate) fn perform(self, ctx: BotContext) -> Task {
        self.0(ctx)
    }
}
