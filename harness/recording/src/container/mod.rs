//! A recording's messages in MCAP, which the `mcap` crate reads and writes.
//!
//! botnight gives each stretch of a run a chunk of its own, and so can seek by chunk. A file that
//! another tool has laid out afresh is repacked in that way as it is opened.
//!
//! Times are microseconds here and nanoseconds in the file.

pub(crate) mod chunks;
mod records;
mod repack;
pub(crate) mod write;

/// Begins the `library` of the first record, where the format's number follows it.
const LIBRARY: &str = "botnight, format ";

/// The most that a chunk holds, compressed or not.
const CHUNK_BYTES: u64 = 64 << 20;

pub(crate) struct Message {
    pub(crate) channel: u16,
    pub(crate) at_us: u64,
    pub(crate) data: Vec<u8>,
}
