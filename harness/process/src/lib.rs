//! Starts, watches and ends child processes, so that none outlives botnight, however it ends.
//!
//! A [`Group`] is a child and all that it starts. [`run`] plays one to its end, for a tool such as
//! an engine's importer, and [`Lines`] reads what a long-lived one prints.

mod group;
mod keeper;
mod lines;
mod run;

pub use group::{Group, wait};
pub use lines::{Line, Lines, write_lines};
pub use run::{Ending, Output, run};
pub use rustix::process::Signal;
