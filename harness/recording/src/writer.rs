//! Writing a recording as its events come.

use std::io::{self, Write};

use botnight_events::{Event, What};
use botnight_probe::View;

use crate::bulk::column::{self, Column};
use crate::bulk::{MOST_ITEMS, inputs, samples, tables};
use crate::channel::{self, Bulk, CHUNK_US};
use crate::container::Message;
use crate::container::write::File;
use crate::{FORMAT, Header, Moment};

/// A chunk ends early once it holds this much.
const FULL_BYTES: usize = 4 << 20;

/// Writes one recording. It holds one chunk, and the tables as they are now.
///
/// One that is dropped unfinished leaves a cut recording.
pub struct Writer<W: Write> {
    file: File<W>,
    /// The JSON messages of the chunk that is being filled, and their size.
    chunk: Vec<Message>,
    json_bytes: usize,
    /// When the last chunk began, which is still being filled if `order` holds anything.
    start_us: Option<u64>,
    /// The latest time of any event.
    end_us: u64,
    /// The time of the last entry in `order`.
    last_us: u64,
    order: [Column; 2],
    encoders: Encoders,
    moment: Moment,
}

#[derive(Default)]
struct Encoders {
    inputs: inputs::Encoder,
    truth: tables::Encoder,
    views: tables::Encoder,
    samples: samples::Encoder,
}

impl<W: Write> Writer<W> {
    /// Writes the header. `out` needs no buffer.
    pub fn new(out: W, header: &Header) -> io::Result<Self> {
        let mut file = File::new(out)?;
        let data = serde_json::to_vec(&Header { format: FORMAT, ..header.clone() })?;
        file.add(&[Message { channel: channel::HEADER, at_us: 0, data }])?;
        Ok(Self {
            file,
            chunk: Vec::new(),
            json_bytes: 0,
            start_us: None,
            end_us: 0,
            last_us: 0,
            order: Default::default(),
            encoders: Encoders::default(),
            moment: Moment::default(),
        })
    }

    /// Takes the next event. After an error the recording is cut, and the writer must be dropped.
    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        let now_us = self.end_us.max(event.at_us);
        if now_us / CHUNK_US != self.end_us / CHUNK_US || self.len() > FULL_BYTES {
            self.end_chunk()?;
        }
        self.end_us = now_us;
        if self.order[0].0.is_empty() {
            self.begin_chunk()?;
        }
        let channel = match &event.what {
            What::Inputs { peer, given_us, inputs } => {
                self.encoders.inputs.add(peer, *given_us, inputs);
                Bulk::Inputs as u16
            }
            What::Truth { peer, view } => self.encoders.table(Bulk::Truth, peer, view)?,
            What::View { peer, view } => self.encoders.table(Bulk::Views, peer, view)?,
            What::Samples { peer, metric, samples } if samples.len() <= MOST_ITEMS => {
                self.encoders.samples.add(event.at_us, peer, *metric, samples);
                Bulk::Samples as u16
            }
            other => {
                let (channel, data) = (channel::for_json(other), serde_json::to_vec(event)?);
                self.json_bytes += data.len();
                self.chunk.push(Message { channel, at_us: now_us, data });
                channel
            }
        };
        self.moment.add(event);
        self.note(channel, false, event.at_us);
        Ok(())
    }

    /// Writes what is left and the summary, and gives `out` back.
    pub fn finish(mut self) -> io::Result<W> {
        self.end_chunk()?;
        self.file.finish()
    }

    fn note(&mut self, channel: u16, is_keyframe: bool, at_us: u64) {
        let [channels, times] = &mut self.order;
        channels.uint(u64::from(channel) << 1 | u64::from(is_keyframe));
        times.delta(&mut self.last_us, at_us);
    }

    fn len(&mut self) -> usize {
        let columns = self.encoders.columns().into_iter().flat_map(|(_, columns)| columns);
        self.json_bytes + columns.map(|column| column.0.len()).sum::<usize>()
    }

    fn begin_chunk(&mut self) -> io::Result<()> {
        self.last_us = 0;
        if !channel::has_keyframe(self.end_us, self.start_us.replace(self.end_us)) {
            return Ok(());
        }
        self.encoders = Encoders::default();
        let moment = std::mem::take(&mut self.moment);
        for (bulk, tables) in [(Bulk::Truth, &moment.truth), (Bulk::Views, &moment.views)] {
            for (peer, table) in tables {
                let channel = self.encoders.table(bulk, peer, &table.to_view())?;
                self.note(channel, true, self.end_us);
            }
        }
        self.moment = moment;
        Ok(())
    }

    fn end_chunk(&mut self) -> io::Result<()> {
        let Some(start_us) = self.start_us.filter(|_| !self.order[0].0.is_empty()) else {
            return Ok(());
        };
        // Between them, these give the chunk its first and last time.
        let bulk = self.encoders.columns().map(|(bulk, columns)| (bulk as u16, start_us, columns));
        let order = (channel::ORDER, self.end_us, &mut self.order[..]);
        for (channel, at_us, columns) in bulk.into_iter().chain([order]) {
            let lengths = column::lengths(columns);
            let parts = [&lengths].into_iter().chain(&*columns).map(|column| &column.0[..]);
            self.chunk.push(Message { channel, at_us, data: Vec::from_iter(parts).concat() });
            columns.iter_mut().for_each(|column| column.0.clear());
        }
        self.json_bytes = 0;
        self.file.add(&std::mem::take(&mut self.chunk))
    }
}

impl Encoders {
    /// Adds a truth or a view, and gives its channel.
    fn table(&mut self, bulk: Bulk, peer: &str, view: &View) -> io::Result<u16> {
        if view.changes.len().max(view.gone.len()) > MOST_ITEMS {
            return Err(io::Error::other(format!("{peer}'s world is too large to record")));
        }
        match bulk {
            Bulk::Truth => self.truth.add(peer, view, None),
            _ => self.views.add(peer, view, Some(&self.truth.sources)),
        }
        Ok(bulk as u16)
    }

    fn columns(&mut self) -> [(Bulk, &mut [Column]); 4] {
        [
            (Bulk::Inputs, &mut self.inputs.columns),
            (Bulk::Truth, &mut self.truth.columns),
            (Bulk::Views, &mut self.views.columns),
            (Bulk::Samples, &mut self.samples.columns),
        ]
    }
}
