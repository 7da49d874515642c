//! A player's replica of botnight's sim.
