//! Building maps without anyone noticing: terrain on a worker, and the rest a slice a frame.

use std::collections::VecDeque;
use std::time::Instant;

use sim_shared::Defect;
use sim_shared::content::MapId;
use sim_shared::map::{Atlas, Build};

use super::worker::Worker;
use crate::Pace;

pub(super) struct Builder {
    atlas: Atlas,
    /// Maps that are wanted and not finished, and how many of them the worker has been given.
    queue: VecDeque<MapId>,
    given: usize,
    terrain: Worker<MapId, Build>,
    /// The first in the queue, once it has its terrain.
    building: Option<Build>,
}

impl Builder {
    pub(super) fn new() -> Self {
        let terrain = Worker::new(Build::terrain);
        Self { atlas: Atlas::default(), queue: VecDeque::new(), given: 0, terrain, building: None }
    }

    pub(super) fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    pub(super) fn need(&mut self, map: MapId) -> bool {
        let is_built = self.atlas.get(map).is_some();
        if !is_built && !self.queue.contains(&map) {
            self.queue.push_back(map);
        }
        is_built
    }

    pub(super) fn build(&mut self, pace: Pace, defect: Option<Defect>) {
        let Pace::Sliced(slice) = pace else {
            self.queue.drain(..).for_each(|map| _ = self.atlas.whole(map));
            return;
        };
        self.queue.range(self.given..).for_each(|map| self.terrain.give(*map));
        self.given = self.queue.len();
        self.building.iter_mut().for_each(|build| build.resume(defect));
        let Some(mut build) = self.building.take().or_else(|| self.terrain.take()) else { return };
        let until = Instant::now() + slice;
        while build.step() {
            if Instant::now() >= until {
                self.building = Some(build);
                return;
            }
        }
        self.atlas.insert(build.finish());
        self.queue.pop_front();
        self.given -= 1;
    }
}
