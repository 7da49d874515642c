//! Playing a run into its report and its `session.mcap`.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::atomic::AtomicBool;

use botnight_events::{Event, RunInfo, Verdict, What};
use botnight_recording::{Header, Writer};
use botnight_reports::RunReporter;
use botnight_runner::Run;
use tempfile::SpooledTempFile;

use crate::exit::Failure;
use crate::link_flag::LinkFlag;

const FILE: &str = "session.mcap";
/// How much of a recording waits in memory while its run may still turn out not to be kept.
const HELD_BYTES: usize = 4 << 20;

/// Plays `run`, whose `--link` was `link`, and finishes its report, even if its recording fails.
pub(crate) fn play(
    run: &Run,
    link: Option<&LinkFlag>,
    interrupt: &AtomicBool,
    mut reporter: RunReporter,
) -> Result<(), Failure> {
    let mut recorder = Recorder { run, link, info: None, writer: None };
    let mut recorded = Ok(());
    let verdict = run.play(interrupt, &mut |event| {
        reporter.add(event);
        if recorded.is_ok() {
            recorded = recorder.add(event, &mut reporter);
        }
    });
    let recorded = recorded.and_then(|()| recorder.finish(verdict, &mut reporter));
    if recorded.is_err() {
        reporter.note_lost_file();
    }
    reporter.finish()?;
    recorded.map_err(|error| {
        let name = &run.scenario.name;
        Failure::unable(format!("cannot write the {FILE} of {name}, seed {}: {error}", run.seed))
    })
}

struct Recorder<'a> {
    run: &'a Run<'a>,
    link: Option<&'a LinkFlag>,
    /// Kept until something happens, as a run that is skipped leaves no recording.
    info: Option<RunInfo>,
    writer: Option<Writer<Destination>>,
}

enum Destination {
    /// The run's folder, where what has been written survives a kill.
    Kept(File),
    /// Aside, until the run is known to need it.
    Held(SpooledTempFile),
}

impl Recorder<'_> {
    fn add(&mut self, event: &Event, reporter: &mut RunReporter) -> io::Result<()> {
        match (&mut self.writer, &event.what) {
            (Some(writer), _) => return writer.add(event),
            (None, What::RunStarted(info)) => self.info = Some(info.clone()),
            (None, What::RunEnded { .. }) => {}
            (None, _) => self.begin(reporter)?.add(event)?,
        }
        Ok(())
    }

    fn begin(&mut self, reporter: &mut RunReporter) -> io::Result<&mut Writer<Destination>> {
        let mut header = Header::new(self.info.take().unwrap_or_default());
        header.scenario = Some(self.run.scenario.without_passwords(self.run.game));
        header.game = self.run.scenario.game.as_ref().map(|it| it.file.to_string_lossy().into());
        header.traces.clone_from(&self.run.scenario.traces);
        if let Some(link) = self.link {
            (header.link, header.link_traces) = (Some(link.typed.clone()), link.traces.clone());
        }
        let destination = match reporter.is_surely_kept() {
            true => Destination::Kept(reporter.create_file(FILE).map_err(io::Error::other)?),
            false => Destination::Held(SpooledTempFile::new(HELD_BYTES)),
        };
        let writer = self.writer.insert(Writer::new(destination, &header)?);
        writer.add(&Event { at_us: 0, what: What::RunStarted(header.run) })?;
        Ok(writer)
    }

    fn finish(self, verdict: Verdict, reporter: &mut RunReporter) -> io::Result<()> {
        let destination = self.writer.map(Writer::finish).transpose()?;
        if let Some(Destination::Held(mut held)) = destination.filter(|_| verdict > Verdict::Pass) {
            held.rewind()?;
            io::copy(&mut held, &mut reporter.create_file(FILE).map_err(io::Error::other)?)?;
        }
        Ok(())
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
