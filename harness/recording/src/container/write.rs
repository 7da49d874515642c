//! Writing MCAP from front to back, so that whatever has been written can be read.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use mcap::{McapError, WriteOptions};

use super::{CHUNK_BYTES, LIBRARY, Message};
use crate::{FORMAT, channel};

/// What a chunk spends on a message besides its data.
const MESSAGE_HEAD_BYTES: u64 = 31;

/// A file that is being written. The writer is there until it is finished or dropped.
pub(crate) struct File<W: Write>(Option<mcap::Writer<NoSeek<BufWriter<W>>>>);

impl<W: Write> File<W> {
    pub(crate) fn new(out: W) -> io::Result<Self> {
        let options = WriteOptions::new().library(format!("{LIBRARY}{FORMAT}")).chunk_size(None);
        let options = options.disable_seeking(true).compression_threads(0);
        let mut file = Self(Some(options.create(NoSeek::new(BufWriter::new(out))).map_err(cause)?));
        file.declare_channels().map_err(cause)?;
        Ok(file)
    }

    /// Writes a chunk, and hands it to the system.
    pub(crate) fn add(&mut self, chunk: &[Message]) -> io::Result<()> {
        let size: u64 = chunk.iter().map(|it| MESSAGE_HEAD_BYTES + it.data.len() as u64).sum();
        // What does not compress grows a little.
        if size + size / 128 > CHUNK_BYTES {
            return Err(io::Error::other("an event is too large to record"));
        }
        for Message { channel, at_us, data } in chunk {
            let (channel_id, log_time) = (*channel, at_us.saturating_mul(1000));
            let header =
                MessageHeader { channel_id, sequence: 0, log_time, publish_time: log_time };
            self.writer().write_to_known_channel(&header, data).map_err(cause)?;
        }
        self.writer().flush().map_err(cause)
    }

    /// Writes the summary and the footer, without which a file counts as cut.
    pub(crate) fn finish(mut self) -> io::Result<W> {
        self.writer().finish().map_err(cause)?;
        let buffer = self.0.take().expect("it has just been used").into_inner().into_inner();
        let mut out = buffer.into_inner()?;
        out.flush().map(|()| out)
    }

    fn declare_channels(&mut self) -> Result<(), McapError> {
        let writer = self.writer();
        let object = writer.add_schema("botnight.Object", "jsonschema", br#"{"type":"object"}"#)?;
        for (id, topic, encoding) in channel::ALL {
            let schema = if encoding == channel::JSON { object } else { 0 };
            writer.add_channel_with_id(id, schema, topic, encoding, &BTreeMap::new())?;
        }
        Ok(())
    }

    fn writer(&mut self) -> &mut mcap::Writer<NoSeek<BufWriter<W>>> {
        self.0.as_mut().expect("only `finish` and `drop` take it")
    }
}

/// Left to itself, the writer would add a footer, and a cut recording would pass for a whole one.
impl<W: Write> Drop for File<W> {
    fn drop(&mut self) {
        self.0.take().map(mcap::Writer::into_inner);
    }
}

/// The system's own error, such as a full disk, where there is one.
fn cause(error: McapError) -> io::Error {
    match error {
        McapError::Io(cause) => cause,
        other => io::Error::other(other),
    }
}
