//! A player is animated on one peer, and slides about in one pose on another.

use std::collections::{BTreeMap, BTreeSet};

use botnight_probe::{Role, Snapshot};

use super::super::World;
use super::super::diagnostic::Diagnostic;
use super::super::history::RECENT_US;
use super::super::names::Key;
use super::CHECK;
use crate::engine::{PeerId, RunState};

/// In how many snapshots one peer must have changed an animation that another never has.
const LEAST_CHANGES: u32 = 4;

/// Both are by peer and path.
#[derive(Default)]
pub(super) struct Animations {
    /// The nodes that have been seen to move, other than as they were spawned.
    moving: BTreeSet<(PeerId, String)>,
    /// The others, that some other peer has animated.
    still: BTreeMap<(PeerId, String), Missed>,
}

/// The changes that one peer has not followed.
struct Missed {
    animator: PeerId,
    first_us: u64,
    count: u32,
}

impl Animations {
    /// Takes in the newest snapshot of `id`, and gives what that peer should have followed by now.
    pub(super) fn add(
        &mut self,
        state: &RunState,
        world: &World,
        id: PeerId,
        snapshot: &Snapshot,
    ) -> Vec<Diagnostic> {
        for path in snapshot.animated.iter().chain(&snapshot.posed) {
            if is_watching(state, world, id, path) {
                self.still.remove(&(id, path.clone()));
                self.moving.insert((id, path.clone()));
            }
        }
        snapshot.animated.iter().for_each(|path| self.count_misses(state, world, id, path));
        let is_due = |(peer, path): &(PeerId, String), missed: &mut Missed| {
            *peer == id && is_watching(state, world, id, path) && missed.is_due(state, id)
        };
        let due = self.still.extract_if(.., is_due);
        due.map(|((_, path), it)| diagnostic(state, [it.animator, id], &path)).collect()
    }

    /// The names of those that would have been findings, had the run outlasted its links' delays.
    pub(super) fn undecided(&self) -> impl Iterator<Item = String> {
        let suspect = self.still.iter().filter(|(_, it)| it.count >= LEAST_CHANGES);
        suspect.map(|((_, path), _)| Key::new(path, None).name())
    }

    /// A change during a stall may never be sent, and a paused game shows none.
    fn count_misses(&mut self, state: &RunState, world: &World, animator: PeerId, path: &str) {
        let now = state.now();
        let others = world.members(state).into_iter().filter(|it| it.0 != animator);
        for (peer, _) in others.filter(|(_, tree)| tree.paused_since_us.is_none()) {
            let (entry, from_us) = ((peer, path.into()), now.saturating_sub(RECENT_US));
            if !self.moving.contains(&entry)
                && is_watching(state, world, peer, path)
                && state.metrics.stall_time(&[animator, peer], from_us, now, now).total_us == 0
            {
                let first = Missed { animator, first_us: now, count: 0 };
                self.still.entry(entry).or_insert(first).count += 1;
            }
        }
    }
}

impl Missed {
    fn is_due(&self, state: &RunState, watcher: PeerId) -> bool {
        let (peers, now) = ([self.animator, watcher], state.now());
        self.count >= LEAST_CHANGES && {
            let stalls = state.metrics.stall_time(&peers, self.first_us, now, now);
            now >= self.first_us + RECENT_US + stalls.lag_us + stalls.held_up_us()
        }
    }
}

/// Whether a peer has a screen, and has had a node for long enough to have set it up.
fn is_watching(state: &RunState, world: &World, id: PeerId, path: &str) -> bool {
    let Some(tree) = &world.peers[id] else { return false };
    let since_us = tree.node(path).and(tree.changed_us(&Key::new(path, None)));
    state.peers[id].spec.role != Role::Dedicated
        && since_us.is_some_and(|us| us + RECENT_US <= tree.at_us)
}

fn diagnostic(state: &RunState, [animator, watcher]: [PeerId; 2], path: &str) -> Diagnostic {
    let (key, name) = (Key::new(path, None), state.peers[animator].name());
    let cause = format!("{} is not animated on every peer", key.name());
    let detail = format!("never changes the animation of {key}, as {name} keeps doing");
    Diagnostic::new((CHECK, "not-animated"), watcher, cause, detail).about(&key)
}
