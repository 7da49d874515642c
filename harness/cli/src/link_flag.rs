//! The value of a `--link` flag.

use std::path::Path;
use std::str::FromStr;

use botnight_link::{LinkSpec, SpecError};
use botnight_scenarios::{TraceSource, Traces};

/// A link as it was typed, with any trace file that it names read in.
#[derive(Debug, Clone)]
pub(crate) struct LinkFlag {
    pub(crate) typed: String,
    pub(crate) spec: LinkSpec,
    pub(crate) traces: Traces,
}

impl LinkFlag {
    pub(crate) fn parse(typed: &str, source: TraceSource) -> Result<Self, SpecError> {
        let mut traces = Traces::new();
        let spec = LinkSpec::parse(typed, &mut |path| source.read(path, &mut traces))?;
        Ok(Self { typed: typed.into(), spec, traces })
    }
}

impl FromStr for LinkFlag {
    type Err = SpecError;

    fn from_str(typed: &str) -> Result<Self, SpecError> {
        Self::parse(typed, TraceSource::Folder(Path::new("")))
    }
}
