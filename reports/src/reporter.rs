//! One run's reporter: it takes the events, and fills the run's folder.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use botnight_events::{Event, Verdict};
use botnight_recording::Recording;

use crate::collector::Collector;
use crate::coverage::Surveyor;
use crate::logs::Logs;
use crate::out::{Out, names};
use crate::plot::{Plot, Traces};
use crate::results::Detailed;
use crate::terminal::RunProgress;
use crate::{Error, Film, Reports, lock};

/// Takes one run's events.
#[derive(Debug)]
pub struct RunReporter<'a> {
    reports: &'a Reports,
    index: usize,
    collector: Collector,
    traces: Traces,
    surveyor: Surveyor,
    logs: Logs,
    folder: Folder<'a>,
    progress: RunProgress<'a>,
}

/// How one run came out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunSummary {
    /// The run's verdict. It is never `pass` if the events stopped before the run ended.
    pub verdict: Verdict,
}

impl<'a> RunReporter<'a> {
    pub(crate) fn new(reports: &'a Reports, index: usize) -> Self {
        let planned = &reports.plan[index];
        Self {
            reports,
            index,
            collector: Collector::new(&planned.scenario, planned.seed),
            traces: Traces::default(),
            surveyor: Surveyor::default(),
            logs: Logs::new(planned.surely_kept),
            folder: Folder { out: &reports.out, name: &planned.folder, files: Vec::new() },
            progress: reports.progress.of_run(index),
        }
    }

    /// Takes the next event. A failure to write is kept for [`finish`](Self::finish).
    pub fn add(&mut self, event: &Event) {
        self.collector.add(event);
        self.traces.add(event);
        self.surveyor.add(event);
        self.logs.add(event, &mut self.folder);
        self.progress.add(event);
    }

    /// Whether the run's folder is kept even if the run passes.
    pub fn is_surely_kept(&self) -> bool {
        self.reports.plan[self.index].surely_kept
    }

    /// Creates the file `name` in this run's folder, as one of botnight's own.
    ///
    /// It must be complete before [`finish`](Self::finish), and goes if the run's logs do.
    /// `session.mcap` becomes the run's `recording`.
    pub fn create_file(&mut self, name: &str) -> Result<File, Error> {
        self.folder.create(name)
    }

    /// Writes the run's logs and plots, and adds it to the reports, which it does even on an error.
    pub fn finish(self) -> Result<RunSummary, Error> {
        let results = &self.reports.results;
        self.store().inspect_err(|_| lock(results).lacks_files = true)
    }

    fn store(self) -> Result<RunSummary, Error> {
        let Self { reports, index, collector, traces, surveyor, logs, mut folder, progress } = self;
        lock(&reports.results).coverage.merge(surveyor.coverage);
        let (mut run, tally) = collector.finish();
        let summary = RunSummary { verdict: run.verdict };
        let kept = lock(&reports.results).admit(index, &run, reports.plan[index].surely_kept);
        progress.finish(&run, kept);
        if !kept {
            let stored = lock(&reports.results).store_brief(index, run);
            stored.map_err(Error::at(reports.out.root()))?;
            return reports.out.discard(folder.name.as_ref()).map(|()| summary);
        }
        let plots = traces.plot(&run, &tally);
        let written = logs.finish(&mut folder).and_then(|()| folder.add_plots(&plots));
        let written = written.and_then(|()| folder.add_view(run.verdict));
        let sealed = reports.out.seal(folder.name.as_ref());
        folder.list_in(&mut run.detail);
        lock(&reports.results).store_detailed(index, Detailed { run, plots });
        written.and(sealed).map(|()| summary)
    }
}

/// A run's folder, which comes to exist with its first file.
#[derive(Debug)]
pub(crate) struct Folder<'a> {
    out: &'a Out,
    name: &'a str,
    files: Vec<String>,
}

impl Folder<'_> {
    pub(crate) fn create(&mut self, name: &str) -> Result<File, Error> {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(self.error(name, io::ErrorKind::InvalidFilename.into()));
        }
        let file = self.out.create(&Path::new(self.name).join(name))?;
        self.files.push(name.into());
        Ok(file)
    }

    pub(crate) fn error(&self, name: &str, cause: io::Error) -> Error {
        Error::at(&self.out.root().join(self.name).join(name))(cause)
    }

    fn add_plots(&mut self, plots: &[Plot]) -> Result<(), Error> {
        for plot in plots {
            self.write(format!("{}.svg", plot.name), |to| to.write_all(plot.svg().as_bytes()))?;
            self.write(format!("{}.png", plot.name), |to| plot.png(to))?;
        }
        Ok(())
    }

    /// A recording that cannot be read gets no page. Its writer reports why.
    fn add_view(&mut self, verdict: Verdict) -> Result<(), Error> {
        let path = self.out.root().join(self.name).join(names::RECORDING);
        let film = || Film::of(&Recording::open(&path).ok()?).ok();
        let Some(film) = (verdict == Verdict::Fail).then(film).flatten() else { return Ok(()) };
        self.write(names::VIEW.into(), |to| to.write_all(film.page().as_bytes()))
    }

    fn write(
        &mut self,
        name: String,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.out.write(&Path::new(self.name).join(&name), fill)?;
        self.files.push(name);
        Ok(())
    }

    fn list_in(mut self, detail: &mut crate::record::Detail) {
        self.files.sort();
        let path = |name: &String| format!("{}/{name}", self.name);
        detail.folder = (!self.files.is_empty()).then(|| self.name.into());
        detail.recording = self.files.iter().find(|name| *name == names::RECORDING).map(path);
        detail.files = self.files.iter().map(path).collect();
    }
}
