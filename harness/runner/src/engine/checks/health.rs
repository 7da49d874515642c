//! The `health` check: no crash, hang, error line or late exit.

use botnight_events::{Verdict, What};

use crate::engine::member::{Ending, Leaving, Life};
use crate::engine::{Cast, Exit, PeerId, without_numbers};
use crate::output_line::OutputLine;
use crate::time::{SECOND, spoken};

pub(in crate::engine) const CHECK: &str = "health";
/// How long a peer may be silent, or may take to exit.
const TIMEOUT_US: u64 = 10 * SECOND;
/// How far behind a peer the runner may fall. A probe that cannot write for 10 s gives up.
const BACKLOG_US: u64 = 8 * SECOND;
/// How many errors are kept from before a peer is ready.
const EARLY_ERRORS: usize = 20;

pub(in crate::engine) fn read_line(cast: &mut Cast, id: PeerId, line: &str) {
    let line = OutputLine::new(line);
    let is_error = line.matches(|text| cast.run.game.is_error(text));
    if let Some(why) = cast.run.game.excuse(line.plain()).filter(|_| !is_error) {
        let_pass(cast, line.plain(), why);
    }
    log(cast, id, line, is_error);
}

/// Takes an error that came through the probe.
pub(in crate::engine) fn read_error(cast: &mut Cast, id: PeerId, message: &str) {
    log(cast, id, OutputLine::new(message), true);
}

fn log(cast: &mut Cast, id: PeerId, line: OutputLine, is_error: bool) {
    cast.journal.evidence.judged(CHECK, 1);
    let mut allow = cast.run.scenario.checks.health.iter().flat_map(|health| &health.allow);
    let is_allowed = is_error && allow.any(|allowed| line.matches(|text| allowed.is_match(text)));
    let line = line.into_plain();
    let error = is_error.then(|| cast.journal.fit(line.clone()));
    let member = &mut cast.members[id];
    member.log.add(&mut cast.journal, &member.peer.name, line, is_error && !is_allowed);
    let Some(error) = error else { return };
    match &mut member.life {
        _ if is_allowed => let_pass(cast, &error, "`checks.health.allow` matches it"),
        Some(life) if !life.been_ready() || life.refusal_expected => {
            if life.early_errors.len() < EARLY_ERRORS {
                life.early_errors.push(error);
            }
        }
        _ => find_error(cast, id, &error),
    }
}

pub(in crate::engine) fn find_error(cast: &mut Cast, id: PeerId, error: &str) {
    let member = &cast.members[id];
    if member.is_excused() {
        return let_pass(cast, error, &format!("{} cheats", member.name()));
    }
    if cast.run.game.is_about_a_wild_place(error)
        && cast.members.iter().any(|it| it.is_a_placing_cheat)
    {
        return let_pass(cast, error, "the game lets a cheat say where it is");
    }
    let mut finding =
        cast.finding(CHECK, id, format!("{} reported an error: {error}", member.name()));
    finding.cause = format!("a peer reported an error: {}", without_numbers(error));
    cast.report(finding);
}

fn let_pass(cast: &mut Cast, what: &str, why: &str) {
    cast.journal.skip(CHECK, &without_numbers(what), why);
}

/// Counts `elapsed_us` against a peer that owes a message or an exit. Says whether it has outlived
/// a kill, so that its exit is waited for no longer.
pub(in crate::engine) fn watch(cast: &mut Cast, id: PeerId, elapsed_us: u64) -> bool {
    let name = cast.members[id].name();
    let Some(life) = &mut cast.members[id].life else { return false };
    let is_going = life.leaving.is_some() || life.refusal().is_some();
    if life.paused_until.is_some() || !(is_going || life.been_ready()) {
        return false;
    }
    life.idle_us += elapsed_us;
    if life.idle_us < TIMEOUT_US || life.leaving == Some(Leaving::Killed) {
        return life.idle_us >= TIMEOUT_US;
    }
    let timeout = spoken(TIMEOUT_US);
    if is_going {
        lose(cast, id, format!("{name} did not exit within {timeout}, and was killed"), None);
        cast.kill(id);
    } else if cast.run.scenario.checks.is_on(CHECK) {
        lose(cast, id, format!("{name} hung: it was silent for {timeout}"), None);
        cast.kill(id);
    }
    false
}

/// Gives up on a run that the runner cannot follow, in which anything would look overdue.
pub(in crate::engine) fn watch_backlog(cast: &mut Cast, id: PeerId) {
    if cast.metrics.backlog_us(id) > BACKLOG_US && cast.halted.is_none() && !cast.is_closing {
        let (name, behind) = (cast.members[id].name(), spoken(BACKLOG_US));
        let why = "the machine is too busy for this many peers";
        cannot_judge(cast, id, format!("botnight fell over {behind} behind {name}: {why}"));
    }
}

pub(in crate::engine) fn exited(cast: &mut Cast, id: PeerId, exit: Exit) {
    let (name, is_clean) = (cast.members[id].name(), exit == Exit::Code(0));
    let Some(life) = cast.members[id].life.take() else { return };
    let how = cast.journal.fit(exit.to_string());
    cast.journal.tell(What::PeerExited { peer: name.into(), how });
    cast.journal.evidence.judged(CHECK, 1);
    cast.metrics.life_ended(&mut cast.journal, id, is_clean);
    let refusal = life.refusal().map(String::from);
    let was_sent = life.may_be_sent_away(cast.now()) && (is_clean || refusal.is_some());
    let sent_away = was_sent || (cast.is_closing && is_clean);
    // The step that started it says whether it should have been refused.
    let turned_away = refusal.is_some() && (life.refusal_expected || !life.been_ready());
    if was_sent && life.leaving.is_none() {
        cast.journal.skip(CHECK, &format!("{name}'s exit"), "a step had just sent it away");
    } else if !(sent_away || turned_away) {
        judge_exit(cast, id, &life, &exit);
    }
    for error in &life.early_errors {
        if turned_away {
            let_pass(cast, error, &format!("{name} was refused, which may explain it"));
        } else if cast.halted.is_none() {
            find_error(cast, id, error);
        }
    }
    let scripted = life.leaving.is_some() || sent_away;
    cast.members[id].ending = Some(Ending { exit, scripted, refusal });
}

fn judge_exit(cast: &mut Cast, id: PeerId, life: &Life, exit: &Exit) {
    let member = &cast.members[id];
    let name = member.name();
    let last_words = life.early_errors.first().cloned().or(member.log.last_lines().pop());
    let last_words = last_words.map(|line| format!(": {line}")).unwrap_or_default();
    let message = match (life.leaving, exit, life.refusal()) {
        (Some(Leaving::Killed), ..) | (Some(Leaving::Asked), Exit::Code(0), _) => return,
        (Some(Leaving::Asked), ..) => format!("{name} did not stop cleanly ({exit})"),
        (None, _, Some(reason)) => format!("{name} was thrown out: {reason}"),
        (None, Exit::Code(_), _) if !member.proven => {
            let message = format!("{name} exited before it was ready ({exit}){last_words}");
            return cannot_judge(cast, id, message);
        }
        (None, Exit::Code(_), _) if !life.been_ready() => {
            format!("{name} would not start again ({exit}){last_words}")
        }
        (None, Exit::Code(0), _) => format!("{name} exited unasked ({exit})"),
        (None, ..) => format!("{name} crashed ({exit})"),
    };
    let location = match exit {
        Exit::Panic { location, .. } => Some(location.as_str()),
        _ => None,
    };
    lose(cast, id, message, location);
}

pub(in crate::engine) fn would_not_start(cast: &mut Cast, id: PeerId, why: &str) {
    if cast.members[id].life.take().is_some() {
        cast.metrics.life_ended(&mut cast.journal, id, false);
        cannot_judge(cast, id, format!("{} would not start: {why}", cast.members[id].name()));
    }
}

pub(in crate::engine) fn cannot_judge(cast: &mut Cast, id: PeerId, message: String) {
    let mut finding = cast.finding(CHECK, id, message);
    finding.verdict = Verdict::Unknown;
    finding.cause = without_numbers(&finding.message);
    cast.halt(finding);
}

/// Fails the check for a peer that is lost to the run, which ends the steps.
fn lose(cast: &mut Cast, id: PeerId, message: String, location: Option<&str>) {
    if cast.members[id].is_excused() {
        let_pass(cast, &message, &format!("{} cheats", cast.members[id].name()));
    } else if cast.run.scenario.checks.is_on(CHECK) {
        let mut finding = cast.finding(CHECK, id, message);
        if let Some(location) = location {
            finding.cause = without_numbers(&finding.message);
            finding.message = format!("{} at {location}", finding.message);
        }
        cast.halt(finding);
    }
}
