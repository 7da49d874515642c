//! The `converges` check: no view differs from the truth for long while its link is healthy.

use std::collections::BTreeMap;

use botnight_probe::View;

use super::comparison::{Comparison, Table};
use super::difference::Difference;
use super::truth::HISTORY_US;
use crate::engine::{Cast, PeerId};
use crate::time::{MILLISECOND, SECOND, spoken};

const CHECK: &str = "converges";

/// How long a difference may last, not counting the time in which anything held the peer up.
const PATIENCE_US: u64 = 2 * SECOND;
/// How often a view is compared.
pub(super) const EVERY_US: u64 = 500 * MILLISECOND;
/// How long before a view's tick a value may have been true last.
pub(super) const SLACK_US: u64 = 500 * MILLISECOND;
/// How far a view's tick may be behind, over and above its link's delay. An older one is no excuse.
const BEHIND_US: u64 = SECOND;

/// What one peer sees.
#[derive(Default)]
pub(super) struct Screen {
    table: Table,
    at_us: u64,
    tick: Option<u64>,
    viewer: Option<u64>,
    /// Its player, and since when. It is kept if the view loses it, which is a difference too.
    own: Option<(u64, u64)>,
    compared_us: u64,
    /// When each difference was first seen, or none once it has been told.
    suspects: BTreeMap<(u64, Option<String>), Option<u64>>,
}

/// How a peer's view stands to the truth since some moment.
pub(crate) enum Agreement {
    /// It is not running, or sends no views.
    NoView,
    /// Its view is of an earlier moment, or of no world that is there now.
    Behind,
    Differs(Vec<Difference>),
    Agrees,
}

impl Agreement {
    pub(super) fn with(differences: Vec<Difference>) -> Self {
        if differences.is_empty() { Self::Agrees } else { Self::Differs(differences) }
    }
}

impl Cast<'_> {
    pub(in crate::engine) fn take_truth(&mut self, id: PeerId, view: &View) {
        if let Some(dossier) = self.dossier_mut(id) {
            dossier.truth.get_or_insert_default().add(view);
        }
    }

    pub(in crate::engine) fn take_view(&mut self, id: PeerId, view: &View) {
        let is_sampled = self.referees[self.authority(id)].is_none();
        if is_sampled {
            self.take_truth(id, view);
            self.note_claims(id, view);
        }
        self.find_non_finite(id, view);
        let Some(dossier) = self.dossier_mut(id) else { return };
        dossier.screen.take_if(|_| view.reset);
        let screen = dossier.screen.get_or_insert_default();
        if !is_sampled {
            screen.table.add(view);
        }
        (screen.at_us, screen.tick, screen.viewer) = (view.at_us, view.tick, view.viewer);
        if let Some(own) = view.own.filter(|own| screen.own.is_none_or(|(it, _)| it != *own)) {
            screen.own = Some((own, view.at_us));
        }
    }

    /// Compares a peer's newest view, unless the last was compared within `every_us` of it.
    pub(super) fn watch_view(&mut self, id: PeerId, every_us: u64) {
        let Some(settings) = &self.run.scenario.checks.converges else { return };
        let Some(screen) = self.screen(id) else { return };
        let at_us = screen.at_us;
        if at_us < screen.compared_us + every_us {
            return;
        }
        let differences = match self.agreement(id, 0, settings.tolerance) {
            Agreement::Differs(differences) => differences,
            Agreement::Agrees => Vec::new(),
            Agreement::Behind | Agreement::NoView => return,
        };
        let mut suspects = BTreeMap::new();
        for difference in differences {
            let key = (difference.entity, difference.field.clone());
            let since_us = self.screen(id).and_then(|it| it.suspects.get(&key).copied());
            let since_us = since_us.unwrap_or(Some(at_us));
            suspects.insert(key, since_us.filter(|&us| !self.convict(id, &difference, us, at_us)));
        }
        if let Some(screen) = self.dossier_mut(id).and_then(|it| it.screen.as_mut()) {
            (screen.suspects, screen.compared_us) = (suspects, at_us);
        }
    }

    /// Whether every view from after `since_us` is right or has been found wrong, so that a run
    /// can end without a verdict hanging.
    pub(in crate::engine) fn views_are_judged(&mut self, since_us: u64) -> bool {
        (0..self.members.len()).for_each(|id| self.watch_view(id, 1));
        let is_open = |screen: &Screen| {
            screen.at_us <= since_us || screen.suspects.values().any(Option::is_some)
        };
        self.run.scenario.checks.converges.is_none()
            || !(0..self.members.len()).filter_map(|id| self.screen(id)).any(is_open)
    }

    /// Compares a peer's view with the truth. Nothing that was last true before `since_us` is right.
    pub(crate) fn agreement(&self, id: PeerId, since_us: u64, tolerance: f64) -> Agreement {
        let Some(screen) = self.screen(id) else { return Agreement::NoView };
        if self.referees[self.authority(id)].is_none() {
            return self.sampled_agreement(id, screen.viewer, since_us, tolerance);
        }
        let comparison = self.comparison(id, screen, since_us, tolerance);
        comparison.map_or(Agreement::Behind, |it| Agreement::with(it.differences(&screen.table)))
    }

    /// The scenario's globs for what is not compared.
    pub(super) fn ignored(&self) -> &[String] {
        self.run.scenario.checks.converges.as_ref().map_or(&[], |it| &it.ignore)
    }

    fn comparison(
        &self,
        id: PeerId,
        screen: &Screen,
        since_us: u64,
        tolerance: f64,
    ) -> Option<Comparison<'_>> {
        let authority = self.authority(id);
        let truth = self.dossier(authority)?.truth.as_ref()?;
        let is_in_this_world = match screen.own {
            Some((own, own_since_us)) => {
                let is_there = truth.entities.get(&own).is_some_and(|it| it.went_us.is_none());
                own_since_us >= truth.began_us && is_there
            }
            None => self.members[id].is_responsive(),
        };
        let lag_us = self.metrics.lag_us(id);
        let sent_us = screen.at_us.saturating_sub(lag_us);
        // On the real clock a view may be read before the truth that it shows.
        let as_of_us = match screen.tick.and_then(|tick| truth.time_of(tick)) {
            Some(at_us) => at_us.max(sent_us.saturating_sub(BEHIND_US)).min(truth.newest_us),
            None if truth.newest_us >= sent_us => sent_us,
            None => return None,
        };
        let from_us = as_of_us.saturating_sub(SLACK_US).max(since_us);
        let is_known = as_of_us >= since_us && from_us + HISTORY_US > truth.newest_us;
        let referee = self.referees[authority].as_deref()?;
        (is_in_this_world && is_known).then(|| Comparison {
            truth,
            referee,
            own: screen.own.map(|(own, _)| own),
            as_of_us,
            from_us,
            tolerance,
            ignore: self.ignored(),
        })
    }

    /// Makes a finding of a difference that has lasted too long, and says whether it had.
    fn convict(&mut self, id: PeerId, difference: &Difference, since_us: u64, at_us: u64) -> bool {
        let lasted_us = at_us.saturating_sub(since_us);
        let held =
            |sender| self.metrics.hindrance(id, sender, since_us, at_us, self.now()).total_us;
        let held_us = || held(id).max(difference.authority.map_or(0, held));
        let is_guilty = lasted_us > PATIENCE_US && lasted_us > PATIENCE_US + held_us();
        if is_guilty {
            let detail = format!("{}, for {}", difference.detail, spoken(lasted_us));
            let mut finding = self.fault(CHECK, id, &difference.cause, &detail);
            (finding.entity, finding.field) = (Some(difference.entity), difference.field.clone());
            finding.when_us = since_us;
            self.report(finding);
        }
        is_guilty
    }

    fn screen(&self, id: PeerId) -> Option<&Screen> {
        self.dossier(id)?.screen.as_ref().filter(|_| !self.members[id].peer.cheats)
    }
}
