//! Laying a file out again as botnight writes it, after an MCAP tool has rewritten it.
//!
//! A tool may cut other chunks or none, compress otherwise, number the channels afresh and sort by
//! time. All that it must keep is the order of each topic's messages.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;

use mcap::McapError;
use mcap::records::Record;

use super::records::{Records, problem};
use super::{CHUNK_BYTES, Message, write};
use crate::bulk::column;
use crate::error::Damage;
use crate::{Problem, channel};

const FOREIGN: Problem = Problem::Foreign("it is an MCAP file that another program wrote");
/// How much may wait in memory for the other messages of its chunk.
const WAITING_BYTES: u64 = 8 * CHUNK_BYTES;

/// A temporary copy. It is cut unless it has the whole of a run.
pub(super) fn repack(file: &File, is_cut: bool) -> Result<File, Problem> {
    let copy = tempfile::tempfile()?;
    let mut packer = Packer::new(write::File::new(copy.try_clone()?)?);
    let (mut ids, mut count) = (BTreeMap::new(), 0);
    for record in Records::new(file, 0..u64::MAX)? {
        match record {
            Ok(Record::Channel(it)) => ids.extend(channel::named(&it.topic).map(|id| (it.id, id))),
            Ok(Record::Message { header, data }) => {
                count += 1;
                match ids.get(&header.channel_id) {
                    Some(&channel) => {
                        packer.add(Message { channel, ..Message::new(header, data.into()) })?;
                    }
                    None if header.log_time > 0 && !packer.has_header => return Err(FOREIGN),
                    None => {}
                }
            }
            Ok(Record::Statistics(it)) if it.message_count != count => {
                return Err(Damage("its summary counts other messages than it has").at(0));
            }
            Ok(_) => {}
            Err(McapError::UnexpectedEof) if is_cut => break,
            Err(error) => return Err(problem(error, 0)),
        }
    }
    packer.finish(is_cut).map(|()| copy)
}

struct Packer {
    out: write::File<File>,
    has_header: bool,
    has_ending: bool,
    /// By channel.
    waiting: BTreeMap<u16, VecDeque<Message>>,
    waiting_bytes: u64,
    /// How many messages of each channel the next chunk takes, once its order has come.
    next: Option<BTreeMap<u16, usize>>,
}

impl Packer {
    fn new(out: write::File<File>) -> Self {
        let waiting = channel::ALL.map(|(id, ..)| (id, VecDeque::new())).into();
        Self { out, has_header: false, has_ending: false, waiting, waiting_bytes: 0, next: None }
    }

    fn add(&mut self, message: Message) -> Result<(), Problem> {
        if message.channel == channel::HEADER {
            if std::mem::replace(&mut self.has_header, true) {
                return Err(Problem::Foreign("it holds several recordings together"));
            }
            self.out.add(&[message])?;
        } else {
            self.has_ending |= channel::is_ending(&message);
            self.waiting_bytes += weight(&message);
            self.waiting.entry(message.channel).or_default().push_back(message);
        }
        while self.has_header && self.pack_chunk()? {}
        match self.waiting_bytes {
            ..=WAITING_BYTES => Ok(()),
            _ => Err(Damage("its messages are too far out of order").at(0)),
        }
    }

    /// Writes the next chunk if all of it has come, and says whether it had.
    fn pack_chunk(&mut self) -> Result<bool, Problem> {
        if let (None, Some(order)) = (&self.next, self.waiting[&channel::ORDER].front()) {
            self.next = Some(counts(order).map_err(|damage| damage.at(0))?);
        }
        let has_come = |(id, count): (&u16, &usize)| self.waiting[id].len() >= *count;
        let Some(counts) = self.next.take_if(|it| it.iter().all(has_come)) else {
            return Ok(false);
        };
        let mut chunk = Vec::new();
        for (id, count) in counts {
            chunk.extend(self.waiting.entry(id).or_default().drain(..count));
        }
        chunk.sort_by_key(|message| message.channel == channel::ORDER);
        self.waiting_bytes -= chunk.iter().map(weight).sum::<u64>();
        self.out.add(&chunk)?;
        Ok(true)
    }

    fn finish(self, is_cut: bool) -> Result<(), Problem> {
        if !self.has_header {
            return Err(if is_cut { Problem::CutInHeader } else { FOREIGN });
        }
        if is_cut || !self.has_ending {
            return Ok(());
        }
        if self.waiting_bytes > 0 {
            return Err(Problem::Foreign("a tool has left some of its messages out"));
        }
        Ok(self.out.finish().map(drop)?)
    }
}

fn weight(message: &Message) -> u64 {
    (size_of::<Message>() + message.data.len()) as u64
}

/// How many messages of each channel belong with an order.
fn counts(order: &Message) -> Result<BTreeMap<u16, usize>, Damage> {
    let [mut entries] = column::split(&order.data)?;
    let mut counts = BTreeMap::new();
    while !entries.is_empty() {
        let (id, _is_keyframe) = channel::of_entry(entries.uint()?);
        if channel::ALL.iter().any(|(known, ..)| *known == id) {
            *counts.entry(id).or_default() += 1;
        }
    }
    counts.extend(channel::columns().map(|id| (id, 1)));
    Ok(counts)
}
