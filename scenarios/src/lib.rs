//! botnight's scenario format, its validation and the bundled suite.

mod budget;
mod expr;
mod scenario;
mod select;
mod step;
mod vocabulary;

pub use budget::Budget;
pub use expr::{EvalError, Expr};
pub use scenario::{Checks, Health, Peer, Scenario, Secret};
pub use select::{LoadError, Selection};
pub use step::{Refusal, Step, StepKind, StopBy};
pub use vocabulary::Vocabulary;
