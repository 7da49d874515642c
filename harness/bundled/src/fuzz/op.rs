//! What a case is made of. Each operation is one step of a scenario.

use std::time::Duration;

use botnight_bots::Raw;
use sim_shared::FRAME;
use toml::{Table, Value};

/// One thing that happens in a case. Seats number an opening's players.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Op {
    /// A seat sends a raw request or step. No time passes.
    Ask(usize, Raw),
    /// This many frames pass.
    Wait(u32),
    Stop(Who),
    Kill(Who),
    /// A peer starts and gets ready. A player may send something before that.
    Start(Who, Option<Raw>),
    /// A seat's link is set to a preset.
    Link(usize, &'static str),
    /// A line is typed at the server.
    Console(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Who {
    Server,
    Seat(usize),
}

/// What a scenario calls an opening's peers.
#[derive(Debug, Clone)]
pub(super) struct Names {
    pub(super) server: String,
    /// By seat.
    pub(super) peers: Vec<String>,
}

/// How requests with no frame between them are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pacing {
    /// Each waits for the last one's answer, which reads best.
    InTurn,
    /// A player's are sent together, for a bug that needs them within one tick.
    Bunched,
}

impl Names {
    pub(super) fn steps(&self, ops: &[Op], pacing: Pacing) -> Vec<Table> {
        let is_one_bunch = |a: &Op, b: &Op| {
            pacing == Pacing::Bunched && matches!((a, b), (Op::Ask(a, _), Op::Ask(b, _)) if a == b)
        };
        let step = |bunch: &[Op]| match bunch {
            [op] => self.step(op),
            ops => together(ops.iter().map(|op| self.step(op)).collect()),
        };
        ops.chunk_by(is_one_bunch).map(step).collect()
    }

    fn step(&self, op: &Op) -> Table {
        match op {
            Op::Ask(seat, raw) => request(self.of(Who::Seat(*seat)), raw),
            Op::Wait(frames) => {
                let time = Duration::from_millis((FRAME * *frames).as_millis() as u64);
                table([("wait", humantime::format_duration(time).to_string().into())])
            }
            Op::Stop(who) => table([("stop", self.of(*who))]),
            Op::Kill(who) => table([("kill", self.of(*who))]),
            Op::Start(who, None) => table([("start", self.of(*who))]),
            Op::Start(who, Some(raw)) => {
                let mut early = request(self.of(*who), raw);
                early.insert("early".into(), true.into());
                together(vec![table([("start", self.of(*who))]), early])
            }
            Op::Link(seat, preset) => {
                table([("link", self.of(Who::Seat(*seat))), ("set", (*preset).into())])
            }
            Op::Console(line) => {
                table([("console", self.of(Who::Server)), ("line", line.as_str().into())])
            }
        }
    }

    fn of(&self, who: Who) -> Value {
        match who {
            Who::Server => self.server.as_str().into(),
            Who::Seat(seat) => self.peers[seat].as_str().into(),
        }
    }
}

fn request(peer: Value, raw: &Raw) -> Table {
    let mut step =
        table([("peer", peer), ("do", "request".into()), ("name", raw.name.as_str().into())]);
    if !raw.args.is_empty() {
        let args = Value::try_from(&raw.args).expect("strategies make only what TOML can say");
        step.insert("args".into(), args);
    }
    step.extend(raw.times.map(|times| ("times".into(), i64::from(times).into())));
    step.insert("any_answer".into(), true.into());
    step
}

fn together(steps: Vec<Table>) -> Table {
    table([("together", steps.into())])
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}
