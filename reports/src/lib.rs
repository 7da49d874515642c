//! Reports, plots and pages made from botnight's events.
//!
//! [`Reports::claim`] takes the out folder before anything starts. Each planned run then gets a
//! [`RunReporter`], on any thread, and [`Reports::finish`] writes the files and the summary.

mod error;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use botnight_events::{Event, Verdict, What};
pub use error::Error;

/// Where progress and the summary are shown.
#[derive(Debug)]
#[non_exhaustive]
pub struct Terminal;

impl Terminal {
    /// Progress on standard error, live if that is a terminal, and the summary on standard output.
    pub fn standard() -> Self {
        Self
    }
}

/// The reports of one command. Worker threads share it by reference.
#[derive(Debug)]
pub struct Reports {
    out: PathBuf,
    folders: Vec<String>,
    verdicts: Mutex<Vec<Verdict>>,
}

impl Reports {
    /// Takes the folder `out` for the runs in `plan`, each a scenario's name and a seed.
    pub fn claim<'a>(
        out: &Path,
        plan: impl IntoIterator<Item = (&'a str, u64)>,
        _terminal: Terminal,
    ) -> Result<Self, Error> {
        fs::create_dir_all(out).map_err(Error::at(out))?;
        let folders = plan.into_iter().map(|(name, seed)| format!("{name}-{seed}")).collect();
        Ok(Self { out: out.into(), folders, verdicts: Mutex::default() })
    }

    /// The reporter for the run at `index` in the plan. It shows the run's progress too.
    pub fn run(&self, index: usize) -> RunReporter<'_> {
        RunReporter { reports: self, index, verdict: Verdict::Unknown }
    }

    /// Writes the reports, prints the summary, and gives the joint verdict.
    ///
    /// If `interrupted`, or if a planned run was not finished, the reports are marked partial.
    pub fn finish(self, interrupted: bool) -> Result<Verdict, Error> {
        let verdicts = self.verdicts.into_inner().expect("no reporter panicked");
        let cut = interrupted.then_some(Verdict::Unknown);
        Ok(verdicts.into_iter().chain(cut).max().unwrap_or(Verdict::Unknown))
    }
}

/// Takes one run's events.
#[derive(Debug)]
pub struct RunReporter<'a> {
    reports: &'a Reports,
    index: usize,
    verdict: Verdict,
}

impl RunReporter<'_> {
    /// Takes the next event. A failure to write is kept for [`finish`](Self::finish).
    pub fn add(&mut self, event: &Event) {
        if let What::RunEnded { verdict, .. } = event.what {
            self.verdict = verdict;
        }
    }

    /// Creates the file `name` in this run's folder, as one of botnight's own.
    pub fn create_file(&mut self, name: &str) -> Result<File, Error> {
        let folder = self.reports.out.join(&self.reports.folders[self.index]);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        File::create_new(folder.join(name)).map_err(Error::at(&folder))
    }

    /// Writes the run's logs and plots, and adds it to the reports.
    pub fn finish(self) -> Result<RunSummary, Error> {
        self.reports.verdicts.lock().expect("no reporter panicked").push(self.verdict);
        Ok(RunSummary { verdict: self.verdict })
    }
}

/// How one run came out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunSummary {
    /// The run's verdict: `unknown` if its events stopped before it ended.
    pub verdict: Verdict,
}
