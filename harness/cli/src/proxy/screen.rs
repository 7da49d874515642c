//! Where the proxy's counters go: a table that redraws on a terminal, else a line now and then.
//!
//! A closed pipe is no reason to stop relaying, so failures to write are ignored.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use botnight_proxy::Status;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::counters::{self, Counters};

const REDRAW: Duration = Duration::from_millis(250);
const PLAIN_LINE: Duration = Duration::from_secs(5);

pub(super) struct Screen {
    live: ProgressBar,
    began: Instant,
    shown: Instant,
    last_line: String,
}

impl Screen {
    pub(super) fn new(heading: &str) -> Self {
        _ = writeln!(io::stdout(), "{heading}");
        let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
        let live = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout());
        let (began, last_line) = (Instant::now(), counters::line(&Status::default()));
        Self { live: live.with_style(style), began, shown: began, last_line }
    }

    /// Shows the counters, if it is time to.
    pub(super) fn update(&mut self, counters: &Counters, status: impl FnOnce() -> Status) {
        let plain = self.live.is_hidden();
        if self.shown.elapsed() < if plain { PLAIN_LINE } else { REDRAW } {
            return;
        }
        self.shown = Instant::now();
        if !plain {
            return self.live.set_message(counters.table(&status()));
        }
        let line = counters::line(&status());
        if line != self.last_line {
            _ = writeln!(io::stdout(), "{}s: {line}", self.began.elapsed().as_secs());
            self.last_line = line;
        }
    }

    pub(super) fn warn(&self, problem: &str) {
        self.live.suspend(|| _ = writeln!(io::stderr(), "warning: {problem}"));
    }

    pub(super) fn finish(self, table: &str) {
        self.live.finish_and_clear();
        let seconds = self.began.elapsed().as_secs_f64();
        _ = writeln!(io::stdout(), "\nsummary after {seconds:.1} s\n{table}");
    }
}
