//! A player's own copy of their character: read at the start, and rewritten as worlds hand it back.

use std::fmt::{Display, Write};

use sim_server::{Character, CharacterFile};

use crate::{Document, DocumentKind, Exit, Level, Machine, Replace, StartError};

pub(crate) struct CharacterStore {
    name: String,
    path: String,
    /// What the player brings to a world. It is ahead of the file while that is being written.
    pub(crate) newest: Option<Character>,
    /// What the file holds.
    pub(crate) written: Option<Character>,
    writing: Option<Character>,
    is_due: bool,
}

impl CharacterStore {
    /// A file that cannot be used stops the start, so that it is never replaced by a new character.
    pub(crate) fn open(machine: &mut impl Machine, name: &str) -> Result<Self, StartError> {
        let path = path(name);
        let unusable = |cause: &dyn Display| StartError::Character(path.clone(), cause.to_string());
        let mut character = None;
        if let Some(bytes) = machine.read(&path).map_err(|cause| StartError::file(&path, cause))? {
            let json = botnight_text::decode(&bytes).map_err(|cause| unusable(&cause))?;
            let file = CharacterFile::from_json(&json).map_err(|cause| unusable(&cause))?;
            if file.name != name {
                return Err(unusable(&format_args!("it holds {:?}, not {name:?}", file.name)));
            }
            character = Some(file.character);
        }
        let (newest, written) = (character.clone(), character);
        Ok(Self { name: name.into(), path, newest, written, writing: None, is_due: false })
    }

    /// A world is trusted no further than a file is: what it hands back must open again.
    pub(crate) fn take(&mut self, machine: &mut impl Machine, character: Character) {
        if let Some(flaw) = character.flaw_if_brought() {
            let line = format!("the server handed back an impossible character: {flaw}");
            return machine.log(Level::Error, &line);
        }
        (self.newest, self.is_due) = (Some(character), true);
    }

    /// Has at most one write on its way to the disk.
    pub(crate) fn frame(&mut self, machine: &mut impl Machine) {
        if self.writing.is_some() {
            match machine.saved(DocumentKind::Character) {
                None => return,
                Some(Ok(())) => self.written = self.writing.take(),
                Some(Err(cause)) => {
                    self.writing = None;
                    machine.log(Level::Error, &format!("could not save: {}: {cause}", self.path));
                }
            }
        }
        if std::mem::take(&mut self.is_due)
            && let Some(character) = self.newest.as_ref().filter(|_| self.newest != self.written)
        {
            let file = CharacterFile::new(&self.name, character.clone());
            machine.save(&self.path, Document::Character(Box::new(file)), Replace::Atomically);
            self.writing = Some(character.clone());
        }
    }

    /// How a node that would end in some way does end, once the last write has finished.
    pub(crate) fn settle(&self, exit: Exit) -> Option<Exit> {
        let exit = if self.newest == self.written { exit } else { Exit::Failed };
        self.writing.is_none().then_some(exit)
    }
}

/// A name may hold anything, so what a file system could take for syntax is written as in a URL.
fn path(name: &str) -> String {
    let mut path = String::from("characters/");
    for letter in name.chars() {
        if !letter.is_ascii() || letter.is_ascii_alphanumeric() || " -_".contains(letter) {
            path.push(letter);
        } else {
            write!(path, "%{:02X}", u32::from(letter)).expect("a string has room for anything");
        }
    }
    path + ".json"
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_name_leads_out_of_the_folder() {
        assert_eq!(super::path("Zoë the 2nd"), "characters/Zoë the 2nd.json");
        assert_eq!(super::path("../a\\b%"), "characters/%2E%2E%2Fa%5Cb%25.json");
    }
}
