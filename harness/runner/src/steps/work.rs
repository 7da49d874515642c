//! The steps that hold no others: what each does as it begins, and what it then waits for.

use botnight_events::Finding;
use botnight_scenarios::StepKind;

use super::action::{self, Acting};
use super::condition::{Aim, Watching};
use super::converge::Converging;
use super::start::Starting;
use super::{Progress, Status, failure};
use crate::engine::{Cast, PeerId, arguments};
use crate::time::micros;

/// What a step that holds no others is waiting for.
pub(super) enum Work<'a> {
    Acting(Acting<'a>),
    Watching(Watching<'a>),
    Converging(Converging),
    Starting(Starting<'a>),
    /// The end of these lives.
    Exits(Vec<(PeerId, u64)>),
    /// The end of a pause, or of these lives.
    Paused(Vec<(PeerId, u64)>, u64),
    Until(u64),
}

impl<'a> Work<'a> {
    pub(super) fn begin(kind: &'a StepKind, cast: &mut Cast<'a>) -> Result<Self, Box<Finding>> {
        let now = cast.now();
        Ok(match kind {
            StepKind::Do {
                peers,
                action,
                args,
                is_checked,
                refused,
                timeout,
                background,
                any_outcome,
                leaves,
            } => {
                let terms = action::Terms {
                    refused,
                    timeout: *timeout,
                    background: *background,
                    any_outcome: *any_outcome,
                    leaves: *leaves,
                };
                let actors = if *any_outcome { ready(cast, peers) } else { running(cast, peers)? };
                let orders = actors.into_iter().map(|id| {
                    let args = arguments(cast, id, action, args, *is_checked);
                    args.map(|args| (id, args)).map_err(|why| failure(cast, id, why))
                });
                let orders = orders.collect::<Result<Vec<_>, _>>()?;
                Self::Acting(Acting::begin(cast, action, &orders, terms))
            }
            StepKind::Expect { condition, within } => {
                Self::Watching(Watching::new(cast, condition, Aim::Expect, *within))
            }
            StepKind::Hold { condition, duration } => {
                Self::Watching(Watching::new(cast, condition, Aim::Hold, *duration))
            }
            StepKind::Let { name, value } => {
                Self::Watching(Watching::new(cast, value, Aim::Keep(name), Default::default()))
            }
            StepKind::Converge { within, tolerance } => {
                Self::Converging(Converging::new(cast, micros(*within), *tolerance))
            }
            StepKind::Wait(duration) => Self::Until(now + micros(*duration)),
            StepKind::Start { peers, refused } => Self::Starting(
                Starting::new(cast, cast.ids(peers), refused.as_ref()).launched(cast),
            ),
            StepKind::Stop { peers, by } => {
                Self::Exits(each(cast.ids(peers), cast, |cast, id| cast.stop(id, by)))
            }
            StepKind::Kill { peers } => Self::Exits(each(cast.ids(peers), cast, Cast::kill)),
            StepKind::Pause { peers, duration, .. } => {
                let until = now + micros(*duration);
                let lives = each(running(cast, peers)?, cast, |cast, id| cast.pause(id, until));
                Self::Paused(lives, until)
            }
            StepKind::Link { peers, spec } => {
                each(cast.ids(peers), cast, |cast, id| cast.set_link(id, spec));
                Self::Until(now)
            }
            StepKind::Console { peers, line } => {
                each(running(cast, peers)?, cast, |cast, id| cast.type_line(id, line));
                Self::Until(now)
            }
            StepKind::Together(_) | StepKind::Repeat { .. } | StepKind::Measure { .. } => {
                unreachable!("a step that holds others has no work of its own")
            }
        })
    }

    pub(super) fn poll(&mut self, cast: &mut Cast<'a>) -> Progress {
        let ended = |cast: &Cast, lives: &[(PeerId, u64)]| {
            lives.iter().all(|&(id, life)| cast.members[id].living(life).is_none())
        };
        match self {
            Self::Acting(acting) => acting.poll(cast),
            Self::Watching(watching) => watching.poll(cast),
            Self::Converging(converging) => converging.poll(cast),
            Self::Starting(starting) => starting.poll(cast),
            Self::Exits(lives) => Ok(Status::done_if(ended(cast, lives))),
            Self::Paused(lives, us) => Ok(Status::done_if(ended(cast, lives) || cast.reached(*us))),
            Self::Until(at_us) => Ok(Status::done_if(cast.reached(*at_us))),
        }
    }

    /// Whether it was done at `now` only because its peers had been sent away.
    pub(super) fn is_cut_off(&self, now: u64) -> bool {
        match self {
            Self::Acting(acting) => acting.is_cut_off,
            Self::Paused(_, until_us) => now < *until_us,
            _ => false,
        }
    }
}

/// Does something to each peer, and gives the lives that it was done to.
fn each<'a>(
    ids: Vec<PeerId>,
    cast: &mut Cast<'a>,
    act: impl Fn(&mut Cast<'a>, PeerId),
) -> Vec<(PeerId, u64)> {
    ids.iter().for_each(|&id| act(cast, id));
    ids.into_iter().map(|id| (id, cast.members[id].lives)).collect()
}

/// The peers of a step that needs them all to be running.
fn running(cast: &Cast, names: &[String]) -> Result<Vec<PeerId>, Box<Finding>> {
    let ids = cast.ids(names);
    match ids.iter().find(|&&id| cast.members[id].life.is_none()) {
        Some(&id) => Err(failure(cast, id, cast.members[id].absence())),
        None => Ok(ids),
    }
}

/// Those of some peers that can play.
fn ready(cast: &Cast, peers: &[String]) -> Vec<PeerId> {
    cast.ids(peers).into_iter().filter(|&id| cast.members[id].is_responsive()).collect()
}
