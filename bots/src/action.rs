//! What a bot can be told to do. Each file declares its own [`Skill`]s, and the harness takes its
//! vocabulary from them, so an action is written once.

use std::pin::Pin;

use serde_json::{Map, Value};

use crate::argument::Parameter;
use crate::hands::{Hands, Outcome};
use crate::{fight, party, play, raw, systems, trade, travel, walk};

pub(crate) type Args = Map<String, Value>;
pub(crate) type Task = Pin<Box<dyn Future<Output = Outcome>>>;
pub(crate) type Start = Box<dyn FnOnce(Hands) -> Task>;

/// Declares a file's `SKILLS`: for each a line of help, its name and arguments as a scenario writes
/// them, and the future that does it.
macro_rules! skills {
    ($(#[doc = $about:literal] $name:ident($hands:ident $(, $arg:ident: $form:ty)*) => $body:expr;)*) => {
        pub(crate) const SKILLS: &[$crate::Skill] = &[$($crate::Skill {
            name: stringify!($name),
            about: $about.trim_ascii_start(),
            parameters: || vec![$($crate::argument::parameter::<$form>(stringify!($arg))),*],
            prepare: |_args| {
                $(let $arg: $form = $crate::argument::take(_args, stringify!($arg))?;)*
                Ok(Box::new(move |hands| Box::pin(async move {
                    // Whatever another peer did in an earlier step is in view before this begins.
                    hands.catch_up().await;
                    let $hands = &hands;
                    $body.await
                })))
            },
        }),*];
    };
}

/// A kind of action. `docs/sim.md` describes each.
#[derive(Debug)]
pub struct Skill {
    /// As a scenario's `do` has it.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// What it takes.
    pub parameters: fn() -> Vec<Parameter>,
    /// Takes the arguments that it knows.
    pub(crate) prepare: fn(&mut Args) -> Result<Start, String>,
}

/// Every skill.
pub fn skills() -> impl Iterator<Item = &'static Skill> {
    let core = [walk::SKILLS, travel::SKILLS, fight::SKILLS, party::SKILLS, trade::SKILLS];
    core.into_iter().chain(systems::skills()).chain([play::SKILLS, raw::SKILLS]).flatten()
}

/// A skill with its arguments.
pub struct Action(Start);

impl Action {
    /// An error says what is wrong with the name or the arguments.
    pub fn new(name: &str, mut args: Map<String, Value>) -> Result<Self, String> {
        let skill = skills().find(|skill| skill.name == name).ok_or("there is no such action")?;
        let start = (skill.prepare)(&mut args)?;
        args.keys().next().map_or(Ok(Self(start)), |key| Err(format!("it takes no `{key}`")))
    }

    pub(crate) fn perform(self, hands: Hands) -> Task {
        self.0(hands)
    }
}
