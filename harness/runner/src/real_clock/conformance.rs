//! Testing an implementation of the probe: one peer is started twice, and asked everything.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use botnight_probe::{Down, Outcome, Role, Samples, Up};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::process::{Epoch, Inbox, Process};
use super::{BACKLOG, links};
use crate::engine::{Exit, Input, PeerId};
use crate::time::{SECOND, spoken};
use crate::{Game, Launch};

/// How long a peer gets to connect and to be ready.
const START: Duration = Duration::from_secs(20);
/// How long it gets for anything else.
const ANSWER: Duration = Duration::from_secs(5);
/// How many batches of samples are looked at, which should take two seconds at most.
const BATCHES: usize = 8;
/// How far a sample's time may be from when it was heard.
const CLOCK_ERROR_US: u64 = 5 * SECOND;

/// One thing that the protocol asks of a game, and how the game did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Requirement {
    /// In a few words.
    pub what: &'static str,
    /// What was seen, or what is wrong.
    pub outcome: Result<String, String>,
}

type Finding = Result<String, String>;

/// Starts `program` in `role`, which needs no server, and tells `sink` how it meets each
/// requirement. It ends early once one that the rest depend on is not met.
///
/// The error is why the program would not start.
pub fn check_probe(
    program: &dyn Game,
    role: Role,
    sink: &mut dyn FnMut(Requirement),
) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (runtime, dir) =
        runtime.and_then(|it| Ok((it, tempfile::tempdir()?))).map_err(|it| it.to_string())?;
    let mut tell = |what, outcome: Finding| {
        let is_met = outcome.is_ok();
        sink(Requirement { what, outcome });
        is_met
    };
    runtime.block_on(async {
        let mut peer = Examinee::start(program, role, dir.path())?;
        if !(tell("says hello", peer.hello().await) && tell("gets ready", peer.ready(role).await)) {
            return Ok(());
        }
        tell("sends samples", peer.samples().await);
        tell("answers `state`", peer.state(1).await);
        tell("fails an unknown action", peer.unknown_action().await);
        peer.process.send(&Down::Cancel { id: 999 });
        tell("ignores a late `cancel`", peer.state(3).await.map(|_| String::new()));
        peer.process.send(&json!({ "type": "from-a-later-version", "id": 4 }));
        peer.process.send(&json!({ "type": "state", "id": 5, "from-a-later-version": true }));
        tell("ignores what it does not know", peer.answer(5).await.map(|_| String::new()));
        tell("may answer `offers`", peer.offers().await);
        peer.process.send(&Down::Stop);
        tell("exits on `stop`", peer.exit(true).await);
        drop(peer);

        let mut peer = Examinee::start(program, role, dir.path())?;
        let hung_up = async {
            peer.hello().await?;
            peer.process.hang_up();
            peer.exit(false).await
        };
        tell("exits when the connection closes", hung_up.await);
        Ok(())
    })
}

struct Examinee {
    process: Process,
    inbox: mpsc::Receiver<(PeerId, Input)>,
    epoch: Epoch,
    last_line: String,
    /// Why it can say no more.
    lost: Option<String>,
}

impl Examinee {
    fn start(game: &dyn Game, role: Role, dir: &Path) -> Result<Self, String> {
        let mut launch = Launch::new("probe", role, 1 << 11);
        launch.server = links::free_address().ok();
        let command = game.command(&launch, dir).map_err(|error| error.to_string())?;
        let ((sender, inbox), epoch) = (mpsc::channel(BACKLOG), Epoch::now());
        let process =
            Process::spawn(command, Some((launch.peer(), epoch)), Inbox { peer: 0, sender })?;
        Ok(Self { process, inbox, epoch, last_line: String::new(), lost: None })
    }

    /// Waits for the first news that `pick` takes. An error from the game ends the wait.
    async fn hear<T>(
        &mut self,
        wanted: &str,
        timeout: Duration,
        mut pick: impl FnMut(&Input) -> Option<T>,
    ) -> Result<T, String> {
        let deadline = Instant::now() + timeout;
        while self.lost.is_none() {
            let Ok(Some((_, input))) = timeout_at(deadline, self.inbox.recv()).await else {
                return Err(format!("no {wanted} within {} s", timeout.as_secs()));
            };
            match (pick(&input), input) {
                (Some(picked), _) => return Ok(picked),
                (_, Input::Line(line)) => self.last_line = format!("; its last line: {line}"),
                (_, Input::Probe(Up::Error { message })) => {
                    return Err(format!("it reported: {message}"));
                }
                (_, Input::Trouble(what)) => self.lost = Some(what),
                (_, Input::Exited(exit)) => {
                    self.lost = Some(format!("it exited ({exit}){}", self.last_line))
                }
                _ => {}
            }
        }
        Err(self.lost.clone().unwrap_or_default())
    }

    async fn message<T>(
        &mut self,
        wanted: &str,
        timeout: Duration,
        mut pick: impl FnMut(&Up) -> Option<T>,
    ) -> Result<T, String> {
        let pick = |input: &Input| if let Input::Probe(it) = input { pick(it) } else { None };
        self.hear(wanted, timeout, pick).await
    }

    async fn hello(&mut self) -> Finding {
        let pick =
            |it: &Up| if let Up::Hello { actions, .. } = it { Some(actions.clone()) } else { None };
        let actions = self.message("connection to BOTNIGHT_PROBE", START, pick).await?;
        let mut names = BTreeSet::new();
        for action in &actions {
            let is_taken =
                |name: &&String| botnight_scenarios::action_keys().contains(&name.as_str());
            if let Some(arg) = action.args.iter().map(|arg| &arg.name).find(is_taken) {
                return Err(format!(
                    "`{}` has the argument `{arg}`, which is a key of every step",
                    action.name
                ));
            }
            if !names.insert(action.name.as_str()) {
                return Err(format!("it lists `{}` twice", action.name));
            }
        }
        Ok(format!("actions: {}", listed(names)))
    }

    async fn ready(&mut self, role: Role) -> Finding {
        let mut port = None;
        let pick = |message: &Up| {
            if let Up::Listening { port: told } = message {
                port = Some(*told);
            }
            matches!(message, Up::Ready).then_some(())
        };
        self.message("`ready`", START, pick).await?;
        match port {
            None if role.serves() => Err(format!("a {role} peer must send `listening` first")),
            Some(0) => Err("`listening` must give the port that was bound, not 0".into()),
            port => Ok(port.map(|port| format!("on port {port}")).unwrap_or_default()),
        }
    }

    async fn samples(&mut self) -> Finding {
        let (mut batches, epoch) = (Vec::new(), self.epoch);
        let pick = |message: &Up| {
            if let Up::Samples(samples) = message {
                batches.push((epoch.elapsed_us(), samples.clone()));
            }
            (batches.len() == BATCHES).then_some(())
        };
        self.message("eight batches of `samples`", ANSWER, pick).await?;
        batches.iter().try_for_each(|(heard_us, samples)| sound(samples, *heard_us))?;
        let frames: usize = batches.iter().map(|(_, samples)| samples.frames.len()).sum();
        Ok(format!("{frames} frames in {BATCHES} batches"))
    }

    async fn state(&mut self, id: u64) -> Finding {
        self.process.send(&Down::State { id });
        self.answer(id).await
    }

    async fn answer(&mut self, asked: u64) -> Finding {
        let pick = |message: &Up| match message {
            Up::State { id, state, .. } if *id == asked => Some(state.clone()),
            _ => None,
        };
        let state = self.message(&format!("`state` with the id {asked}"), ANSWER, pick).await?;
        let keys = state.as_object().ok_or("`state` must be an object")?.keys();
        Ok(format!("keys: {}", listed(keys.map(String::as_str))))
    }

    async fn unknown_action(&mut self) -> Finding {
        self.process.send(&Down::Run {
            id: 2,
            action: "no-such-action".into(),
            args: Default::default(),
        });
        let pick = |it: &Up| {
            if let Up::Ended { id: 2, outcome } = it { Some(outcome.clone()) } else { None }
        };
        match self.message("`ended` with the id 2", ANSWER, pick).await? {
            Outcome::Failed(_) => Ok(String::new()),
            _ => Err("its outcome must be `failed`, with a reason".into()),
        }
    }

    /// Messages are answered in order, so the state's answer shows that no offers are coming.
    async fn offers(&mut self) -> Finding {
        self.process.send(&Down::Offers { id: 6 });
        self.process.send(&Down::State { id: 7 });
        let pick = |message: &Up| match message {
            Up::Offers { offers, .. } => {
                let fuzzed = offers.iter().filter(|offer| offer.takes.is_some()).count();
                Some(format!("{}, of which {fuzzed} can be fuzzed", offers.len()))
            }
            Up::State { id: 7, .. } => Some("it does not, and so cannot be fuzzed".into()),
            _ => None,
        };
        self.message("answer", ANSWER, pick).await
    }

    async fn exit(&mut self, must_be_clean: bool) -> Finding {
        let pick =
            |it: &Input| if let Input::Exited(exit) = it { Some(exit.clone()) } else { None };
        match self.hear("exit", ANSWER, pick).await? {
            exit if must_be_clean && exit != Exit::Code(0) => Err(format!("{exit}, and not 0")),
            exit => Ok(exit.to_string()),
        }
    }
}

/// Objects to samples that would give wrong metrics.
fn sound(samples: &Samples, heard_us: u64) -> Result<(), String> {
    let updates = samples.updates.iter().flat_map(|updates| updates.at_us.iter().copied());
    let mut times = samples.frames.iter().map(|frame| frame.at_us).chain(updates);
    if let Some(at_us) = times.find(|at_us| at_us.abs_diff(heard_us) > CLOCK_ERROR_US) {
        return Err(format!(
            "a sample that came {} into the run has `at_us` {at_us}: count microseconds from BOTNIGHT_EPOCH_US",
            spoken(heard_us)
        ));
    }
    if !samples.frames.is_sorted_by_key(|frame| frame.at_us) {
        return Err("`frames` must be oldest first".into());
    }
    if samples.frames.iter().any(|frame| frame.own_us > Some(frame.wall_us)) {
        return Err("a frame's `own_us` is more than its `wall_us`".into());
    }
    Ok(())
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    Some(Vec::from_iter(names).join(", ")).filter(|it| !it.is_empty()).unwrap_or("none".into())
}
