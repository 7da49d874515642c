//! The actions that a player takes outside any world, where no bot runs.

use botnight_probe::{Action, Arg, ArgKind, Args, Outcome, Up};
use serde::Deserialize;
use sim_lobby::Refusal;
use sim_shell::{Machine, Node, NodeState};

pub(crate) fn actions() -> [Action; 3] {
    let player = || [Arg::required("player", ArgKind::Player)];
    [
        Action::new("join_friend", "follows a friend into their lobby", player()),
        Action::new("invite_friend", "invites a friend to this player's lobby", player()),
        Action::new("accept_invite", "joins the lobby to which a friend has invited it", []),
    ]
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum LobbyAction {
    JoinFriend { player: String },
    InviteFriend { player: String },
    AcceptInvite {},
}

/// Each begins with fresh news from the service, so that it sees what the step before it did.
enum Phase {
    Asking(LobbyAction),
    Telling,
    Joining,
}

/// The lobby actions that are under way, by id.
#[derive(Default)]
pub(crate) struct LobbyActions(Vec<(u64, Phase)>);

impl LobbyActions {
    pub(crate) fn includes(name: &str) -> bool {
        actions().iter().any(|action| action.name == name)
    }

    pub(crate) fn start(
        &mut self,
        node: &mut Node<impl Machine>,
        (id, name, mut args): (u64, &str, Args),
    ) -> Result<(), String> {
        args.insert("do".into(), name.into());
        let action = serde_json::from_value(args.into())
            .map_err(|error| format!("cannot {name}: {error}"))?;
        node.lobbies_mut().refresh();
        self.0.push((id, Phase::Asking(action)));
        Ok(())
    }

    /// Says whether there was such an action.
    pub(crate) fn cancel(&mut self, id: u64) -> bool {
        self.0.extract_if(.., |(running, _)| *running == id).count() > 0
    }

    pub(crate) fn step(&mut self, node: &mut Node<impl Machine>, tell: &mut impl FnMut(Up)) {
        self.0.retain_mut(|(id, phase)| {
            let ended =
                phase.step(node).unwrap_or_else(|why| Some(Outcome::Refused(why.to_string())));
            ended.map(|outcome| tell(Up::Ended { id: *id, outcome })).is_none()
        });
    }
}

impl Phase {
    fn step(&mut self, node: &mut Node<impl Machine>) -> Result<Option<Outcome>, Refusal> {
        match self {
            Self::Joining => {
                return Ok(match node.state() {
                    NodeState::Ready => Some(Outcome::Done),
                    NodeState::Out(why) => Some(Outcome::Refused(why.to_string())),
                    _ => None,
                });
            }
            _ if node.lobbies().is_refreshing() => {}
            Self::Telling => return node.lobbies().status().usable().map(|()| Some(Outcome::Done)),
            Self::Asking(LobbyAction::InviteFriend { player }) => {
                node.lobbies_mut().invite(player)?;
                *self = Self::Telling;
            }
            Self::Asking(LobbyAction::JoinFriend { player }) => {
                node.join(node.lobbies().lobby_of(player)?.clone())?;
                *self = Self::Joining;
            }
            Self::Asking(LobbyAction::AcceptInvite {}) => {
                node.join(node.lobbies().invitation()?.clone())?;
                *self = Self::Joining;
            }
        }
        Ok(None)
    }
}
