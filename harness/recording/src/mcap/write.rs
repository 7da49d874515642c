//! Writing MCAP from front to back, so that whatever has been written can be read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use zstd::Encoder;
use zstd::zstd_safe::CCtx;

use super::*;
use crate::{FORMAT, channel};

/// A column this long is worth a zstd block, and so a Huffman table, of its own.
const OWN_BLOCK_BYTES: usize = 400;
/// The schema of every JSON channel.
const OBJECT: u16 = 1;

/// A file that is being written.
pub(crate) struct File<W> {
    out: W,
    written: u64,
    zstd: CCtx<'static>,
    chunk_indexes: Vec<u8>,
    chunks: u32,
    messages: BTreeMap<u16, u64>,
    end_us: u64,
}

/// The messages of a chunk that is being filled.
#[derive(Default)]
pub(crate) struct Chunk {
    records: Vec<u8>,
    /// Where in `records` the kind of data changes.
    breaks: Vec<usize>,
    channels: Vec<u16>,
    span_us: Option<(u64, u64)>,
}

/// The fields of one record.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Chunk {
    /// Adds a message made of `parts`, each of which is data of one kind.
    pub(crate) fn add(&mut self, channel: u16, at_us: u64, parts: &[&[u8]]) {
        let head = Fields::default().u16(channel).u32(0).time(at_us).time(at_us).0;
        let len = head.len() + parts.iter().map(|part| part.len()).sum::<usize>();
        self.records.push(MESSAGE);
        self.records.extend((len as u64).to_le_bytes());
        self.records.extend(head);
        for part in parts {
            let start = self.records.len();
            self.records.extend_from_slice(part);
            if parts.len() > 1 && part.len() >= OWN_BLOCK_BYTES {
                self.breaks.extend([start, self.records.len()]);
            }
        }
        self.channels.push(channel);
        let (start_us, end_us) = self.span_us.unwrap_or((at_us, at_us));
        self.span_us = Some((start_us.min(at_us), end_us.max(at_us)));
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }
}

impl<W: Write> File<W> {
    pub(crate) fn new(out: W) -> io::Result<Self> {
        let mut file = Self {
            out,
            written: 0,
            zstd: CCtx::create(),
            chunk_indexes: Vec::new(),
            chunks: 0,
            messages: BTreeMap::new(),
            end_us: 0,
        };
        let header = Fields::default().text("").text(&format!("{LIBRARY}{FORMAT}")).record(HEADER);
        file.write(&[&MAGIC[..], &header, &declarations()].concat())?;
        Ok(file)
    }

    /// Writes a chunk, and hands it to the system.
    pub(crate) fn add(&mut self, chunk: &Chunk) -> io::Result<()> {
        let (size, (start_us, end_us)) = (chunk.len() as u64, chunk.span_us.unwrap_or_default());
        let packed = self.compress(chunk)?;
        if size.max(packed.len() as u64) > CHUNK_BYTES {
            return Err(io::Error::other("an event is too large to record"));
        }
        let span = || Fields::default().time(start_us).time(end_us);
        let head = span().u64(size).u32(crc32fast::hash(&chunk.records)).text(ZSTD);
        let record = head.u64(packed.len() as u64).raw(&packed).record(CHUNK);
        let place = span().u64(self.written).u64(record.len() as u64);
        let index = place.u32(0).u64(0).text(ZSTD).u64(packed.len() as u64).u64(size);
        self.chunk_indexes.extend(index.record(CHUNK_INDEX));
        chunk.channels.iter().for_each(|id| *self.messages.entry(*id).or_default() += 1);
        (self.chunks, self.end_us) = (self.chunks + 1, self.end_us.max(end_us));
        self.write(&record)
    }

    /// Writes the summary and the footer, without which a file counts as cut.
    pub(crate) fn finish(mut self) -> io::Result<W> {
        self.write(&Fields::default().u32(0).record(DATA_END))?;
        let footer = Fields::default().u64(self.written).u64(0).u32(0).record(FOOTER);
        let indexes = std::mem::take(&mut self.chunk_indexes);
        self.write(&[&declarations(), &self.statistics(), &indexes, &footer, &MAGIC[..]].concat())?;
        Ok(self.out)
    }

    fn compress(&mut self, chunk: &Chunk) -> io::Result<Vec<u8>> {
        let mut frame = Encoder::with_context(Vec::new(), &mut self.zstd);
        frame.set_pledged_src_size(Some(chunk.len() as u64))?;
        let mut from = 0;
        for &to in &chunk.breaks {
            frame.write_all(&chunk.records[from..to])?;
            frame.flush()?;
            from = to;
        }
        frame.write_all(&chunk.records[from..])?;
        frame.finish()
    }

    fn statistics(&self) -> Vec<u8> {
        let total = Fields::default().u64(self.messages.values().sum());
        let counts = total.u16(1).u32(channel::ALL.len() as u32).u32(0).u32(0).u32(self.chunks);
        let fields = counts.time(0).time(self.end_us).u32(self.messages.len() as u32 * 10);
        let add = |fields: Fields, (id, count): (&u16, &u64)| fields.u16(*id).u64(*count);
        self.messages.iter().fold(fields, add).record(STATISTICS)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        self.out.write_all(bytes)?;
        self.out.flush()
    }
}

/// The records of the schema and the channels.
fn declarations() -> Vec<u8> {
    let schema = Fields::default().u16(OBJECT).text("botnight.Object").text("jsonschema");
    let mut records = schema.text(r#"{"type":"object"}"#).record(SCHEMA);
    for (id, topic, encoding) in channel::ALL {
        let schema = if encoding == channel::JSON { OBJECT } else { 0 };
        let fields = Fields::default().u16(id).u16(schema).text(topic).text(encoding);
        records.extend(fields.u32(0).record(CHANNEL));
    }
    records
}

impl Fields {
    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn u16(self, value: u16) -> Self {
        self.raw(&value.to_le_bytes())
    }

    fn u32(self, value: u32) -> Self {
        self.raw(&value.to_le_bytes())
    }

    fn u64(self, value: u64) -> Self {
        self.raw(&value.to_le_bytes())
    }

    fn time(self, us: u64) -> Self {
        self.u64(us.saturating_mul(1000))
    }

    fn text(self, text: &str) -> Self {
        self.u32(text.len() as u32).raw(text.as_bytes())
    }

    fn record(self, opcode: u8) -> Vec<u8> {
        Self(vec![opcode]).u64(self.0.len() as u64).raw(&self.0).0
    }
}
