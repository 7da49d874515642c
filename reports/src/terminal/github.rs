//! What GitHub Actions shows beside a job's log: annotations and the step's summary.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use botnight_events::Verdict;

/// GitHub drops a step's whole summary if it is over 1 MiB.
const SUMMARY_BYTES: usize = 500_000;
/// How many errors GitHub shows for a step, and how many warnings. It drops the rest unsaid.
const ANNOTATIONS_SHOWN: usize = 10;

/// A job that botnight is running in.
#[derive(Debug)]
pub(super) struct Job {
    pub step_summary: Option<PathBuf>,
    /// How many annotations of each level one ending may have.
    pub room: usize,
}

/// One thing that went wrong. Its text is free of control characters, other than line breaks.
#[derive(Debug)]
pub(crate) struct Annotation {
    pub verdict: Verdict,
    pub title: String,
    pub message: String,
    /// The scenario's file and line, where they are known.
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Job {
    pub(super) fn detect() -> Option<Self> {
        let step_summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty());
        let job = Self { step_summary: step_summary.map(PathBuf::from), room: ANNOTATIONS_SHOWN };
        std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true").then_some(job)
    }

    /// The workflow commands. Where a level has too many, its last one lists the rest.
    pub(super) fn commands(&self, annotations: &[Annotation]) -> String {
        let (errors, warnings) = annotations.iter().partition(|it| it.verdict == Verdict::Fail);
        let level = |mut shown: Vec<&Annotation>| {
            let rest = (shown.len() > self.room).then(|| shown.split_off(self.room - 1));
            let rest = rest.as_deref().map(Annotation::listing);
            String::from_iter(shown.into_iter().chain(&rest).map(Annotation::command))
        };
        level(errors) + &level(warnings)
    }
}

pub(super) fn summarise(to: &Path, markdown: &str) -> io::Result<()> {
    let shown = &markdown[..markdown.floor_char_boundary(SUMMARY_BYTES)];
    let rest =
        if shown.len() < markdown.len() { "\n\n… the rest is in the out folder." } else { "" };
    writeln!(File::options().append(true).create(true).open(to)?, "{shown}{rest}")
}

impl Annotation {
    fn listing(rest: &[&Self]) -> Self {
        let titles = Vec::from_iter(rest.iter().map(|it| it.title.as_str()));
        let title = format!("botnight: {} more, in the step's summary", rest.len());
        Self { verdict: rest[0].verdict, title, message: titles.join("\n"), file: None, line: None }
    }

    /// The workflow command, with its line break.
    fn command(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let level = if self.verdict == Verdict::Fail { "error" } else { "warning" };
        let mut place = String::new();
        if let Some(file) = &self.file {
            place = format!("file={},", property(file.trim_start_matches("./")));
            place.extend(self.line.map(|line| format!("line={line},")));
        }
        format!("::{level} {place}title={}::{}\n", property(&self.title), data(&self.message))
    }
}

/// `text` without anything that the runner would obey as a command.
pub(super) fn defused(text: &str) -> String {
    let line = |line: &str| {
        let is_command = line.trim_start().starts_with("::");
        if is_command { line.replacen("::", ": :", 1) } else { line.into() }
    };
    text.split_inclusive('\n').map(line).collect::<String>().replace("##[", "## [")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_github_would_drop_is_listed_in_the_last_annotation_of_its_level() {
        let annotation = |n| {
            let verdict = if n < 12 { Verdict::Fail } else { Verdict::Unknown };
            let (title, message) = (format!("cause {n}"), String::new());
            Annotation { verdict, title, message, file: None, line: None }
        };
        let job = Job { step_summary: None, room: ANNOTATIONS_SHOWN };
        let commands = job.commands(&Vec::from_iter((0..22).map(annotation)));
        assert_eq!(["::error", "::warning"].map(|it| commands.matches(it).count()), [10, 10]);
        assert!(commands.contains("summary::cause 9%0Acause 10%0Acause 11\n"), "{commands}");
        assert!(commands.ends_with("::warning title=cause 21::\n"), "{commands}");
    }

    #[test]
    fn names_stay_text() {
        let text = "a,b::100%\n::stop";
        let (title, message, file) = (text.into(), text.into(), Some("./a,b.toml".into()));
        let annotation = Annotation { verdict: Verdict::Fail, title, message, file, line: Some(3) };
        assert_eq!(
            annotation.command(),
            "::error file=a%2Cb.toml,line=3,title=a%2Cb%3A%3A100%25%0A%3A%3Astop::a,b::100%25%0A::stop\n"
        );
        assert_eq!(defused("a::b\n  ::error::x ##[y]\n"), "a::b\n  : :error::x ## [y]\n");
    }
}
