//! The value of a `--link` flag.

use std::fs::File;
use std::io::{self, Read};
use std::str::FromStr;

use botnight_link::{LinkSpec, MAX_TRACE_BYTES, SpecError};

/// A link as it was typed, with any trace file that it names read in.
#[derive(Debug, Clone)]
pub(crate) struct LinkFlag {
    pub(crate) typed: String,
    pub(crate) spec: LinkSpec,
}

impl FromStr for LinkFlag {
    type Err = SpecError;

    fn from_str(typed: &str) -> Result<Self, SpecError> {
        Ok(Self { typed: typed.into(), spec: LinkSpec::parse(typed, &mut read_trace)? })
    }
}

fn read_trace(path: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_TRACE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
