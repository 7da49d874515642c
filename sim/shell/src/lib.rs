//! A running copy of botnight's sim: roles, sockets, console, config and saves.
