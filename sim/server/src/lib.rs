//! The authoritative world of botnight's sim.
//!
//! All that can vary enters through [`Server::apply`] as an [`Input`], and all that the server does
//! leaves as an [`Effect`]. The same settings, save and inputs always give the same world. It knows
//! nothing of sockets, passwords, files or threads.

mod bag;
mod carried;
mod character_file;
mod combat;
mod console;
mod io;
mod journal;
mod limits;
mod load;
mod loot;
mod monsters;
mod movement;
mod narration;
mod party;
mod replication;
mod requests;
mod save;
mod saves;
mod server;
mod session;
mod systems;
mod trade;
mod travel;
mod world;
mod zones;

pub use carried::{Carried, Displaced};
pub use character_file::CharacterFile;
pub use io::{Applicant, Connection, Effect, Input, Settings};
pub use journal::{JournalError, JournalFrame};
pub use load::Load;
pub use save::{Character, Save, SaveError};
pub use server::Server;
