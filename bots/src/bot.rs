//! Running actions, a little between each frame and the next.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use sim_client::Client;

use crate::Action;
use crate::hands::{Hands, Outcome};

type Task = Pin<Box<dyn Future<Output = Outcome>>>;

/// Plays for one peer. If several actions steer at once, the last one started wins.
pub struct Bot {
    hands: Hands,
    tasks: Vec<(u64, Task)>,
}

impl Bot {
    /// A bot whose every choice follows from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { hands: Hands::new(seed), tasks: Vec::new() }
    }

    /// Begins an action. It waits if the player is not ready.
    pub fn start(&mut self, id: u64, action: Action) {
        self.tasks.push((id, Box::pin(action.perform(self.hands.clone()))));
    }

    /// Abandons an action, and says whether it was running.
    pub fn cancel(&mut self, id: u64) -> bool {
        self.tasks.extract_if(.., |(task, _)| *task == id).count() > 0
    }

    /// Plays until the next frame, and gives the actions that have ended. `partings` counts the
    /// connections that the player has lost.
    pub fn step(&mut self, client: &mut Client, partings: u32) -> Vec<(u64, Outcome)> {
        let mut ended = Vec::new();
        if !self.tasks.is_empty() {
            self.hands.borrowing(client, partings, || {
                self.tasks.retain_mut(|(id, task)| {
                    let Poll::Ready(outcome) =
                        task.as_mut().poll(&mut Context::from_waker(Waker::noop()))
                    else {
                        return true;
                    };
                    ended.push((*id, outcome));
                    false
                });
            });
        }
        ended
    }
}
