//! Reading MCAP that may be cut, damaged or hostile. No size in it is believed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use super::*;
use crate::error::Damage;
use crate::{FORMAT, Problem};

/// A chunk's fields before its data, when its compression is `zstd`.
const CHUNK_HEAD_BYTES: u64 = 44;
/// The footer record and the magic after it.
const TAIL_BYTES: u64 = PREFIX_BYTES + 20 + 8;
/// A message's channel, sequence number and two times.
const MESSAGE_HEAD_BYTES: usize = 22;

/// Where a file's whole chunks are.
pub(crate) struct Contents {
    pub(crate) chunks: Vec<Place>,
    pub(crate) is_cut: bool,
}

/// One chunk, as its own record describes it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) offset: u64,
    pub(crate) start_us: u64,
    pub(crate) end_us: u64,
    size: u64,
    crc: u32,
    packed_size: u64,
}

/// A chunk's records, and the channel and data of each message among them.
#[derive(Default)]
pub(crate) struct Chunk {
    pub(crate) bytes: Vec<u8>,
    pub(crate) messages: Vec<(u16, Range<usize>)>,
}

/// Steps from record to record. That needs no summary, so it is as quick on a cut file.
pub(crate) fn contents(file: &File) -> Result<Contents, Problem> {
    let len = file.metadata()?.len();
    check_opening(&read_at(file, 0, 256)?)?;
    let tail = read_at(file, len.saturating_sub(TAIL_BYTES), TAIL_BYTES)?;
    let is_cut = !(tail.starts_with(&[FOOTER, 20, 0, 0, 0]) && tail.ends_with(MAGIC));
    let (mut chunks, mut offset) = (Vec::new(), MAGIC.len() as u64);
    loop {
        let head = read_at(file, offset, PREFIX_BYTES + CHUNK_HEAD_BYTES)?;
        let mut fields = Fields(&head);
        let (opcode, size) = match fields.prefix() {
            Ok((DATA_END, 4)) => break,
            // A crash of the machine can leave zeros where the last writes should be.
            Ok((0, 0)) | Err(_) if is_cut => break,
            prefix => prefix.map_err(|damage| damage.at(offset))?,
        };
        if size > CHUNK_BYTES + CHUNK_HEAD_BYTES {
            return Err(too_large(offset, size));
        }
        let end = offset + PREFIX_BYTES + size;
        match opcode {
            _ if end > len && is_cut => break,
            _ if end > len => return Err(Damage("a record runs past the file's end").at(offset)),
            CHUNK => chunks.push(fields.place(offset, size).map_err(|it| it.at(offset))?),
            HEADER | SCHEMA | CHANNEL if chunks.is_empty() => {}
            _ => return Err(Damage("a record is of a kind that has no place there").at(offset)),
        }
        offset = end;
    }
    match chunks.iter().find(|place| place.size > CHUNK_BYTES) {
        Some(place) => Err(too_large(place.offset, place.size)),
        None => Ok(Contents { chunks, is_cut }),
    }
}

fn too_large(offset: u64, size: u64) -> Problem {
    let why = format!("a record claims {size} bytes, and none is over {} MiB", CHUNK_BYTES >> 20);
    Problem::Damaged { offset, why }
}

/// Checks the magic, and that the first record names botnight and a format that this build reads.
fn check_opening(bytes: &[u8]) -> Result<(), Problem> {
    let Some(record) = bytes.strip_prefix(MAGIC) else {
        let is_cut = MAGIC.starts_with(bytes);
        return Err(if is_cut { Problem::CutInHeader } else { Problem::Foreign("it is not MCAP") });
    };
    let mut fields = Fields(record);
    let library = fields.prefix().and_then(|_| fields.text()).and_then(|_profile| fields.text());
    let format = |library: &[u8]| str::from_utf8(library).ok()?.strip_prefix(LIBRARY)?.parse().ok();
    match library.map(format) {
        Ok(Some(format)) if format > u64::from(FORMAT) => Err(Problem::Newer(format)),
        Ok(Some(_)) => Ok(()),
        Err(_) if bytes.len() < 64 => Err(Problem::CutInHeader),
        _ => Err(Problem::Foreign("it is an MCAP file that another program wrote")),
    }
}

impl Place {
    pub(crate) fn read(&self, file: &File) -> Result<Chunk, Problem> {
        let packed =
            read_at(file, self.offset + PREFIX_BYTES + CHUNK_HEAD_BYTES, self.packed_size)?;
        self.unpack(&packed).map_err(|damage| damage.at(self.offset))
    }

    fn unpack(&self, packed: &[u8]) -> Result<Chunk, Damage> {
        let bytes = zstd::bulk::decompress(packed, self.size as usize)
            .map_err(|_| Damage("a chunk does not decompress"))?;
        if bytes.len() as u64 != self.size || crc32fast::hash(&bytes) != self.crc {
            return Err(Damage("a chunk fails its checksum"));
        }
        let (mut fields, mut messages) = (Fields(&bytes), Vec::new());
        let mut span_us = (u64::MAX, 0);
        while !fields.0.is_empty() {
            let (opcode, size) = fields.prefix()?;
            let mut record = Fields(fields.take(size)?);
            if opcode == MESSAGE {
                let (channel, _sequence) = (record.array()?, record.array::<4>()?);
                let (at_us, _published) = (record.u64()? / 1000, record.u64()?);
                span_us = (span_us.0.min(at_us), span_us.1.max(at_us));
                let end = bytes.len() - fields.0.len();
                let start = end - size as usize + MESSAGE_HEAD_BYTES;
                messages.push((u16::from_le_bytes(channel), start..end));
            }
        }
        // The checksum does not cover a chunk's times, by which keyframes are found.
        if span_us != (self.start_us, self.end_us) {
            return Err(Damage("a chunk's times are not those of its messages"));
        }
        Ok(Chunk { bytes, messages })
    }
}

/// Fewer than `most` bytes only at the file's end.
fn read_at(mut file: &File, offset: u64, most: u64) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(most.min(1 << 20) as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What is left of a record.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, len: u64) -> Result<&'a [u8], Damage> {
        let taken = usize::try_from(len).ok().and_then(|len| self.0.split_off(..len));
        taken.ok_or(Damage("a record ends early"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Damage> {
        Ok(self.take(N as u64)?.try_into().expect("that many were taken"))
    }

    fn u64(&mut self) -> Result<u64, Damage> {
        self.array().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Result<&'a [u8], Damage> {
        let len = u32::from_le_bytes(self.array()?);
        self.take(len.into())
    }

    fn prefix(&mut self) -> Result<(u8, u64), Damage> {
        Ok((self.array::<1>()?[0], self.u64()?))
    }

    fn place(&mut self, offset: u64, record_size: u64) -> Result<Place, Damage> {
        let (start_us, end_us, size) = (self.u64()? / 1000, self.u64()? / 1000, self.u64()?);
        let crc = u32::from_le_bytes(self.array()?);
        if self.text()? != ZSTD.as_bytes() {
            return Err(Damage("a chunk is not compressed with zstd"));
        }
        let packed_size = self.u64()?;
        if packed_size.checked_add(CHUNK_HEAD_BYTES) != Some(record_size) {
            return Err(Damage("a chunk claims a size that is not its record's"));
        }
        Ok(Place { offset, start_us, end_us, size, crc, packed_size })
    }
}
