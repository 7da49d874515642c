//! An entity as it was last published: when each part changed, and what each viewer has of it.

use sim_shared::{Defect, Tick};

use sim_shared::entity::{Entity, Kind, Status};
use sim_shared::message::Update;

use crate::world::World;

#[derive(Clone)]
pub(super) struct Published {
    /// None once it is despawned.
    entity: Option<Entity>,
    /// Read only under [`Defect::LateJoinStale`].
    first_status: Status,
    pose_changed: Tick,
    status_changed: Tick,
    private_changed: Tick,
    /// The last change that could not wait for the kind's turn.
    pushed: Tick,
    /// The last change of any part.
    changed: Tick,
    /// By seat.
    watches: Vec<Watch>,
}

/// What one viewer has of one entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Watch {
    Unseen,
    /// Its spawn has been sent since this tick.
    Appearing(Tick),
    /// The viewer has all of it as of this tick.
    Known(Tick),
    /// Its despawn has been sent since this tick.
    Leaving(Tick),
}

/// What a viewer must be told of an entity.
pub(super) enum Changes {
    Gone,
    /// And whether it must be sent again until acknowledged.
    Update(Update, bool),
}

impl Published {
    pub(super) fn new(entity: &Entity, tick: Tick) -> Self {
        Self {
            entity: Some(entity.clone()),
            first_status: entity.status,
            pose_changed: tick,
            status_changed: tick,
            private_changed: tick,
            pushed: tick,
            changed: tick,
            watches: Vec::new(),
        }
    }

    /// Notes what differs in the entity as it is now.
    pub(super) fn refresh(&mut self, now: Option<&Entity>, tick: Tick) {
        let (Some(old), Some(new)) = (&mut self.entity, now) else {
            self.entity = None;
            return;
        };
        if old.pose != new.pose {
            (old.pose, self.pose_changed) = (new.pose, tick);
        }
        if old.status != new.status {
            (old.status, self.status_changed, self.pushed) = (new.status, tick, tick);
        }
        if old.private != new.private {
            old.private.clone_from(&new.private);
            self.private_changed = tick;
        }
        self.changed = self.pose_changed.max(self.status_changed).max(self.private_changed);
    }

    pub(super) fn entity(&self) -> Option<&Entity> {
        self.entity.as_ref()
    }

    /// Whether its owner has news that cannot wait.
    pub(super) fn is_urgent(&self, tick: Tick) -> bool {
        self.private_changed == tick || self.pushed == tick
    }

    pub(super) fn is_needed(&self) -> bool {
        self.entity.is_some() || self.watches.iter().any(|watch| *watch != Watch::Unseen)
    }

    pub(super) fn is_known_at(&self, seat: usize) -> bool {
        matches!(self.watches.get(seat), Some(Watch::Known(_)))
    }

    pub(super) fn vacate(&mut self, seat: usize) {
        *self.watch(seat) = Watch::Unseen;
    }

    /// The viewer has applied this entity's news of `tick`.
    pub(super) fn acknowledge(&mut self, seat: usize, tick: Tick) {
        let watch = self.watch(seat);
        match *watch {
            Watch::Appearing(since) | Watch::Known(since) if tick >= since => {
                *watch = Watch::Known(tick)
            }
            Watch::Leaving(since) if tick >= since => *watch = Watch::Unseen,
            _ => {}
        }
    }

    /// A quick way to tell that there is no [`Self::news`], as is so of most entities in most frames.
    pub(super) fn is_settled(&self, seat: usize, in_view: bool) -> bool {
        let is_streamed = || self.entity().is_some_and(|entity| entity.name().is_some());
        match self.watches.get(seat) {
            None | Some(Watch::Unseen) => !in_view,
            Some(Watch::Known(known)) => in_view && self.changed <= *known && !is_streamed(),
            Some(Watch::Appearing(_) | Watch::Leaving(_)) => false,
        }
    }

    pub(super) fn news(
        &mut self,
        seat: usize,
        in_view: bool,
        is_owner: bool,
        world: &World,
    ) -> Option<Changes> {
        let (watch, tick) = (self.watch(seat), world.tick);
        *watch = match (*watch, in_view) {
            (Watch::Unseen | Watch::Leaving(_), true) => Watch::Appearing(tick),
            (Watch::Appearing(_) | Watch::Known(_), false) => Watch::Leaving(tick),
            (unchanged, _) => unchanged,
        };
        match *watch {
            Watch::Unseen => None,
            Watch::Leaving(_) => Some(Changes::Gone),
            Watch::Appearing(_) => self.changes_since(None, is_owner, world),
            Watch::Known(known) => {
                if world.planted(Defect::LostLastUpdate) {
                    *watch = Watch::Known(tick);
                }
                self.changes_since(Some(known), is_owner, world)
            }
        }
    }

    fn changes_since(&self, known: Option<Tick>, is_owner: bool, world: &World) -> Option<Changes> {
        let entity = self.entity.as_ref()?;
        let is_new = |changed: Tick| known.is_none_or(|known| changed > known);
        // Players are streamed, also when still, so their pose needs no acknowledgement.
        let is_streamed = matches!(entity.kind, Kind::Player(_));
        let is_due = entity.kind.is_due(world.tick) || is_new(self.pushed);
        let pose = !is_owner && is_due && (is_streamed || is_new(self.pose_changed));
        let status = is_new(self.status_changed);
        let private =
            (is_owner || world.planted(Defect::PrivateStateLeak)) && is_new(self.private_changed);
        if !(pose || status || private) {
            return None;
        }
        let is_stale = known.is_none() && world.planted(Defect::LateJoinStale);
        let update = Update {
            id: entity.id,
            kind: known.is_none().then(|| Box::new(entity.kind.clone())),
            pose: pose.then(|| entity.pose.into()),
            status: status
                .then(|| Box::new(if is_stale { self.first_status } else { entity.status })),
            private: private.then(|| entity.private.clone()).flatten(),
        };
        Some(Changes::Update(update, status || private || !is_streamed))
    }

    fn watch(&mut self, seat: usize) -> &mut Watch {
        if self.watches.len() <= seat {
            self.watches.resize(seat + 1, Watch::Unseen);
        }
        &mut self.watches[seat]
    }
}
