//! `botnight replay --live`: the scenario in a recording, played again as `botnight run` would.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use botnight_events::Clock;
use botnight_recording::Recording;
use botnight_reports::{Reports, Terminal};
use botnight_runner::Run;
use botnight_scenarios::{GameTable, Scenario, Secrets, TraceSource};

use super::{Args, NO_DEFECT, plain};
use crate::exit::{self, Failure};
use crate::games;
use crate::interrupt::Interrupt;
use crate::link_flag::LinkFlag;
use crate::shell::{argument, quoted};

pub(super) fn execute(args: &Args, files: &[PathBuf]) -> Result<ExitCode, Failure> {
    let [path] = files else {
        return Err(Failure::usage(format!("--live takes one recording, not {}", files.len())));
    };
    let recording = Recording::open(path).map_err(Failure::usage)?;
    let header = recording.header();
    let unplayable = |why: &dyn ToString| {
        Failure::usage(plain(&format!("{} cannot be played: {}", path.display(), why.to_string())))
    };
    let text = header.scenario.as_ref().ok_or_else(|| unplayable(&"no scenario drove its game"))?;
    let defect = args.defect.as_ref().or(header.run.defect.as_ref()).filter(|it| *it != NO_DEFECT);
    if defect.is_some() && (args.game.is_some() || header.game.is_some()) {
        return Err(unplayable(&"only the sim has defects to plant: add --defect none"));
    }
    let game_file = args.game.clone().or_else(|| Some(located(header.game.as_ref()?, path)));
    let table = game_file.as_ref().map(|file| GameTable::load(file, games::ADAPTERS)).transpose();
    let table = table.map_err(|error| {
        unplayable(&format!("{error}\nName its scenario or its game's table with --game"))
    })?;
    let bundled = games::bundled(defect.map(String::as_str))?;
    // A user's game may know a password from elsewhere, so it gets the true ones where they are found.
    let own_file = header.run.scenario_file.as_ref().map(|file| located(file, path));
    let secrets_file = game_file.map(|game| own_file.filter(|it| it.is_file()).unwrap_or(game));
    let text = secrets_file.map(|file| Secrets::in_file(&file)).unwrap_or_default().restored(text);
    let scenario = Scenario::parse_with_traces(
        &header.run.scenario,
        &text,
        &header.traces,
        &*bundled,
        table.as_ref(),
    )
    .map_err(|error| unplayable(&error))?;
    if table.is_some() && scenario.game.is_none() {
        return Err(unplayable(&"it plays the sim, and has no `game` to replace"));
    }
    let link = |typed| LinkFlag::parse(typed, TraceSource::Kept(&header.link_traces));
    let link = header.link.as_deref().map(link).transpose().map_err(|error| unplayable(&error))?;

    let clock = args.clock.or(scenario.clock).unwrap_or(Clock::Real);
    let mut run = Run::new(&scenario, &*bundled, clock);
    (run.seed, run.defect) = (header.run.seed, defect.cloned());
    run.link = link.as_ref().map(|link| link.spec.clone()).unwrap_or_default();
    run.rerun = rerun(args, path, clock);

    let (out, interrupt) = (out(args, path)?, Interrupt::watch()?);
    let reports = Reports::claim(&out, [(&*scenario.name, run.seed)], Terminal::standard())?;
    let played = crate::record::play(&run, link.as_ref(), interrupt.flag(), reports.run(0));
    let verdict = played.and(reports.finish(interrupt.signal().is_some()).map_err(Failure::from));
    if let Some(signal) = interrupt.signal() {
        verdict.err().map(Failure::report);
        return Ok(exit::signalled(signal).into());
    }
    exit::judged(verdict?).ok_or_else(|| unplayable(&format!("it is skipped on the {clock} clock")))
}

/// A recording never names a program to start, only the file on this machine that does. Its path is
/// relative to where the run was started, which is most likely here or above the recording.
fn located(file: &str, recording: &Path) -> PathBuf {
    let recording = recording.canonicalize().unwrap_or_default();
    let folders = [Path::new("")].into_iter().chain(recording.ancestors());
    folders.map(|folder| folder.join(file)).find(|it| it.is_file()).unwrap_or(file.into())
}

/// The folder for the new report. A report replaces the one before, so it must not be the recording's own.
fn out(args: &Args, recording: &Path) -> Result<PathBuf, Failure> {
    let real = recording.canonicalize().unwrap_or_default();
    let is_its_own = |out: &PathBuf| {
        let folders = || real.ancestors().skip(1).take(2);
        out.canonicalize().is_ok_and(|out| folders().any(|folder| folder == out))
    };
    let choices = match &args.out {
        Some(out) => vec![out.clone()],
        None => vec!["botnight-out".into(), "botnight-out/live".into()],
    };
    choices.into_iter().find(|out| !is_its_own(out)).ok_or_else(|| {
        let recording = recording.display();
        Failure::usage(format!("the new report could replace {recording}: choose another --out"))
    })
}

fn rerun(args: &Args, recording: &Path, clock: Clock) -> String {
    let recording = quoted(&Path::new(".").join(recording).to_string_lossy());
    let defect = args.defect.as_ref().map(|name| format!(" --defect {}", quoted(name)));
    let game = args.game.as_ref().map(|file| format!(" --game {}", argument(file)));
    format!(
        "botnight replay {recording} --live --clock {clock}{}",
        String::from_iter(defect.into_iter().chain(game))
    )
}
