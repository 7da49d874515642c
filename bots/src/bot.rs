//! Running actions, a little between each frame and the next.

use std::task::{Context, Poll, Waker};

use sim_client::Client;
use sim_shared::systems::abilities::Ability;
use strum::VariantArray;

use crate::Action;
use crate::context::{BotContext, Outcome};
use crate::skill::Task;

/// Plays for one peer. If several actions steer at once, the last one started wins.
pub struct Bot {
    ctx: BotContext,
    tasks: Vec<(u64, Task)>,
    /// An action that was abandoned may have left a button down.
    has_cancelled: bool,
}

impl Bot {
    /// A bot whose every choice follows from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { ctx: BotContext::new(seed), tasks: Vec::new(), has_cancelled: false }
    }

    /// Begins an action. It waits if the player is not ready.
    pub fn start(&mut self, id: u64, action: Action) {
        self.tasks.push((id, action.perform(self.ctx.clone())));
    }

    /// Abandons an action, and says whether it was running.
    pub fn cancel(&mut self, id: u64) -> bool {
        self.has_cancelled = true;
        self.tasks.extract_if(.., |(task, _)| *task == id).count() > 0
    }

    /// Plays until the next frame, and gives the actions that have ended. `partings` counts the
    /// connections that the player has lost.
    pub fn step(&mut self, client: &mut Client, disconnects: u32) -> Vec<(u64, Outcome)> {
        if std::mem::take(&mut self.has_cancelled) {
            Ability::VARIANTS.iter().for_each(|ability| client.release(*ability));
        }
        let mut ended = Vec::new();
        if !self.tasks.is_empty() {
            self.ctx.borrowing(client, disconnects, || {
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
