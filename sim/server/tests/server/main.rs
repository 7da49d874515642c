//! The server with real clients, joined by hand-carried messages in place of a network.

mod carried;
mod replication;
mod saves;
mod steps;
mod systems;
mod table;
mod world;
