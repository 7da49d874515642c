//! The part of MCAP that recordings use: channels, zstd chunks of messages, and a summary.
//!
//! It is written here, and not by the `mcap` crate, so that each column of a message can have a zstd
//! block of its own, which the size of a recording depends on.
//!
//! Times are microseconds here and nanoseconds in the file.

pub(crate) mod read;
pub(crate) mod write;

/// Begins and ends a file.
const MAGIC: &[u8; 8] = b"\x89MCAP0\r\n";
/// Begins the `library` of the first record, where the format's number follows it.
const LIBRARY: &str = "botnight, format ";
const ZSTD: &str = "zstd";

/// The most that a chunk holds, compressed or not.
const CHUNK_BYTES: u64 = 64 << 20;
/// An opcode and a length.
const PREFIX_BYTES: u64 = 9;

const HEADER: u8 = 0x01;
const FOOTER: u8 = 0x02;
const SCHEMA: u8 = 0x03;
const CHANNEL: u8 = 0x04;
const MESSAGE: u8 = 0x05;
const CHUNK: u8 = 0x06;
const CHUNK_INDEX: u8 = 0x08;
const STATISTICS: u8 = 0x0b;
const DATA_END: u8 = 0x0f;
