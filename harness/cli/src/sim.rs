//! `botnight sim`: the bundled game.

use std::process::ExitCode;

pub(crate) use botnight_bundled::Flags as Args;
use botnight_bundled::SimError;

use crate::exit::Failure;

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    botnight_bundled::run(args).map_err(|error| match error {
        SimError::Input(_) => Failure::usage(error),
        _ => Failure::unable(error),
    })
}
