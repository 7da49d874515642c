//! A kind of action. Each file declares its own, and the harness takes its vocabulary from them, so
//! an action is written once.

use std::pin::Pin;

use crate::argument::{Args, Parameter};
use crate::context::{BotContext, Outcome};

pub(crate) type Task = Pin<Box<dyn Future<Output = Outcome>>>;
pub(crate) type Start = Box<dyn FnOnce(BotContext) -> Task>;

/// Declares a file's `SKILLS`: for each a line of help, its name and arguments as a scenario writes
/// them, and the future that does it.
macro_rules! skills {
    ($(#[doc = $about:literal] $name:ident($ctx:ident $(, $arg:ident: $form:ty)*) => $body:expr;)*) => {
        pub(crate) const SKILLS: &[$crate::Skill] = &[$($crate::Skill {
            name: stringify!($name),
            about: $about.trim_ascii_start(),
            parameters: || vec![$($crate::argument::parameter::<$form>(stringify!($arg))),*],
            prepare: |_args| {
                $(let $arg: $form = $crate::argument::take(_args, stringify!($arg))?;)*
                Ok(Box::new(move |ctx| Box::pin(async move {
                    // Whatever another peer did in an earlier step is in view before this begins.
                    ctx.catch_up().await;
                    let $ctx = &ctx;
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

impl Skill {
    /// An error says what is wrong with the arguments.
    pub(crate) fn with(&self, mut args: Args) -> Result<Start, String> {
        let start = (self.prepare)(&mut args)?;
        args.keys().next().map_or(Ok(start), |key| Err(format!("it takes no `{key}`")))
    }
}
