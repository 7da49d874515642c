//! `junit.xml`: a suite for each scenario, and a case for each run.

use std::io::{self, Write};
use std::time::Duration;

use botnight_events::Verdict;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::Planned;
use crate::results::{Outcome, Results};
use crate::view::{FindingView, Overview};
use crate::words;

pub(crate) fn junit(
    all: &Overview,
    results: &Results,
    plan: &[Planned],
    to: &mut dyn Write,
) -> io::Result<()> {
    let mut suites = IndexMap::<String, TestSuite>::new();
    for (&index, outcome) in &results.outcomes {
        let scenario = words::line(&outcome.scenario);
        let mut case = TestCase::new(&plan[index].folder, status(outcome));
        let took = Duration::from_secs_f64(outcome.wall_s);
        case.set_classname(&scenario).set_time(took);
        if !outcome.evidence.is_empty() {
            case.set_system_out(&*outcome.evidence);
        }
        let suite = suites.entry(scenario).or_insert_with_key(|name| TestSuite::new(name));
        suite.add_test_case(case).time = Some(suite.time.unwrap_or_default() + took);
    }
    let mut report = Report::new("botnight");
    report.add_test_suites(suites.into_values());
    // Or the runs that did finish would pass for the whole.
    if let Some(why) = &all.partial {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(why);
        let mut suite = TestSuite::new("botnight");
        suite.add_test_case(TestCase::new("every run finished", status));
        report.add_test_suite(suite);
    }
    report.serialize(to).map_err(io::Error::other)
}

fn status(outcome: &Outcome) -> TestCaseStatus {
    let mut status = match outcome.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Unknown => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let Some(first) = outcome.troubles.iter().find(|it| it.verdict == outcome.verdict) else {
        status.set_message(words::line(outcome.note.as_deref().unwrap_or_default()));
        return status;
    };
    let mut lines = Vec::new();
    for finding in outcome.troubles.iter().map(FindingView::new) {
        lines.push(finding.heading);
        lines.extend(finding.message.iter().map(|line| format!("  {line}")));
        lines.extend(finding.log_tail.iter().map(|line| format!("  | {line}")));
    }
    lines.push(format!("rerun: {}", words::harmless(&outcome.rerun)));
    status.set_type(words::line(&first.check));
    status.set_message(words::line(first.message.lines().next().unwrap_or_default()));
    status.set_description(lines.join("\n"));
    status
}
