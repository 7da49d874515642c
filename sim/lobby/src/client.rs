//! A player's end of the lobby service: keeping in touch, and doing without it when it is away.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::protocol::{Presence, Reply, pack, unpack};
use crate::{Friend, Lobbies, Place, Refusal, Status};

/// From one datagram to the next: when all is answered, when something is not, and in an outage.
const BEAT: Duration = Duration::from_secs(1);
const RESEND: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(5);

/// How long the service may leave a datagram unanswered.
const TIMEOUT: Duration = Duration::from_secs(3);

/// The most replies read in one frame, so that a flood cannot stop the game.
const MAX_REPLIES: usize = 16;

/// Datagrams to and from the service. Neither call blocks.
pub trait LobbyTransport {
    /// Sends one, or loses it.
    fn send(&mut self, datagram: &[u8]) -> io::Result<()>;

    /// The next that is waiting.
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>>;
}

/// [`Lobbies`] by way of a [`Service`](crate::Service).
pub struct LobbyClient {
    line: Box<dyn LobbyTransport>,
    service: SocketAddr,
    presence: Presence,
    status: Status,
    friends: Vec<Friend>,
    /// The sequence number of the newest reply, and of the one that ends a refresh.
    answered: u64,
    wanted: u64,
    /// None before the first datagram.
    sent_at: Option<Duration>,
    unanswered_since: Option<Duration>,
}

impl LobbyClient {
    /// For the player `name`, whose `token` is the same in every session and known to nobody else.
    pub fn new(
        line: Box<dyn LobbyTransport>,
        service: SocketAddr,
        (name, token): (&str, u64),
        friends: Vec<String>,
    ) -> Self {
        let (name, place, invited) = (name.into(), Place::Nowhere, Vec::new());
        Self {
            line,
            service,
            presence: Presence { sequence: 0, name, token, friends, place, invited },
            status: Status::Calling,
            friends: Vec::new(),
            answered: 0,
            wanted: 1,
            sent_at: None,
            unanswered_since: None,
        }
    }

    /// An error is why the service cannot be used.
    fn exchange(&mut self, now: Duration, news: &mut Vec<String>) -> Result<(), String> {
        for _ in 0..MAX_REPLIES {
            let Some(datagram) = self.line.receive().map_err(|it| it.to_string())? else { break };
            let reply: Reply = unpack(&datagram).ok_or("what answers is not a lobby service")?;
            if (self.answered + 1..=self.presence.sequence).contains(&reply.sequence) {
                (self.answered, self.unanswered_since) = (reply.sequence, None);
                self.learn(reply.friends?, news);
            }
        }
        if self.unanswered_since.take_if(|since| now >= *since + TIMEOUT).is_some() {
            return Err(format!("no answer in {} s", TIMEOUT.as_secs()));
        }
        if self.sent_at.is_some_and(|sent_at| now < sent_at + self.pause()) {
            return Ok(());
        }
        if let Status::Unreachable { retries, .. } = &mut self.status {
            *retries = retries.saturating_add(1);
        }
        self.presence.sequence += 1;
        self.sent_at = Some(now);
        self.unanswered_since.get_or_insert(now);
        self.line.send(&pack(&self.presence)).map_err(|it| it.to_string())
    }

    fn pause(&self) -> Duration {
        match self.status {
            Status::Unreachable { .. } => RETRY,
            _ if self.wanted > self.presence.sequence => Duration::ZERO,
            _ if self.answered < self.presence.sequence => RESEND,
            _ => BEAT,
        }
    }

    fn learn(&mut self, friends: Vec<Friend>, news: &mut Vec<String>) {
        if std::mem::replace(&mut self.status, Status::Online) != Status::Online {
            news.push(format!("online at the lobby service, {}", self.service));
        }
        for friend in friends.iter().filter(|friend| !self.friends.contains(friend)) {
            let name = &friend.name;
            news.push(match &friend.lobby {
                Ok(lobby) if friend.has_invited => {
                    format!("{name} invites you to {}'s lobby", lobby.host)
                }
                Ok(lobby) => format!("{name} is in {}'s lobby", lobby.host),
                Err(_) => format!("{name} is online"),
            });
        }
        self.friends = friends;
    }

    /// Explains an outage once, however often it is tried again.
    fn give_up(&mut self, cause: String, news: &mut Vec<String>) {
        (self.friends, self.unanswered_since) = (Vec::new(), None);
        if let Status::Unreachable { cause: last, .. } = &mut self.status {
            *last = cause;
            return;
        }
        let (service, port) = (self.service, self.service.port());
        news.extend([
            format!("cannot use the lobby service at {service}. Check that:"),
            "- it is running, and of this release: botnight sim --lobby-service".into(),
            "- --lobby gives the address that it listens on".into(),
            format!("- no firewall stops UDP port {port}"),
            format!("the error was: {cause}"),
            format!("playing on without lobbies, and trying again every {} s", RETRY.as_secs()),
        ]);
        self.status = Status::Unreachable { cause, retries: 0 };
    }
}

impl Lobbies for LobbyClient {
    fn frame(&mut self, now: Duration) -> Vec<String> {
        let mut news = Vec::new();
        if let Err(cause) = self.exchange(now, &mut news) {
            self.give_up(cause, &mut news);
        }
        news
    }

    fn status(&self) -> Status {
        self.status.clone()
    }

    fn friends(&self) -> &[Friend] {
        &self.friends
    }

    fn set_place(&mut self, place: Place) {
        if place != self.presence.place {
            (self.presence.place, self.presence.invited) = (place, Vec::new());
            self.refresh();
        }
    }

    fn invite(&mut self, friend: &str) -> Result<(), Refusal> {
        let name = self.friend(friend)?.name.clone();
        if self.presence.place == Place::Nowhere {
            return Err(Refusal::NoLobby);
        }
        if !self.presence.invited.contains(&name) {
            self.presence.invited.push(name);
        }
        self.refresh();
        Ok(())
    }

    fn refresh(&mut self) {
        self.wanted = self.presence.sequence + 1;
    }

    fn is_refreshing(&self) -> bool {
        self.answered < self.wanted && !matches!(self.status, Status::Unreachable { .. })
    }
}
