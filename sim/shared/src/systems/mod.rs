//! The game's systems beyond the core: for each, its figures and the state that both sides hold.

pub mod abilities;
pub mod allies;
pub mod bank;
pub mod beat;
pub mod chat;
pub mod duel;
pub mod mechanisms;
pub mod merchant;
pub mod quests;
pub mod raid;
pub mod tags;
pub mod town;
