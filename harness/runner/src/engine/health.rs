//! The `health` check: no crash, hang, error line or late exit.

use botnight_events::{Verdict, What};

use super::cast::Cast;
use super::journal::without_numbers;
use super::member::{Ending, Leaving, Life};
use super::wire::{Exit, PeerId};
use crate::time::{SECOND, spoken};

const CHECK: &str = "health";
/// How long a peer may be silent, or may take to exit.
const PATIENCE_US: u64 = 10 * SECOND;
/// How far behind a peer the runner may fall. A probe that cannot write for 10 s gives up.
const BACKLOG_US: u64 = 8 * SECOND;
/// How many errors are kept from before a peer is ready.
const EARLY_ERRORS: usize = 20;

impl Cast<'_> {
    pub(super) fn read_line(&mut self, id: PeerId, line: String) {
        let error = self.run.game.is_error(&line);
        self.log(id, line, error);
    }

    pub(super) fn log(&mut self, id: PeerId, line: String, error: bool) {
        let allow = self.run.scenario.checks.health.iter().flat_map(|health| &health.allow);
        let error = error && !allow.into_iter().any(|allowed| allowed.is_match(&line));
        let quoted = error.then(|| self.journal.fit(line.clone()));
        let member = &mut self.members[id];
        member.log.add(&mut self.journal, &member.peer.name, line, error);
        match (quoted, &mut member.life) {
            (Some(error), Some(life)) if !life.been_ready || life.refusal_expected => {
                if life.early_errors.len() < EARLY_ERRORS {
                    life.early_errors.push(error);
                }
            }
            (Some(error), _) => self.find_error(id, &error),
            (None, _) => {}
        }
    }

    pub(super) fn find_error(&mut self, id: PeerId, error: &str) {
        if self.checks_health() && !self.members[id].is_excused() {
            let message = format!("{} reported an error: {error}", self.members[id].name());
            let mut finding = self.finding(CHECK, id, message);
            finding.cause = without_numbers(&finding.message);
            self.journal.find(finding);
        }
    }

    /// Counts `elapsed_us` against each peer that owes a message or an exit.
    pub(super) fn watch(&mut self, elapsed_us: u64) {
        for id in 0..self.members.len() {
            let Some(life) = &mut self.members[id].life else { continue };
            let going = life.leaving.is_some() || life.refusal().is_some();
            if life.paused_until.is_some() || !(going || life.been_ready) {
                continue;
            }
            life.idle_us += elapsed_us;
            if life.idle_us >= PATIENCE_US {
                let leaving = life.leaving;
                self.lose_patience(id, leaving, going);
            }
        }
    }

    /// Gives up on a run that the runner cannot follow, in which anything would look overdue.
    pub(super) fn watch_backlog(&mut self, id: PeerId) {
        if self.metrics.backlog_us(id) > BACKLOG_US && self.halted.is_none() && !self.is_closing {
            let (name, behind) = (self.members[id].name(), spoken(BACKLOG_US));
            let why = "the machine is too busy for this many peers";
            self.cannot_judge(id, format!("botnight fell over {behind} behind {name}: {why}"));
        }
    }

    fn lose_patience(&mut self, id: PeerId, leaving: Option<Leaving>, going: bool) {
        let (name, patience) = (self.members[id].name(), spoken(PATIENCE_US));
        if leaving == Some(Leaving::Killed) {
            self.exited(id, Exit::Lost);
        } else if going {
            self.sicken(id, format!("{name} did not exit within {patience}, and was killed"), None);
            self.kill(id);
        } else if self.checks_health() {
            self.sicken(id, format!("{name} hung: it was silent for {patience}"), None);
            self.kill(id);
        }
    }

    pub(super) fn exited(&mut self, id: PeerId, exit: Exit) {
        let member = &mut self.members[id];
        let Some(life) = member.life.take() else { return };
        let how = self.journal.fit(exit.to_string());
        self.journal.tell(What::PeerExited { peer: member.name().into(), how });
        self.metrics.life_ended(&mut self.journal, id, exit == Exit::Code(0));
        let refusal = life.refusal().map(String::from);
        let was_sent = life.typed_to && (exit == Exit::Code(0) || refusal.is_some());
        let sent_away = was_sent || (self.is_closing && exit == Exit::Code(0));
        let scripted = life.leaving.is_some() || sent_away;
        // The step that started it says whether it should have been refused.
        let turned_away = refusal.is_some() && (life.refusal_expected || !life.been_ready);
        if !(sent_away || turned_away) {
            self.judge_exit(id, &life, &exit);
        }
        self.members[id].ending = Some(Ending { exit, scripted, refusal });
        if self.server == Some(id) {
            self.strand_clients();
        }
    }

    fn judge_exit(&mut self, id: PeerId, life: &Life, exit: &Exit) {
        let member = &self.members[id];
        let name = member.name();
        let last_words = life.early_errors.first().cloned().or(member.log.last_lines().pop());
        let last_words = last_words.map(|line| format!(": {line}")).unwrap_or_default();
        let message = match (life.leaving, exit, life.refusal()) {
            (Some(Leaving::Killed), ..) | (Some(Leaving::Asked), Exit::Code(0), _) => return,
            (Some(Leaving::Asked), ..) => format!("{name} did not stop cleanly ({exit})"),
            (None, _, Some(reason)) => format!("{name} was thrown out: {reason}"),
            (None, Exit::Code(_), _) if !member.proven => {
                let message = format!("{name} exited before it was ready ({exit}){last_words}");
                return self.cannot_judge(id, message);
            }
            (None, Exit::Code(_), _) if !life.been_ready => {
                format!("{name} would not start again ({exit}){last_words}")
            }
            (None, Exit::Code(0), _) => format!("{name} exited unasked ({exit})"),
            (None, ..) => format!("{name} crashed ({exit})"),
        };
        let location = match exit {
            Exit::Panic { location, .. } => Some(location.as_str()),
            _ => None,
        };
        self.sicken(id, message, location);
    }

    pub(super) fn would_not_start(&mut self, id: PeerId, why: &str) {
        if self.members[id].life.take().is_some() {
            self.metrics.life_ended(&mut self.journal, id, false);
            self.cannot_judge(id, format!("{} would not start: {why}", self.members[id].name()));
        }
    }

    pub(super) fn cannot_judge(&mut self, id: PeerId, message: String) {
        let mut finding = self.finding(CHECK, id, message);
        finding.verdict = Verdict::Unknown;
        finding.cause = without_numbers(&finding.message);
        self.halt(finding);
    }

    /// Fails the check for a peer that is lost to the run, which ends the steps.
    fn sicken(&mut self, id: PeerId, message: String, location: Option<&str>) {
        if self.checks_health() && !self.members[id].is_excused() {
            let mut finding = self.finding(CHECK, id, message);
            if let Some(location) = location {
                finding.cause = without_numbers(&finding.message);
                finding.message = format!("{} at {location}", finding.message);
            }
            self.halt(finding);
        }
    }

    fn checks_health(&self) -> bool {
        self.run.scenario.checks.health.is_some()
    }
}
