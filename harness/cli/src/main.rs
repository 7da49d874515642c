//! The `botnight` command.

fn main() {}
