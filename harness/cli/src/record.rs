//! Playing a run into its report.

use std::sync::atomic::AtomicBool;

use botnight_reports::RunReporter;
use botnight_runner::Run;

use crate::exit::Failure;
use crate::link_flag::LinkFlag;

/// Plays `run`, whose `--link` was `link`.
pub(crate) fn play(
    run: &Run,
    link: Option<&LinkFlag>,
    interrupt: &AtomicBool,
    mut reporter: RunReporter,
) -> Result<(), Failure> {
    let mut header = run.header();
    if let Some(link) = link {
        (header.link, header.link_traces) = (Some(link.typed.clone()), link.traces.clone());
    }
    reporter.set_header(header);
    run.play(interrupt, &mut |event| reporter.add(event));
    Ok(reporter.finish().map(drop)?)
}
