//! Reading a recording's events, one chunk in memory at a time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use botnight_events::{Event, What};

use crate::bulk::column::{self, Cursor};
use crate::bulk::{inputs, samples, tables};
use crate::channel::{self, Bulk};
use crate::container::Message;
use crate::container::chunks::is_one_stretch;
use crate::error::Damage;
use crate::{Error, Problem, Recording};

/// A recording's events. It ends after the first error.
pub struct Events<'a> {
    recording: &'a Recording,
    unread: Range<usize>,
    unwanted: Vec<Bulk>,
    /// Whether a keyframe's tables are given, as views that reset.
    with_keyframes: bool,
    /// Where the chunk in hand is.
    offset: u64,
    order: [Cursor; 2],
    at_us: u64,
    decoders: Decoders,
    /// Each JSON channel's unread messages.
    json: BTreeMap<u16, VecDeque<Vec<u8>>>,
    unknown: u64,
}

#[derive(Default)]
struct Decoders {
    inputs: inputs::Decoder,
    truth: tables::Decoder,
    views: tables::Decoder,
    samples: samples::Decoder,
}

impl<'a> Events<'a> {
    pub(crate) fn new(recording: &'a Recording, first_chunk: usize, with_keyframes: bool) -> Self {
        Self {
            recording,
            unread: first_chunk..recording.chunks.len(),
            unwanted: Vec::new(),
            with_keyframes,
            offset: 0,
            order: Default::default(),
            at_us: 0,
            decoders: Decoders::default(),
            json: BTreeMap::new(),
            unknown: 0,
        }
    }

    pub(crate) fn until_chunk(mut self, end: usize) -> Self {
        self.unread.end = end;
        self
    }

    /// Leaves these kinds out from here on, which saves decoding them.
    pub fn without(mut self, kinds: &[Bulk]) -> Self {
        self.unwanted.extend(kinds);
        self
    }

    /// How many events so far were passed over because this build does not know their kind.
    pub fn unknown(&self) -> u64 {
        self.unknown
    }

    fn wants(&self, bulk: Bulk) -> bool {
        !self.unwanted.contains(&bulk)
    }

    fn advance(&mut self) -> Result<Option<Event>, Problem> {
        loop {
            while !self.order[0].is_empty() {
                if let Some(event) = self.entry().map_err(|damage| damage.at(self.offset))? {
                    return Ok(Some(event));
                }
            }
            let Some(index) = self.unread.next() else { return Ok(None) };
            if self.recording.has_keyframe(index) {
                self.decoders = Decoders::default();
            }
            let place = self.recording.chunks[index];
            self.offset = place.offset;
            self.load(place.read(&self.recording.file)?).map_err(|it| it.at(place.offset))?;
        }
    }

    fn load(&mut self, chunk: Vec<Message>) -> Result<(), Damage> {
        if !is_one_stretch(&chunk) {
            return Err(Damage("a chunk does not hold one stretch of the run"));
        }
        self.json.clear();
        for Message { channel: id, data, .. } in chunk {
            match Bulk::on(id) {
                Some(Bulk::Inputs) => self.decoders.inputs.columns = column::split(&data)?,
                Some(Bulk::Truth) => self.decoders.truth.columns = column::split(&data)?,
                Some(Bulk::Views) => self.decoders.views.columns = column::split(&data)?,
                Some(Bulk::Samples) => self.decoders.samples.columns = column::split(&data)?,
                None if id == channel::ORDER => self.order = column::split(&data)?,
                None => self.json.entry(id).or_default().push_back(data),
            }
        }
        self.at_us = 0;
        Ok(())
    }

    /// Takes the next entry of the order, and gives its event unless that is to be passed over.
    fn entry(&mut self) -> Result<Option<Event>, Damage> {
        let (entry, at_us) = (self.order[0].uint()?, self.order[1].delta(&mut self.at_us)?);
        let (id, is_keyframe) = channel::of_entry(entry);
        let Some(bulk) = Bulk::on(id) else {
            let message = self.json.get_mut(&id).and_then(VecDeque::pop_front);
            let event = message.and_then(|data| serde_json::from_slice(&data).ok());
            self.unknown += u64::from(event.is_none());
            return Ok(event);
        };
        // Views are told against the truth, so they cannot be read without it.
        if !(self.wants(bulk) || bulk == Bulk::Truth && self.wants(Bulk::Views)) {
            return Ok(None);
        }
        let what = self.decoders.next(bulk, at_us)?;
        self.unknown += u64::from(what.is_none());
        let is_given = self.wants(bulk) && (self.with_keyframes || !is_keyframe);
        Ok(what.filter(|_| is_given).map(|what| Event { at_us, what }))
    }
}

impl Decoders {
    fn next(&mut self, bulk: Bulk, at_us: u64) -> Result<Option<What>, Damage> {
        Ok(Some(match bulk {
            Bulk::Inputs => self.inputs.next()?,
            Bulk::Truth => self.truth.next(None).map(|(peer, view)| What::Truth { peer, view })?,
            Bulk::Views => {
                let (peer, view) = self.views.next(Some(&self.truth.sources))?;
                What::View { peer, view }
            }
            Bulk::Samples => return self.samples.next(at_us),
        }))
    }
}

impl Iterator for Events<'_> {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.advance() {
            Ok(event) => event.map(Ok),
            Err(problem) => {
                (self.unread, self.order) = (0..0, Default::default());
                Some(Err(self.recording.error(problem)))
            }
        }
    }
}
