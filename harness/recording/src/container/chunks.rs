//! Finding the chunks of a file that may be cut, damaged or hostile. No size in it is believed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use mcap::MAGIC;
use mcap::records::{Record, op};

use super::records::{Records, problem};
use super::repack::repack;
use super::{CHUNK_BYTES, LIBRARY, Message};
use crate::error::Damage;
use crate::{FORMAT, Problem, channel};

/// A record's opcode and length.
const PREFIX_BYTES: u64 = 9;
/// The footer record and the magic after it.
const TAIL_BYTES: u64 = PREFIX_BYTES + 20 + 8;

/// A file that is laid out as botnight writes it.
pub(crate) struct Contents {
    pub(crate) file: File,
    /// The one message of the first chunk.
    pub(crate) header: Vec<u8>,
    /// The other whole chunks.
    pub(crate) chunks: Vec<Place>,
    pub(crate) is_cut: bool,
}

/// One chunk, as its own record describes it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) offset: u64,
    end: u64,
    pub(crate) start_us: u64,
    pub(crate) end_us: u64,
}

impl Contents {
    pub(crate) fn of(file: File) -> Result<Self, Problem> {
        let opening = read_at(&file, 0, MAGIC.len() as u64)?;
        if opening != MAGIC {
            let is_cut = MAGIC.starts_with(&opening);
            return Err(if is_cut {
                Problem::CutInHeader
            } else {
                Problem::Foreign("it is not MCAP")
            });
        }
        match Self::as_written(file.try_clone()?)? {
            Some(contents) => Ok(contents),
            None => Self::as_written(repack(&file, lacks_footer(&file)?)?)?
                .ok_or(Damage("its messages do not make up a recording").at(0)),
        }
    }

    /// None if some other writer has laid the file out.
    fn as_written(file: File) -> Result<Option<Self>, Problem> {
        if !names_botnight(&file)? {
            return Ok(None);
        }
        let is_cut = lacks_footer(&file)?;
        let Some(mut chunks) = find_chunks(&file, is_cut)? else { return Ok(None) };
        if chunks.is_empty() {
            return if is_cut { Err(Problem::CutInHeader) } else { Ok(None) };
        }
        let Some(header) = lone_header(&file, chunks.remove(0))? else { return Ok(None) };
        // A tool that keeps the `library` still cuts the chunks by their size.
        let second = chunks.first().and_then(|place| place.read(&file).ok());
        let is_as_written = second.is_none_or(|messages| is_one_stretch(&messages));
        Ok(is_as_written.then_some(Self { file, header, chunks, is_cut }))
    }
}

fn lacks_footer(file: &File) -> Result<bool, Problem> {
    let tail = read_at(file, file.metadata()?.len().saturating_sub(TAIL_BYTES), TAIL_BYTES)?;
    Ok(!(tail.starts_with(&[op::FOOTER, 20, 0, 0, 0]) && tail.ends_with(MAGIC)))
}

/// Whether the first record says that botnight wrote the file, in a format that this build reads.
fn names_botnight(file: &File) -> Result<bool, Problem> {
    let library = match Records::new(file, 0..u64::MAX)?.next() {
        Some(Ok(Record::Header(header))) => header.library,
        Some(Err(mcap::McapError::UnexpectedEof)) => return Err(Problem::CutInHeader),
        _ => return Err(Damage("it does not begin with a header").at(MAGIC.len() as u64)),
    };
    match library.strip_prefix(LIBRARY).and_then(|format| format.parse().ok()) {
        Some(format) if format > u64::from(FORMAT) => Err(Problem::Newer(format)),
        format => Ok(format.is_some()),
    }
}

/// Steps from record to record. That needs no summary, so it is as quick on a cut file.
/// None if a record is one that botnight does not write there.
fn find_chunks(file: &File, is_cut: bool) -> Result<Option<Vec<Place>>, Problem> {
    let (len, mut chunks, mut offset) = (file.metadata()?.len(), Vec::new(), MAGIC.len() as u64);
    loop {
        let mut head = read_at(file, offset, PREFIX_BYTES + 24)?;
        head.resize(PREFIX_BYTES as usize + 24, 0);
        // After its size, a chunk has its first and last time and its unpacked size.
        let [size, start_ns, end_ns, unpacked] =
            std::array::from_fn(|field| u64::from_le_bytes(head[1..].as_chunks().0[field]));
        let is_within = |size| match size {
            ..=CHUNK_BYTES => Ok(size),
            _ => Err(too_large(offset, size)),
        };
        let end = offset + PREFIX_BYTES + is_within(size)?;
        let indexed_bytes = u64::from(u32::from_le_bytes([head[11], head[12], head[13], head[14]]));
        match (head[0], size) {
            (op::DATA_END, 4) => break,
            // A crash of the machine can leave zeros where the last writes should be.
            (0, 0) if is_cut => break,
            _ if end > len && is_cut => break,
            _ if end > len => return Err(Damage("a record runs past the file's end").at(offset)),
            (op::CHUNK, _) => {
                is_within(unpacked)?;
                chunks.push(Place {
                    offset,
                    end,
                    start_us: start_ns / 1000,
                    end_us: end_ns / 1000,
                });
            }
            (op::MESSAGE_INDEX, _) if indexed_bytes + 6 == size => {}
            (op::HEADER | op::SCHEMA | op::CHANNEL, _) if chunks.is_empty() => {}
            _ => return Ok(None),
        }
        offset = end;
    }
    Ok(Some(chunks))
}

fn too_large(offset: u64, size: u64) -> Problem {
    let why = format!("a record claims {size} bytes, and none is over {} MiB", CHUNK_BYTES >> 20);
    Problem::Damaged { offset, why }
}

/// The header, if it is alone in the first chunk and each channel has its usual id by then.
fn lone_header(file: &File, first: Place) -> Result<Option<Vec<u8>>, Problem> {
    let (mut undeclared, mut messages) = (channel::ALL.to_vec(), Vec::new());
    for record in Records::new(file, MAGIC.len() as u64..first.end)? {
        match record.map_err(|error| problem(error, first.offset))? {
            Record::Channel(it) => {
                undeclared.retain(|(id, topic, _)| (*id, *topic) != (it.id, &it.topic));
            }
            Record::Message { header, data } => messages.push(Message::new(header, data.into())),
            _ => {}
        }
    }
    let is_lone = |it: &Message| it.channel == channel::HEADER && undeclared.is_empty();
    Ok(messages.pop().filter(is_lone).filter(|_| messages.is_empty()).map(|it| it.data))
}

/// Whether a chunk has one message of each channel of columns, and ends with the order.
pub(crate) fn is_one_stretch(messages: &[Message]) -> bool {
    let count = |id| messages.iter().filter(|it| it.channel == id).count();
    channel::columns().all(|id| count(id) == 1)
        && messages.last().is_some_and(|it| it.channel == channel::ORDER)
}

impl Place {
    pub(crate) fn read(&self, file: &File) -> Result<Vec<Message>, Problem> {
        let mut messages = Vec::new();
        for record in Records::new(file, self.offset..self.end)? {
            if let Record::Message { header, data } =
                record.map_err(|it| problem(it, self.offset))?
            {
                messages.push(Message::new(header, data.into()));
            }
        }
        // The checksum does not cover a chunk's times, by which keyframes are found.
        let times = || messages.iter().map(|it| it.at_us);
        if times().min().zip(times().max()) != Some((self.start_us, self.end_us)) {
            return Err(Damage("a chunk's times are not those of its messages").at(self.offset));
        }
        Ok(messages)
    }
}

/// Fewer than `most` bytes only at the file's end.
fn read_at(mut file: &File, offset: u64, most: u64) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(most as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
