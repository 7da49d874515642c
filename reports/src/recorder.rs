//! A run's `session.mcap`, written as its events come.

use std::fs::File;
use std::io::{self, Seek, Write};

use botnight_events::{Event, RunInfo, What};
use botnight_recording::{Header, Writer};
use tempfile::SpooledTempFile;

use crate::Error;
use crate::out::names::RECORDING;
use crate::reporter::Folder;

/// How much of a recording waits in memory while its run may still turn out not to be kept.
const HELD_BYTES: usize = 4 << 20;

pub(crate) struct Recorder {
    pub(crate) header: Header,
    is_surely_kept: bool,
    /// None until something happens, as a run that is skipped leaves no recording.
    writer: Option<Result<Writer<Destination>, Error>>,
}

enum Destination {
    /// The run's folder, where what has been written survives a kill.
    Kept(File),
    /// Aside, until the run is known to need it.
    Held(SpooledTempFile),
}

impl Recorder {
    pub(crate) fn new(is_surely_kept: bool) -> Self {
        Self { header: Header::new(RunInfo::default()), is_surely_kept, writer: None }
    }

    /// A failure is kept for [`finish`](Self::finish), and leaves the recording cut.
    pub(crate) fn add(&mut self, event: &Event, folder: &mut Folder) {
        match (&self.writer, &event.what) {
            (None, What::RunStarted(info)) => return self.header.run.clone_from(info),
            (None, What::RunEnded { .. }) => return,
            (None, _) => self.writer = Some(self.begin(folder)),
            (Some(_), _) => {}
        }
        if let Some(Ok(writer)) = &mut self.writer
            && let Err(cause) = writer.add(event)
        {
            self.writer = Some(Err(folder.error(RECORDING, cause)));
        }
    }

    /// Completes the file in the folder of a run that is kept.
    pub(crate) fn finish(self, folder: &mut Folder) -> Result<(), Error> {
        let Some(writer) = self.writer.transpose()? else { return Ok(()) };
        match writer.finish().map_err(|cause| folder.error(RECORDING, cause))? {
            Destination::Kept(_) => Ok(()),
            Destination::Held(mut held) => folder.write(RECORDING.into(), |to| {
                held.rewind().and_then(|()| io::copy(&mut held, to)).map(drop)
            }),
        }
    }

    fn begin(&self, folder: &mut Folder) -> Result<Writer<Destination>, Error> {
        let destination = match self.is_surely_kept {
            true => Destination::Kept(folder.create(RECORDING)?),
            false => Destination::Held(SpooledTempFile::new(HELD_BYTES)),
        };
        let started = Event { at_us: 0, what: What::RunStarted(self.header.run.clone()) };
        let writer = Writer::new(destination, &self.header);
        let writer = writer.and_then(|mut writer| writer.add(&started).map(|()| writer));
        writer.map_err(|cause| folder.error(RECORDING, cause))
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Kept(file) => file.write(bytes),
            Self::Held(held) => held.write(bytes),
        }
    }

    /// Neither has a buffer.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
