//! A running copy of botnight's sim: roles, sockets, console, config and saves.
//!
//! A [`Node`] is the whole game as one process runs it. It reaches the outside only through a
//! [`Machine`], which is either the [`real`] one or a [`model`] of one, so the same code, ENet and
//! handshake included, runs on both.

mod company;
mod config;
mod formality;
mod gate;
mod joining;
mod keeping;
mod machine;
pub mod model;
mod node;
mod password;
pub mod real;
mod serving;
mod standing;
mod start;
mod traffic;
mod transport;

pub use config::{Config, ConfigError, Role};
pub use machine::{Document, Level, Machine, Pace, Replace, Shelf};
pub use node::Node;
pub use standing::{Exit, Standing};
pub use start::{Options, StartError};
pub use traffic::Traffic;
