//! `view.html`: a run as a film that can be scrubbed, in one file that needs no other.
//!
//! A [`Film`] turns events into each entity's values over time, so the page can show any moment
//! without playing up to it. `web/` holds the page, and `web/film.js` reads what is written here.

mod page;
mod series;
mod story;
mod track;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use botnight_events::{Event, Metric, Picture, RunInfo, Verdict, What};
use botnight_probe::View;
use botnight_recording::{Bulk, Recording};
use serde::{Serialize, Serializer};
use series::{Grain, Thinning};
use story::Story;
use track::Track;

use crate::plot::Trace;

/// A film is thinned until it has no more points than this, which is 1 or 2 MB of page.
const MOST_POINTS: usize = 500_000;
const COARSEST: Grain = Grain(20);

/// The first few findings, and the end, keep every detail from this long before to just after.
const SHARP_MS: u64 = 4000;
const SHARP_FINDINGS: usize = 4;

const MOST_MAPS: usize = 64;
const PLOTTED: [Metric; 2] = [Metric::FrameOwnMs, Metric::UpdateGapMs];

/// One run, ready to be a page. The longer the run, the more it is thinned, so its size is bounded.
#[derive(Debug, Default)]
pub struct Film {
    run: RunInfo,
    ending: Option<(Verdict, Option<String>)>,
    is_cut: bool,
    length_ms: u64,
    maps: BTreeMap<String, Arc<Picture>>,
    truths: BTreeMap<String, Track>,
    views: BTreeMap<String, Track>,
    plots: BTreeMap<Metric, BTreeMap<String, Trace>>,
    story: Story,
    grain: Grain,
    sharp: Vec<Range<u64>>,
    /// Up to when the tracks have their grain, and how many changes they have taken since.
    thinned_ms: u64,
    unthinned: usize,
}

impl Film {
    /// The film of all that a recording holds.
    pub fn of(recording: &Recording) -> Result<Self, botnight_recording::Error> {
        let mut film = Self { is_cut: recording.is_cut(), ..Self::default() };
        for event in recording.events().without(&[Bulk::Inputs]) {
            film.add(&event?);
        }
        Ok(film)
    }

    fn add(&mut self, event: &Event) {
        self.length_ms = self.length_ms.max(event.at_us / 1000);
        self.story.add(event);
        match &event.what {
            What::RunStarted(info) => self.run = info.clone(),
            What::RunEnded { verdict, note, .. } => self.ending = Some((*verdict, note.clone())),
            What::Map(picture) if self.maps.len() < MOST_MAPS => {
                self.maps.insert(picture.name.clone(), picture.clone());
            }
            What::Truth { peer, view } => self.unthinned += follow(&mut self.truths, peer, view),
            What::View { peer, view } => self.unthinned += follow(&mut self.views, peer, view),
            // A server's last truth stays, since a crash is what one has come to see.
            What::PeerExited { peer, .. } if !self.truths.contains_key(peer) => {
                self.views.get_mut(peer).into_iter().for_each(|view| view.end(self.length_ms));
            }
            What::Samples { peer, metric, samples } if PLOTTED.contains(metric) => {
                let trace = self.plots.entry(*metric).or_default().entry(peer.clone()).or_default();
                samples.iter().for_each(|sample| trace.add(sample));
            }
            What::Finding(finding) if self.sharp.len() < SHARP_FINDINGS => {
                let at_ms = finding.when_us / 1000;
                self.sharp.push(at_ms.saturating_sub(SHARP_MS)..at_ms + SHARP_MS / 4);
            }
            _ => {}
        }
        if self.unthinned > MOST_POINTS {
            self.thin();
        }
    }

    fn thin(&mut self) {
        // A check may take a while to be sure of a finding, so the last stretch stays sharp.
        let recent_ms = self.length_ms.saturating_sub(2 * SHARP_MS);
        let sharp = Vec::from_iter(self.sharp.iter().cloned().chain(Some(recent_ms..u64::MAX)));
        let mut from_ms = std::mem::replace(&mut self.thinned_ms, recent_ms);
        self.unthinned = 0;
        loop {
            let thinning = Thinning { grain: self.grain, from_ms, sharp: &sharp };
            let tracks = self.truths.values_mut().chain(self.views.values_mut());
            let points: usize = tracks.map(|track| track.thin(&thinning)).sum();
            if points <= MOST_POINTS || self.grain == COARSEST {
                break;
            }
            (self.grain, from_ms) = (Grain(self.grain.0 + 1), 0);
        }
    }
}

/// Gives how much was added.
fn follow(tracks: &mut BTreeMap<String, Track>, peer: &str, view: &View) -> usize {
    tracks.entry(peer.into()).or_default().add(view);
    1 + view.changes.len()
}

/// Writes a map without its keys.
fn values<S: Serializer>(
    map: &BTreeMap<impl Ord, impl Serialize>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}
