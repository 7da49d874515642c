//! Bots that play botnight's sim from a client's view.
