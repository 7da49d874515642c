//! The records in a stretch of a file, with its chunks unpacked and their checksums verified.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;

use mcap::McapError;
use mcap::records::{MessageHeader, Record};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};

use super::{CHUNK_BYTES, Message};
use crate::Problem;

pub(super) struct Records<'a> {
    input: Take<BufReader<&'a File>>,
    reader: LinearReader,
}

impl<'a> Records<'a> {
    /// A stretch that begins at 0 is the whole file, magic and all.
    pub(super) fn new(mut file: &'a File, bytes: Range<u64>) -> Result<Self, Problem> {
        file.seek(SeekFrom::Start(bytes.start))?;
        let is_whole = bytes.start == 0;
        let options = LinearReaderOptions::default()
            .with_skip_start_magic(!is_whole)
            .with_skip_end_magic(!is_whole)
            .with_prevalidate_chunk_crcs(true)
            .with_record_length_limit(CHUNK_BYTES as usize);
        let input = BufReader::new(file).take(bytes.end - bytes.start);
        Ok(Self { input, reader: LinearReader::new_with_options(options) })
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record<'static>, McapError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.reader.next_event()? {
                Ok(LinearReadEvent::ReadRequest(bytes)) => {
                    match self.input.read(self.reader.insert(bytes.min(1 << 20))) {
                        Ok(bytes) => self.reader.notify_read(bytes),
                        Err(cause) => return Some(Err(cause.into())),
                    }
                }
                Ok(LinearReadEvent::Record { opcode, data }) => {
                    return Some(mcap::parse_record(opcode, data).map(Record::into_owned));
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl Message {
    pub(super) fn new(header: MessageHeader, data: Vec<u8>) -> Self {
        Self { channel: header.channel_id, at_us: header.log_time / 1000, data }
    }
}

/// What an error in the record at `offset` says of the file.
pub(super) fn problem(error: McapError, offset: u64) -> Problem {
    let why = match error {
        McapError::Io(cause) if cause.raw_os_error().is_some() => return cause.into(),
        McapError::BadChunkCrc { .. } => "a chunk fails its checksum".into(),
        McapError::Parse(_) => "a record makes no sense".into(),
        // It may quote the file.
        other => other.to_string().chars().take(200).flat_map(char::escape_debug).collect(),
    };
    Problem::Damaged { offset, why }
}
