//! The sim as a game of the botnight harness.
