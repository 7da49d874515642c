//! Whole nodes on modelled machines.

mod characters;
mod hosting;
mod lan;
mod lobbies;
