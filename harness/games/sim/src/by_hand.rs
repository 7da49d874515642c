//! Playing from the console, with no runner: typed actions go to the bot, one after another.

use std::collections::VecDeque;

use botnight_probe::{Action, ArgKind, Args, Down, Outcome, Up};
use serde_json::{Value, json};
use sim_shell::{Level, Machine, Node, NodeState};

use crate::vocabulary;

/// The action of `--play`, which gives way to typed ones.
const FREE_PLAY: u64 = 0;
const TYPED: u64 = 1;

pub(crate) struct ByHand {
    plays_freely: bool,
    /// Lines that wait for the typed action before them, so that a piped script runs in order.
    queue: VecDeque<Down>,
    /// The name of the typed action that is running.
    running: Option<String>,
    is_playing: bool,
}

impl ByHand {
    pub(crate) fn new(plays_freely: bool) -> Self {
        Self { plays_freely, queue: VecDeque::new(), running: None, is_playing: false }
    }

    pub(crate) fn read(&mut self, node: &mut Node<impl Machine>, line: &str) {
        let mut words = line.split_whitespace();
        let command = words.next().unwrap_or_default().to_lowercase();
        let action = vocabulary::actions()
            .into_iter()
            .find(|action| action.name == command && node.client().is_some());
        match (action, command.as_str()) {
            (Some(action), _) => self.queue.push_back(Down::Run {
                id: TYPED,
                args: arguments(&action, words),
                action: action.name,
            }),
            (None, "state") => self.queue.push_back(Down::State { id: TYPED }),
            (None, "stop") if self.running.is_some() || !self.queue.is_empty() => {
                self.queue.push_back(Down::Stop)
            }
            (None, _) => node.console(line),
        }
    }

    pub(crate) fn orders(&mut self) -> impl Iterator<Item = Down> + use<> {
        let next = self.queue.pop_front_if(|_| self.running.is_none());
        if let Some(Down::Run { action, .. }) = &next {
            self.running = Some(action.clone());
        }
        let should_play = self.plays_freely && self.running.is_none();
        let change =
            (std::mem::replace(&mut self.is_playing, should_play) != should_play).then(|| {
                let args = Args::from_iter([("for".into(), json!(u32::MAX))]);
                if should_play {
                    Down::Run { id: FREE_PLAY, action: "play".into(), args }
                } else {
                    Down::Cancel { id: FREE_PLAY }
                }
            });
        change.into_iter().chain(next)
    }

    pub(crate) fn show(&mut self, node: &mut Node<impl Machine>, reply: Up) {
        let line = match reply {
            Up::State { state, .. } => state.to_string(),
            Up::Ended { id: TYPED, outcome } => {
                let action = self.running.take().unwrap_or_default();
                match outcome {
                    Outcome::Refused(reason) => format!("{action}: refused: {reason}"),
                    Outcome::Failed(reason) => format!("{action}: {reason}"),
                    _ => format!("{action}: done"),
                }
            }
            // A client that has been sent away has nothing left to do.
            Up::Unready { .. }
                if node.server().is_none() && matches!(node.state(), NodeState::Out(_)) =>
            {
                return node.stop("sent away");
            }
            _ => return,
        };
        node.machine_mut().log(Level::Info, &line);
    }
}

/// Reads `key=value` words. A word without a key is the action's first argument.
fn arguments<'a>(action: &Action, words: impl Iterator<Item = &'a str>) -> Args {
    let first = action.args.first().map_or("argument", |arg| &arg.name);
    let argument = |word: &str| {
        let (key, text) = word.split_once('=').unwrap_or((first, word));
        let value = match action.args.iter().find(|arg| arg.name == key).map(|arg| arg.kind) {
            Some(ArgKind::Texts) => Some(text.split(',').collect()),
            Some(ArgKind::Duration) => {
                humantime::parse_duration(text).ok().map(|time| time.as_secs_f64().into())
            }
            Some(ArgKind::Text | ArgKind::Player) => None,
            _ => serde_json::from_str::<Value>(text).ok(),
        };
        (key.into(), value.unwrap_or_else(|| text.into()))
    };
    words.map(argument).collect()
}
