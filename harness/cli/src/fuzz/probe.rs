//! Fuzzing a user's own game through its probe, on real processes.

use std::num::NonZeroU64;
use std::process::ExitCode;
use std::time::Instant;

use botnight_probe_fuzz::{Catch, FuzzError, Fuzzer, ROUND, Target};
use botnight_scenarios::Scenario;

use super::{Args, shrink};
use crate::exit::{self, Failure};
use crate::repro::{Status, Workshop, counted, say};
use crate::rows;
use crate::shell::argument;

pub(super) fn fuzz(
    args: &Args,
    scenario: &Scenario,
    seed: u64,
    workshop: &Workshop,
) -> Result<ExitCode, Failure> {
    let refused = |error: FuzzError| {
        let message = format!("{}: {error}", scenario.argument);
        workshop.interruption().ok_or_else(|| match error {
            FuzzError::Unusable(_) => Failure::usage(message),
            _ => Failure::unable(message),
        })
    };
    let mut fuzzer = match Fuzzer::new(scenario, seed, args.stall, workshop.interrupt()) {
        Ok(fuzzer) => fuzzer,
        Err(error @ FuzzError::Fails(_)) => {
            let again = argument(scenario.argument.as_ref());
            say(&format!("\nFAIL {}: {error}\nRun it again: botnight run {again}", scenario.name));
            return Ok(exit::FAILED.into());
        }
        Err(error) => return refused(error),
    };
    say(&format!(
        "{} cheats, with {} to send\n",
        fuzzer.cheat(),
        counted(fuzzer.targets().len() as u64, "thing")
    ));
    let began = Instant::now();
    let (cases, caught) = match hunt(args, &mut fuzzer, workshop) {
        Ok(hunted) => hunted,
        Err(error) => return refused(error),
    };
    rows::print(fuzzer.targets().iter().map(row).collect())?;
    let sent = fuzzer.targets().iter().map(|target| target.sent).sum();
    say(&format!("\n{} in {:.1} s", counted(sent, "call"), began.elapsed().as_secs_f64()));
    if let Some(code) = workshop.interruption() {
        return Ok(code);
    }
    let Some(Catch { finding, draft, .. }) = caught else {
        if sent == 0 {
            return Err(Failure::unable("no call could be made, so nothing was judged"));
        }
        say(&format!("PASS seed {seed}"));
        return Ok(ExitCode::SUCCESS);
    };
    say(&format!("FAIL seed {seed}: {}: {}", finding.check, finding.message));
    say(&format!("Find it again: {}\n", args.again(seed, cases)));
    // The game has failed, whether or not it will again.
    shrink(workshop, draft).or_else(|failure| {
        failure.report();
        Ok(exit::FAILED.into())
    })
}

/// Plays rounds until one fails or a limit is reached. Gives how many cases were drawn.
fn hunt(
    args: &Args,
    fuzzer: &mut Fuzzer,
    workshop: &Workshop,
) -> Result<(u64, Option<Catch>), FuzzError> {
    let (began, mut status, mut cases) = (Instant::now(), Status::new(), 0);
    let most = args.cases.map_or(u64::MAX, NonZeroU64::get);
    loop {
        let calls = ROUND.min(most - cases);
        cases += calls;
        let caught = fuzzer.round(calls)?;
        let is_over = cases == most || began.elapsed() >= args.time();
        if caught.is_some() || is_over || workshop.is_interrupted() {
            return Ok((cases, caught));
        }
        status.show(|| format!("fuzzing: {cases} cases"));
    }
}

fn row(Target { offer, sent, failed, obstacle, .. }: &Target) -> [String; 4] {
    let failures = obstacle.as_ref().map(|why| format!("{failed} failed: {why}"));
    [offer.kind.clone(), offer.name.clone(), format!("{sent} sent"), failures.unwrap_or_default()]
}
