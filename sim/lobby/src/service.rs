//! The lobby service: who is online, and who may learn where a game is.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use crate::protocol::{Presence, Reply, pack, unpack};
use crate::{Friend, Lobby, Place, Refusal};

/// A player who is silent for this long is offline.
const SILENCE: Duration = Duration::from_secs(5);

const MAX_ONLINE: usize = 1000;

/// Remembers nothing but what its players have said in the last few seconds.
#[derive(Debug, Default)]
pub struct Service {
    online: BTreeMap<String, Player>,
}

#[derive(Debug)]
struct Player {
    said: Presence,
    from: IpAddr,
    heard_at: Duration,
    /// Whether they had a right to the lobby that they visit. It outlasts the invite that gave it.
    is_let_in: bool,
}

impl Service {
    /// The reply to a datagram. One that makes no sense gets none.
    pub fn answer(&mut self, now: Duration, from: IpAddr, datagram: &[u8]) -> Option<Vec<u8>> {
        let said = unpack(datagram).filter(Presence::is_possible)?;
        self.online.retain(|_, player| now < player.heard_at + SILENCE);
        let sequence = said.sequence;
        Some(pack(&Reply { sequence, friends: self.hear(now, from, said) }))
    }

    fn hear(&mut self, now: Duration, from: IpAddr, said: Presence) -> Result<Vec<Friend>, String> {
        let before = self.online.get(&said.name);
        match before {
            Some(other) if other.said.token != said.token => {
                return Err(format!("someone else is online as {}", said.name));
            }
            None if self.online.len() >= MAX_ONLINE => return Err("the service is full".into()),
            _ => {}
        }
        let stays = before.is_some_and(|it| it.is_let_in && it.said.place == said.place);
        let is_let_in =
            matches!(&said.place, Place::Visiting(host) if stays || self.may_enter(&said, host));
        let friends = self.friends_of(&said).map(|friend| self.describe(friend, &said)).collect();
        self.online.insert(said.name.clone(), Player { said, from, heard_at: now, is_let_in });
        Ok(friends)
    }

    fn friends_of<'a>(&'a self, asker: &'a Presence) -> impl Iterator<Item = &'a Player> {
        let listed = asker.friends.iter().filter_map(|name| self.online.get(name));
        listed.filter(|other| {
            other.said.name != asker.name && other.said.friends.contains(&asker.name)
        })
    }

    fn describe(&self, friend: &Player, asker: &Presence) -> Friend {
        let lobby = self.lobby_of(friend).ok_or(Refusal::NoLobby).and_then(|lobby| {
            if self.may_enter(asker, &lobby.host) { Ok(lobby) } else { Err(Refusal::FriendsOnly) }
        });
        let has_invited = lobby.is_ok() && friend.said.invited.contains(&asker.name);
        Friend { name: friend.said.name.clone(), lobby, has_invited }
    }

    /// Its address is where the host's own datagrams come from, so nobody can name another's machine.
    fn lobby_of(&self, player: &Player) -> Option<Lobby> {
        let host = match &player.said.place {
            Place::Visiting(host) if player.is_let_in => self.online.get(host)?,
            _ => player,
        };
        let Place::Hosting(port) = host.said.place else { return None };
        Some(Lobby { host: host.said.name.clone(), address: SocketAddr::new(host.from, port) })
    }

    fn may_enter(&self, asker: &Presence, host: &str) -> bool {
        self.friends_of(asker).any(|friend| {
            let vouches = friend.said.name == host || friend.said.invited.contains(&asker.name);
            vouches && self.lobby_of(friend).is_some_and(|lobby| lobby.host == host)
        })
    }
}
