//! Comparing views in a game that has no referee.
//!
//! The truth of an entity is then the view of its authority, which may be a client. Both sides are
//! known only a few times a second, so a value that keeps changing is compared loosely.

use std::collections::BTreeSet;

use botnight_probe::{Change, View};
use serde_json::Value;

use super::converges::{Agreement, SLACK_US};
use super::difference::{Difference, Wrong};
use super::truth::{History, Lifetime, Moment, Truth};
use crate::Fields;
use crate::engine::{Cast, PeerId};
use crate::time::SECOND;

const AUTHORITY: &str = "authority";
const SEEN_BY: &str = "seen_by";

/// A peer whose newest view is this much older than another's has stopped sending them.
const STALE_US: u64 = 2 * SECOND;
/// How far back a value is looked at, to tell whether it keeps changing.
const MOTION_US: u64 = SECOND;
/// What a number may lose to 32 bits and to text.
const ROUNDING: f64 = 1e-3;

/// The tables of one world, as they were at a moment that all have reported.
struct Sampled<'a> {
    /// The server's is first.
    tables: Vec<(PeerId, &'a Truth)>,
    lent: &'a BTreeSet<u64>,
    local_fields: &'a [String],
    viewer: Option<u64>,
    at_us: u64,
    /// A value that was true at any time since this is right.
    from_us: u64,
    /// Nothing from before this counts.
    since_us: u64,
    tolerance: f64,
}

impl Cast<'_> {
    /// Notes which entities clients have taken over from a peer's server.
    pub(super) fn note_claims(&mut self, id: PeerId, view: &View) {
        let server = self.authority(id);
        let Some(dossier) = self.dossier_mut(server) else { return };
        if id == server {
            return view.gone.iter().for_each(|entity| _ = dossier.lent.remove(entity));
        }
        let claims =
            view.changes.iter().filter(|Change(_, field, is)| field == AUTHORITY && *is == true);
        let claimed = BTreeSet::from_iter(claims.map(|change| change.0));
        dossier.lent.extend(&claimed);
        let names = view.changes.iter().filter(|it| it.1 == "name" && claimed.contains(&it.0));
        names.filter_map(|it| it.2.as_str()).for_each(|name| self.metrics.add_source(name, id));
    }

    /// Whether a peer's view has nothing to be compared with, being all of the truth itself.
    pub(crate) fn is_the_truth(&self, id: PeerId) -> bool {
        let has_lent = self.dossier(id).is_some_and(|it| !it.lent.is_empty());
        let has_view = self.members[id].peer.role.plays() || self.referees[id].is_none();
        self.authority(id) == id && (!has_view || (self.referees[id].is_none() && !has_lent))
    }

    pub(super) fn is_authority_of(&self, id: PeerId, entity: u64) -> bool {
        let known = self.table(id).and_then(|table| table.entities.get(&entity));
        known.is_some_and(|it| claims(it, u64::MAX))
    }

    fn table(&self, id: PeerId) -> Option<&Truth> {
        self.dossier(id)?.truth.as_ref()
    }

    pub(super) fn sampled_agreement(
        &self,
        id: PeerId,
        viewer: Option<u64>,
        since_us: u64,
        tolerance: f64,
    ) -> Agreement {
        let (Some(own), server) = (self.table(id), self.authority(id)) else {
            return Agreement::NoView;
        };
        let clients =
            (0..self.members.len()).filter(|&it| it != server && self.authority(it) == server);
        let is_heard = |&(peer, table): &(PeerId, &Truth)| {
            let member = &self.members[peer];
            member.is_responsive()
                && !member.peer.cheats
                && table.newest_us + STALE_US > own.newest_us
        };
        let tables =
            [server].into_iter().chain(clients).filter_map(|it| Some((it, self.table(it)?)));
        let tables = Vec::from_iter(tables.filter(is_heard));
        let at_us = tables.iter().map(|(_, table)| table.newest_us).min().unwrap_or(0);
        let has = |peer| tables.iter().any(|(it, table)| *it == peer && table.began_us <= at_us);
        let dossiers = self.dossier(server).zip(self.dossier(id));
        let Some((world, dossier)) =
            dossiers.filter(|_| has(server) && has(id) && at_us >= since_us)
        else {
            return Agreement::Behind;
        };
        if tables.iter().all(|(_, table)| table.entities.is_empty()) {
            return Agreement::NoView;
        }
        let worst_lag_us = tables.iter().map(|(it, _)| self.metrics.lag_us(*it)).max().unwrap_or(0);
        let from_us = at_us.saturating_sub(self.metrics.lag_us(id) + worst_lag_us + SLACK_US);
        let sampled = Sampled {
            tables,
            lent: &world.lent,
            local_fields: &dossier.local_fields,
            viewer,
            at_us,
            from_us: from_us.max(since_us),
            since_us,
            tolerance: tolerance.max(ROUNDING),
        };
        Agreement::with(sampled.differences(id, own, self.ignored()))
    }
}

impl Sampled<'_> {
    fn differences(&self, id: PeerId, own: &Truth, ignore: &[String]) -> Vec<Difference> {
        let (server, world) = self.tables[0];
        let is_here = |it: &&Lifetime| it.came_us <= self.at_us && it.went_us.is_none();
        let all = self.tables.iter().flat_map(|(_, table)| table.entities.keys().copied());
        let mut found = Vec::new();
        for entity in BTreeSet::from_iter(all) {
            let authority = self.claimant(entity);
            let (peer, table) = authority.unwrap_or((server, world));
            // The server passes on what clients own, and may keep it from some.
            let is_withheld = world.entities.get(&entity).is_some_and(|it| !self.is_addressed(it));
            if peer == id || (is_withheld && id != server) {
                continue;
            }
            let is_recent =
                |it: &&Lifetime| it.went_us.is_none_or(|went_us| went_us > self.from_us);
            let truth = table.entities.get(&entity).filter(is_recent);
            let is_lent = peer != server || (authority.is_none() && self.lent.contains(&entity));
            let (known, wrongs) = match (own.entities.get(&entity).filter(is_here), truth) {
                (Some(seen), None) => (seen, vec![Wrong::Extra("that does not exist")]),
                (_, Some(truth)) if !self.is_addressed(truth) || !is_here(&truth) => continue,
                (None, Some(truth)) => (truth, vec![Wrong::Missing]),
                // Its authority has gone, and each peer keeps the last that it heard.
                (Some(_), Some(_)) if is_lent && peer == server => continue,
                (Some(seen), Some(truth)) => (truth, self.fields(seen, truth)),
                (None, None) => continue,
            };
            let known = Moment(known, self.at_us);
            let told =
                wrongs.into_iter().filter_map(|it| Difference::of(entity, &known, it, ignore));
            found.extend(
                told.map(|it| Difference { authority: (peer != server).then_some(peer), ..it }),
            );
        }
        found
    }

    fn claimant(&self, entity: u64) -> Option<(PeerId, &Truth)> {
        let is_claimed = |it: &Lifetime| it.went_us.is_none() && claims(it, self.at_us);
        self.tables
            .iter()
            .copied()
            .find(|(_, table)| table.entities.get(&entity).is_some_and(is_claimed))
    }

    fn is_addressed(&self, truth: &Lifetime) -> bool {
        let seen_by = truth.field(SEEN_BY).and_then(|it| it.at(self.at_us).as_array());
        seen_by.is_none_or(|viewers| viewers.iter().any(|it| it.as_u64() == self.viewer))
    }

    fn fields<'t>(&self, seen: &Lifetime, truth: &'t Lifetime) -> Vec<Wrong<'t>> {
        let is_compared = |name: &str| {
            ![AUTHORITY, SEEN_BY].contains(&name) && !self.local_fields.iter().any(|it| it == name)
        };
        let compared = truth.fields.iter().filter(|(name, _)| is_compared(name));
        let wrong = compared.filter_map(|(name, truth)| match seen.field(name) {
            Some(seen) if self.agrees(seen, truth) => None,
            seen => {
                Some(Wrong::value(name, seen.map(|it| it.at(self.at_us)), truth.at(self.at_us)))
            }
        });
        wrong.collect()
    }

    fn agrees(&self, seen: &History, truth: &History) -> bool {
        let lately_us = self.from_us.saturating_sub(MOTION_US).max(self.since_us);
        let evidence = Evidence {
            seen: seen.at(self.at_us),
            truths: truth.since(self.from_us).collect(),
            lately: [seen, truth].map(|history| history.since(lately_us).collect()),
        };
        evidence.agrees(self.tolerance)
    }
}

fn claims(entity: &Lifetime, at_us: u64) -> bool {
    Moment(entity, at_us).get(AUTHORITY) == Some(&Value::Bool(true))
}

/// A value that a peer holds, and what it is compared with.
struct Evidence<'a> {
    seen: &'a Value,
    /// Each that it may be a copy of.
    truths: Vec<&'a Value>,
    /// What the peer has held of late, and what its authority has.
    lately: [Vec<&'a Value>; 2],
}

impl<'a> Evidence<'a> {
    fn agrees(&self, tolerance: f64) -> bool {
        let changes = |values: &Vec<&Value>| values.windows(2).filter(|it| it[0] != it[1]).count();
        let is_in_motion = changes(&self.lately[0]) >= 1 && changes(&self.lately[1]) >= 2;
        let has_its_form = self.truths.iter().any(|truth| match (self.seen, truth) {
            (Value::Array(seen), Value::Array(truth)) => seen.len() == truth.len(),
            (Value::Object(seen), Value::Object(truth)) => seen.keys().eq(truth.keys()),
            (seen, truth) => seen.is_number() && truth.is_number(),
        });
        match self.seen {
            seen if self.truths.contains(&seen) => true,
            _ if !has_its_form => is_in_motion,
            Value::Array(items) => (0..items.len()).all(|at| self.part(&at).agrees(tolerance)),
            Value::Object(keys) => keys.keys().all(|key| self.part(key).agrees(tolerance)),
            seen => {
                let (least, most) =
                    range(if is_in_motion { &self.lately[1] } else { &self.truths });
                // Between two samples it may have gone about as far again.
                let margin = tolerance + if is_in_motion { most - least } else { 0.0 };
                seen.as_f64().is_some_and(|it| (least - margin..=most + margin).contains(&it))
            }
        }
    }

    fn part(&self, index: &impl serde_json::value::Index) -> Self {
        let parts =
            |values: &Vec<&'a Value>| values.iter().filter_map(|it| it.get(index)).collect();
        Self {
            seen: &self.seen[index],
            truths: parts(&self.truths),
            lately: self.lately.each_ref().map(parts),
        }
    }
}

fn range(values: &[&Value]) -> (f64, f64) {
    let numbers = values.iter().filter_map(|it| it.as_f64());
    numbers
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), it| (least.min(it), most.max(it)))
}
