//! The truth and players' views, as rows: an entity, its pose, and any other fields as JSON.

use std::collections::BTreeMap;

use botnight_probe::{Change, View};

use super::bounded;
use super::column::{Column, Cursor, Names, Numbers};
use super::pose::{self, Basis, Track};
use crate::error::Damage;

const RESET: u64 = 1;
const HAS_TICK: u64 = 2;
const HAS_OWN: u64 = 4;
const HAS_VIEWER: u64 = 8;

/// What encoder and decoder both know of one peer's table.
#[derive(Default)]
struct Source {
    at_us: u64,
    tick: u64,
    own: u64,
    tracks: BTreeMap<u64, Track>,
}

/// The tables of one channel.
#[derive(Default)]
pub(crate) struct Sources {
    by_peer: BTreeMap<String, Source>,
    /// Whose was told last. Views are told against that server's truth.
    latest: String,
}

#[derive(Default)]
pub(crate) struct Encoder {
    pub(crate) columns: [Column; 12],
    pub(crate) sources: Sources,
    numbers: Numbers,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pub(crate) columns: [Cursor; 12],
    pub(crate) sources: Sources,
    names: Names,
}

impl Sources {
    fn of(&mut self, peer: &str) -> &mut Source {
        if self.latest != peer || self.by_peer.is_empty() {
            peer.clone_into(&mut self.latest);
            self.by_peer.entry(peer.into()).or_default();
        }
        self.by_peer.get_mut(peer).expect("the latest has been added")
    }
}

impl Source {
    fn forget(&mut self, view: &View) {
        if view.reset {
            self.tracks.clear();
        }
        for id in &view.gone {
            self.tracks.remove(id);
        }
    }
}

/// `truth` is none for the truth itself.
fn basis(truth: Option<&Sources>, tick: u64, id: u64) -> Basis<'_> {
    truth.map_or(Basis::Truth(tick), |truth| {
        Basis::View(tick, truth.by_peer.get(&truth.latest).and_then(|it| it.tracks.get(&id)))
    })
}

impl Encoder {
    /// Adds a player's view against `truth`, or with none the truth itself.
    pub(crate) fn add(&mut self, peer: &str, view: &View, truth: Option<&Sources>) {
        let [heads, times, counts, gone, ids, forms, fields, values, corrections @ ..] =
            &mut self.columns;
        let source = self.sources.of(peer);
        let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
        let (has_tick, has_own) = (view.tick.is_some(), view.own.is_some());
        heads.name(&mut self.numbers, peer);
        let flags = flag(view.reset, RESET) | flag(has_tick, HAS_TICK) | flag(has_own, HAS_OWN);
        heads.uint(flags | flag(view.viewer.is_some(), HAS_VIEWER));
        times.delta(&mut source.at_us, view.at_us);
        view.tick.into_iter().for_each(|tick| heads.delta(&mut source.tick, tick));
        view.own.into_iter().for_each(|own| heads.delta(&mut source.own, own));
        view.viewer.into_iter().for_each(|viewer| heads.uint(viewer));
        gone.uint(view.gone.len() as u64);
        let mut last = 0;
        view.gone.iter().for_each(|id| gone.delta(&mut last, *id));
        source.forget(view);

        let (mut last, mut rows) = (0, 0);
        for mut changes in view.changes.chunk_by(|a, b| a.0 == b.0) {
            let id = changes[0].0;
            let (track, basis) =
                (source.tracks.entry(id).or_default(), basis(truth, source.tick, id));
            while !changes.is_empty() {
                let form = track.encode(&mut changes, basis, corrections);
                let count = changes.iter().take_while(|change| !pose::is_part(change)).count();
                let others = changes.split_off(..count).expect("they were just counted");
                ids.delta(&mut last, id);
                forms.uint(form << 1 | u64::from(count > 0));
                if count > 0 {
                    fields.uint(count as u64);
                }
                for Change(_, field, value) in others {
                    fields.name(&mut self.numbers, field);
                    values.bytes(&serde_json::to_vec(value).expect("a value is JSON"));
                }
                rows += 1;
            }
        }
        counts.uint(rows);
    }
}

impl Decoder {
    /// The next peer and its view. `truth` is as it was for the encoder.
    pub(crate) fn next(&mut self, truth: Option<&Sources>) -> Result<(String, View), Damage> {
        let [heads, times, counts, gone, ids, forms, fields, values, corrections @ ..] =
            &mut self.columns;
        let (peer, flags) = (heads.name(&mut self.names)?, heads.uint()?);
        let (source, mut view) = (self.sources.of(&peer), View::default());
        view.reset = flags & RESET != 0;
        view.at_us = times.delta(&mut source.at_us)?;
        view.tick = (flags & HAS_TICK != 0).then(|| heads.delta(&mut source.tick)).transpose()?;
        view.own = (flags & HAS_OWN != 0).then(|| heads.delta(&mut source.own)).transpose()?;
        view.viewer = (flags & HAS_VIEWER != 0).then(|| heads.uint()).transpose()?;
        let mut last = 0;
        for _ in 0..bounded(gone.uint()?)? {
            view.gone.push(gone.delta(&mut last)?);
        }
        source.forget(&view);

        let (mut last, rows) = (0, bounded(counts.uint()?)?);
        view.changes.reserve(rows.min(1024) * 3);
        for _ in 0..rows {
            let (id, form) = (ids.delta(&mut last)?, forms.uint()?);
            let (track, basis) =
                (source.tracks.entry(id).or_default(), basis(truth, source.tick, id));
            track.decode((id, form >> 1), basis, corrections, &mut view.changes)?;
            let others = if form & 1 == 1 { fields.uint()? } else { 0 };
            bounded(others.saturating_add(view.changes.len() as u64))?;
            for _ in 0..others {
                let field = fields.name(&mut self.names)?;
                let value = serde_json::from_slice(&values.bytes()?);
                let value = value.map_err(|_| Damage("a field's value is not JSON"))?;
                view.changes.push(Change(id, field.into(), value));
            }
        }
        bounded(source.tracks.len() as u64)?;
        Ok((peer, view))
    }
}
