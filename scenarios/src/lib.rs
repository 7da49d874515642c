//! botnight's scenario format, its validation and the bundled suite.
//!
//! A [`Selection`] finds files and reads each into a [`Scenario`], checking every name in it against
//! a game's [`Vocabulary`]. Nothing here starts anything. `docs/scenarios.md` describes the format.

mod budget;
mod error;
mod expr;
mod godot;
mod grammar;
mod limits;
mod problem;
mod program;
mod read;
mod scenario;
mod secrets;
mod select;
mod step;
mod traces;
mod vocabulary;

pub use budget::{Budget, Measured};
pub use error::LoadError;
pub use expr::{EvalError, Expr, Truth};
pub use godot::GodotProject;
pub use grammar::action_keys;
pub use program::{Launcher, Program};
pub use read::{conform, schema};
pub use scenario::{Checks, Converges, Health, Peer, Scenario, Secret};
pub use secrets::Secrets;
pub use select::Selection;
pub use step::{Refusal, Step, StepKind, StopBy};
pub use traces::{TraceSource, Traces};
pub use vocabulary::Vocabulary;
