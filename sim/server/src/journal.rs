//! A server's inputs as bytes: all that is needed to run it again.
//!
//! It is taken above the network and the handshake, so it holds no password and no proof of one.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sim_shared::message::{ToServer, decode, encode};
use sim_shared::request::Request;
use xxhash_rust::xxh3::Xxh3Default;

use crate::save::SaveFormat2;
use crate::systems::chat;
use crate::{Input, Save, Server, Settings, console};

/// Rises whenever the bytes of a [`JournalFrame`] change their meaning.
const VERSION: u8 = 3;

/// What one frame gave a server. It is written before it is applied, so it survives a crash.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JournalFrame<S = Save> {
    /// On the first page of a life, what the server was started with.
    pub opening: Option<Box<(Settings, S)>>,
    /// On the only page of a life that could not begin: why its save would not open.
    pub unreadable_save: Option<String>,
    /// Now and then, [`Server::checksum`] before these inputs, to show that a replay is true.
    pub checksum: Option<u64>,
    /// In order. The last is the frame.
    pub inputs: Vec<Input>,
}

/// Bytes that are not a [`JournalFrame`] of this build.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// Another release wrote them.
    #[error("the inputs have version {0}, and this build replays versions 2 to {VERSION}")]
    Version(u8),
    /// They are damaged.
    #[error("the inputs are damaged")]
    Damaged,
}

impl JournalFrame {
    /// The same without an operator's or a player's own words, which change no entity and may be
    /// private.
    pub fn without_free_text(&self) -> Cow<'_, Self> {
        let is_typed = |input: &Input| match input {
            Input::Message(_, ToServer::Request { request, .. }) => {
                matches!(request, Request::Say { .. })
            }
            _ => matches!(input, Input::Console(_)),
        };
        if self.opening.is_none() && !self.inputs.iter().any(is_typed) {
            return Cow::Borrowed(self);
        }
        let mut page = self.clone();
        if let Some((Settings { name, motd, .. }, _)) = page.opening.as_deref_mut() {
            [name, motd].into_iter().filter(|it| !it.is_empty()).for_each(|it| *it = "...".into());
        }
        for input in &mut page.inputs {
            match input {
                Input::Console(line) => *line = console::gist(line).into(),
                Input::Message(_, ToServer::Request { request: Request::Say { text, .. }, .. }) => {
                    *text = chat::gist(text);
                }
                _ => {}
            }
        }
        Cow::Owned(page)
    }

    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        encode(&(VERSION, self))
    }

    /// Reads the bytes of one.
    pub fn decode(bytes: &[u8]) -> Result<Self, JournalError> {
        match bytes.split_first().ok_or(JournalError::Damaged)? {
            (&VERSION, page) => decode(page).ok_or(JournalError::Damaged),
            (2, page) => {
                decode(page).map(JournalFrame::<SaveFormat2>::migrate).ok_or(JournalError::Damaged)
            }
            (&other, _) => Err(JournalError::Version(other)),
        }
    }
}

impl JournalFrame<SaveFormat2> {
    fn migrate(self) -> JournalFrame {
        let Self { opening, unreadable_save, checksum, inputs } = self;
        let opening = opening.map(|opening| {
            let (settings, save) = *opening;
            Box::new((Settings { replays_journal_2: true, ..settings }, save.into()))
        });
        JournalFrame { opening, unreadable_save, checksum, inputs }
    }
}

impl Server {
    /// A hash of every entity.
    pub fn checksum(&self) -> u64 {
        let mut hash = Xxh3Default::new();
        for it in self.entities() {
            hash.update(&encode(&(it.id, &it.kind, it.pose.pos, it.status, &it.private)));
        }
        hash.digest()
    }
}
