//! The reports, through their public API, from events to files.

#[cfg(unix)]
mod chromium;
mod comparing;
mod coverage;
mod evidence;
mod files;
mod many_runs;
mod out_folder;
mod outing;
mod plots;
mod story;
mod summaries;
mod viewer;

use std::fs;
use std::path::{Path, PathBuf};

use botnight_events::{Event, Verdict, What};
use botnight_reports::{Error, Reports, Terminal};
use tempfile::TempDir;

/// An out folder, beside files that stand in for the terminal.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn reporting(runs: &[Vec<Event>]) -> Self {
        let desk = Self::new();
        desk.report(runs).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn claim(&self, runs: &[Vec<Event>]) -> Result<Reports, Error> {
        let plan = runs.iter().map(|events| match &events[0].what {
            What::RunStarted(info) => (info.scenario.as_str(), info.seed),
            other => panic!("a run begins with {other:?}"),
        });
        let [progress, summary] =
            ["progress", "summary"].map(|name| fs::File::create(self.path(name)).unwrap());
        Reports::claim(&self.path("out"), plan, Terminal::plain(progress, summary))
    }

    fn report(&self, runs: &[Vec<Event>]) -> Result<Verdict, Error> {
        let reports = self.claim(runs)?;
        runs.iter().enumerate().for_each(|(index, events)| play(&reports, index, events));
        reports.finish(false)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn summary(&self) -> String {
        self.read("summary").replace(&format!("{}/", self.0.path().display()), "")
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("out/report.json")).unwrap()
    }

    /// What is in a folder, in order.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn play(reports: &Reports, index: usize, events: &[Event]) {
    let mut run = reports.run(index);
    events.iter().for_each(|event| run.add(event));
    run.finish().unwrap();
}

/// The text of each element called `tag`. The file must be well-formed.
fn texts(xml: &Path, tag: &str) -> Vec<String> {
    let xml = fs::read_to_string(xml).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
    nodes.map(|node| node.text().unwrap_or_default().trim().into()).collect()
}
