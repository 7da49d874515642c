//! What a skill has to work with: the view, the controls, requests and waits.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use std::{fmt, mem};

use glam::Vec2;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sim_client::{Client, Ticket};
use sim_shared::content::ItemKind;
use sim_shared::entity::{Entity, EntityId, Private};
use sim_shared::map::Map;
use sim_shared::request::{Refusal, Request};
use sim_shared::sheet::{Item, ItemId};

use crate::memory::Memory;

/// How an action ended.
pub type Outcome<T = ()> = Result<T, ActionError>;

/// Why an action did not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ActionError {
    /// The server said no.
    Refused(Refusal),
    /// The bot could not, for this reason.
    Failed(String),
}

pub(crate) fn failed(reason: impl fmt::Display) -> ActionError {
    ActionError::Failed(reason.to_string())
}

/// A skill's hold on the game. Skill code only ever runs while the player is ready.
#[derive(Clone)]
pub(crate) struct BotContext(Rc<Shared>);

struct Shared {
    /// The peer's own for the length of a step, and an empty one between steps.
    client: RefCell<Client>,
    disconnects: Cell<u32>,
    rng: RefCell<ChaCha8Rng>,
    memory: RefCell<Memory>,
}

/// What the player sees.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) client: &'a Client,
    pub(crate) me: &'a Entity,
    pub(crate) own: &'a Private,
    pub(crate) map: &'a Arc<Map>,
}

impl BotContext {
    pub(crate) fn new(seed: u64) -> Self {
        let rng = RefCell::new(ChaCha8Rng::seed_from_u64(seed));
        let (client, disconnects, memory) = Default::default();
        Self(Rc::new(Shared { client, disconnects, rng, memory }))
    }

    pub(crate) fn borrowing(&self, client: &mut Client, disconnects: u32, step: impl FnOnce()) {
        self.0.disconnects.set(disconnects);
        mem::swap(&mut *self.0.client.borrow_mut(), client);
        step();
        mem::swap(&mut *self.0.client.borrow_mut(), client);
    }

    pub(crate) fn see<T>(&self, look: impl FnOnce(View) -> T) -> T {
        let client = &*self.0.client.borrow();
        let view =
            || Some(View { client, me: client.me()?, own: client.private()?, map: client.map()? });
        look(view().expect("skills run only while the player is ready"))
    }

    pub(crate) fn press<T>(&self, control: impl FnOnce(&mut Client) -> T) -> T {
        control(&mut self.0.client.borrow_mut())
    }

    pub(crate) fn roll<T>(&self, dice: impl FnOnce(&mut ChaCha8Rng) -> T) -> T {
        dice(&mut self.0.rng.borrow_mut())
    }

    pub(crate) fn recall<T>(&self, think: impl FnOnce(&mut Memory) -> T) -> T {
        think(&mut self.0.memory.borrow_mut())
    }

    pub(crate) fn now(&self) -> Duration {
        self.0.client.borrow().now()
    }

    /// Lets a frame go by, or more while the player is not ready.
    pub(crate) async fn frame(&self) -> Outcome {
        let (disconnects, mut has_yielded) = (self.0.disconnects.get(), false);
        poll_fn(|_| {
            if self.0.disconnects.get() != disconnects {
                Poll::Ready(Err(failed("lost the server")))
            } else if mem::replace(&mut has_yielded, true) && self.0.client.borrow().is_ready() {
                Poll::Ready(Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await
    }

    pub(crate) async fn until(&self, mut condition: impl FnMut(View) -> bool) -> Outcome {
        while !self.see(&mut condition) {
            self.frame().await?;
        }
        Ok(())
    }

    /// Waits until the server has heard all that the player has done, and its reply is in view.
    pub(crate) async fn sync(&self) -> Outcome {
        let now = self.now();
        self.until(|view| view.client.is_fresher_than(now)).await
    }

    /// Waits until the player is ready and up to date, through any number of reconnections.
    pub(crate) async fn catch_up(&self) {
        while self.frame().await.is_err() || self.sync().await.is_err() {}
    }

    /// Runs a skill for at most `limit`, and gives nothing if that was not long enough.
    pub(crate) async fn within<T>(
        &self,
        limit: Duration,
        skill: impl Future<Output = T>,
    ) -> Option<T> {
        let (deadline, mut skill) = (self.now().saturating_add(limit), pin!(skill));
        poll_fn(|context| match skill.as_mut().poll(context) {
            Poll::Pending if self.now() >= deadline && self.0.client.borrow().is_ready() => {
                Poll::Ready(None)
            }
            poll => poll.map(Some),
        })
        .await
    }

    /// Makes a request, and waits until its outcome is in view.
    pub(crate) async fn ask(&self, request: Request) -> Outcome {
        self.ask_through(self.see(|view| view.me.id), request).await
    }

    pub(crate) async fn ask_through(&self, actor: EntityId, request: Request) -> Outcome {
        let name = (&request).into();
        let ticket = self.press(|client| client.request(actor, request));
        self.hear_back(name, ticket).await
    }

    /// Waits until the outcome of a request of this kind is in view.
    pub(crate) async fn hear_back(&self, name: &'static str, ticket: Ticket) -> Outcome {
        loop {
            self.frame().await?;
            if let Some(answer) = self.see(|view| view.client.answer(ticket)) {
                self.recall(|memory| memory.hear(name, answer));
                return answer.map_err(ActionError::Refused);
            }
        }
    }

    pub(crate) fn player(&self, name: &str) -> Outcome<EntityId> {
        self.see(|view| view.player(name).map(|player| player.id))
    }
}

impl<'a> View<'a> {
    /// The other entities on the player's own map.
    pub(crate) fn around(self) -> impl Iterator<Item = &'a Entity> {
        let others = self.client.others().map(|replica| replica.entity());
        others.filter(move |entity| entity.status.zone == self.me.status.zone)
    }

    /// The nearest of them that is `wanted` and that there is a way to.
    pub(crate) fn nearest(self, wanted: impl Fn(&Entity) -> bool) -> Option<&'a Entity> {
        let distance = |entity: &Entity| entity.at().distance_squared(self.me.at());
        let found = self.around().filter(|entity| wanted(entity) && self.can_reach(entity.at()));
        found.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    pub(crate) fn can_reach(self, place: Vec2) -> bool {
        self.map.connects(Map::cell(self.me.at()), Map::cell(place))
    }

    pub(crate) fn player(self, name: &str) -> Outcome<&'a Entity> {
        let found = self.around().chain([self.me]).find(|entity| entity.name() == Some(name));
        found.ok_or_else(|| failed(format!("sees no player called {name:?} in {}", self.map.id())))
    }

    /// An item from the bag for each kind.
    pub(crate) fn pick(self, kinds: &[ItemKind]) -> Vec<ItemId> {
        pick(&self.own.sheet.bag, kinds)
    }

    /// The server's wall clock.
    pub(crate) fn world_time(self) -> Duration {
        self.client.world_time().unwrap_or_default()
    }

    pub(crate) fn alive(self) -> Outcome {
        if self.me.status.dead { Err(failed("is dead")) } else { Ok(()) }
    }
}

/// One of `items` for each kind. For one that is not there it names an item that does not exist, so
/// that it is the server that says no.
pub(crate) fn pick(items: &[Item], kinds: &[ItemKind]) -> Vec<ItemId> {
    let mut picked = Vec::new();
    for kind in kinds {
        let found = items.iter().find(|item| item.kind == *kind && !picked.contains(&item.id));
        picked.push(found.map_or(ItemId(0), |item| item.id));
    }
    picked
}
