//! The file in which a player keeps a character.

use serde::{Deserialize, Serialize};

use crate::save::read_format;
use crate::{Character, SaveError};

const FORMAT: u32 = 1;

/// A character that belongs to its player, and to no world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CharacterFile {
    format: u32,
    /// What it is called.
    pub name: String,
    /// As a world last handed it back.
    pub character: Character,
}

impl CharacterFile {
    /// A file of this build's format.
    pub fn new(name: &str, character: Character) -> Self {
        Self { format: FORMAT, name: name.into(), character }
    }

    /// Reads the text of one.
    pub fn from_json(json: &str) -> Result<Self, SaveError> {
        read_format(json, FORMAT..=FORMAT)?;
        let file: Self = serde_json::from_str(json)?;
        match file.character.flaw_if_brought() {
            Some(flaw) => Err(SaveError::Impossible(file.name, flaw)),
            None => Ok(file),
        }
    }

    /// Its text.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a character has only text keys") + "\n"
    }
}
