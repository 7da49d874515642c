//! The authoritative world of botnight's sim.
