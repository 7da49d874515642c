//! The trace files that links name, kept so that a scenario can be played without them.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use botnight_link::MAX_TRACE_BYTES;

use crate::select::read_up_to;

/// How much text is kept for one scenario or flag.
const KEPT_BYTES: usize = 8 << 20;

/// The text of trace files, by the path that names them. It lacks those that did not fit.
pub type Traces = BTreeMap<String, String>;

/// Where trace files come from.
#[derive(Debug, Clone, Copy)]
pub enum TraceSource<'a> {
    /// The disk, relative to this folder.
    Folder(&'a Path),
    /// Those that were kept before, and never the disk.
    Kept(&'a Traces),
}

impl TraceSource<'_> {
    /// Reads the trace at `path`, and adds it to `kept` if there is room.
    pub fn read(self, path: &str, kept: &mut Traces) -> io::Result<Vec<u8>> {
        let bytes = match self {
            Self::Folder(folder) => read_up_to(&folder.join(path), MAX_TRACE_BYTES)?,
            Self::Kept(traces) => {
                let lacking = || io::Error::other("it was too large to keep in the recording");
                traces.get(path).ok_or_else(lacking)?.clone().into_bytes()
            }
        };
        if kept.values().map(String::len).sum::<usize>() + bytes.len() <= KEPT_BYTES {
            kept.extend(botnight_text::decode(&bytes).map(|text| (path.into(), text)));
        }
        Ok(bytes)
    }
}
