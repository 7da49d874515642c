//! Characters that their players keep, and carry from world to world.
//!
//! The world takes in what is brought, plays a copy of it, and hands that back as it changes. A
//! player who crashed or lost their link comes back with an older version than the world's, so the
//! world remembers the versions that it handed back. To bring one of those is to get the world's
//! copy. Any other has been played elsewhere since.
//!
//! What a character has done here is handed back only once the world's save holds it. So no file is
//! ahead of the save, and after a crash all who return go back to one moment: both sides of a trade
//! are kept, or neither.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_shared::message::DisconnectReason;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Applicant, Character, CharacterFile, Connection, Effect, Save, Server};

/// In ticks: how soon a changed sheet is handed back, and how soon a mere change of place or health.
const SHEET_EVERY: u64 = 60;
const WHOLE_EVERY: u64 = 30 * SHEET_EVERY;

/// Twice as many as can be handed back to a silent player before they time out.
const VERSIONS_REMEMBERED: usize = 32;

/// What a world knows of a character of which it has only a copy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Carried {
    /// The [`Applicant::identity`] of its player.
    pub holder: u64,
    /// The fingerprint of each version that the world's copy grew from, oldest first.
    pub versions: VecDeque<u64>,
}

impl Carried {
    fn remember(&mut self, character: &Character) {
        let version = character.fingerprint();
        if self.versions.back() != Some(&version) {
            self.versions.push_back(version);
        }
        self.versions.drain(..self.versions.len().saturating_sub(VERSIONS_REMEMBERED));
    }
}

/// A copy whose name another player has taken since. It waits for its own player, whose file may
/// be behind it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Displaced {
    /// What it is called.
    pub name: String,
    /// Whose it is.
    pub carried: Carried,
    /// The copy.
    pub character: Arc<Character>,
}

impl Displaced {
    pub(crate) fn belongs_to(&self, name: &str, holder: u64) -> bool {
        self.name == name && self.carried.holder == holder
    }
}

/// Sets aside another player's copy under `name`, and puts back that of `holder`, if there is one.
fn switch_holder(save: &mut Save, name: &str, holder: u64) {
    if save.carried.get(name).is_none_or(|it| it.holder == holder) {
        return;
    }
    if let Some((carried, character)) = save.carried.remove(name).zip(save.characters.remove(name))
    {
        save.displaced.push(Displaced { name: name.into(), carried, character });
    }
    for own in save.displaced.extract_if(.., |it| it.belongs_to(name, holder)) {
        save.carried.insert(name.into(), own.carried);
        save.characters.insert(own.name, own.character);
    }
}

impl Character {
    /// A hash of all of it. Saves hold these, so a new field that is empty must not change it.
    pub fn fingerprint(&self) -> u64 {
        fingerprint(&serde_json::to_value(self).expect("a character is saved as JSON"), 0)
    }

    /// Why no world could have handed it back, if none could. It cannot tell whether one did.
    pub fn flaw_if_brought(&self) -> Option<&'static str> {
        let (sheet, mut ids) = (&self.sheet, BTreeSet::new());
        sheet.flaw().or(if self.hp > sheet.max_hp() || self.mana > sheet.max_mana() {
            Some("it has more health or mana than it can hold")
        } else if !sheet.items().all(|item| ids.insert(item.id)) {
            Some("it has one item twice")
        } else if self.map.plan().instanced || self.at.is_some_and(|at| !at.is_finite()) {
            Some("it stands where nobody can come back to")
        } else {
            None
        })
    }
}

/// The sum of the hashes of each value that is not empty or zero, and of the `place` that it has.
fn fingerprint(value: &Value, place: u64) -> u64 {
    let hash = |text: &str| xxh3_64_with_seed(text.as_bytes(), place);
    let add =
        |sum: u64, (key, part): (&str, &Value)| sum.wrapping_add(fingerprint(part, hash(key)));
    match value {
        Value::Object(keys) => keys.iter().map(|(key, part)| (&**key, part)).fold(0, add),
        Value::Array(items) => {
            items.iter().enumerate().fold(0, |sum, (at, part)| add(sum, (&at.to_string(), part)))
        }
        _ if value.is_null() || *value == false || *value == "" || *value == 0.0 => 0,
        _ => hash(&value.to_string()),
    }
}

impl Server {
    /// Refuses a brought character that is impossible, or that would replace one of the world's own.
    pub(crate) fn vet_brought(
        &mut self,
        Applicant { name, brought, .. }: &Applicant,
    ) -> Result<(), DisconnectReason> {
        let Some(brought) = brought.as_ref().filter(|_| self.settings.carried_characters) else {
            return Ok(());
        };
        if let Some(flaw) = brought.flaw_if_brought() {
            self.world.log(format!("the character that {name} brought is impossible: {flaw}"));
            return Err(DisconnectReason::BadCharacter);
        }
        if self.saves.character(name).is_some() && !self.saves.save.carried.contains_key(name) {
            self.world.log(format!(
                "this world has the only copy of another {name}: join without a character file to \
                 take it, or use another name"
            ));
            return Err(DisconnectReason::CharacterInUse);
        }
        Ok(())
    }

    /// Settles which character an admitted player gets, and says whether it is one that this world
    /// had. Leaving none under the name means a new one.
    pub(crate) fn take_in(
        &mut self,
        name: &str,
        holder: u64,
        brought: Option<Box<Character>>,
    ) -> bool {
        let save = &mut self.saves.save;
        if !self.settings.carried_characters {
            return save.characters.contains_key(name);
        }
        switch_holder(save, name, holder);
        if self.settings.replays_journal_2 {
            save.displaced.clear();
        }
        let is_behind = |known: &Carried| {
            brought.as_ref().is_none_or(|it| known.versions.contains(&it.fingerprint()))
        };
        if save.carried.get(name).is_some_and(is_behind) {
            return true;
        }
        let mut carried = Carried { holder, versions: VecDeque::new() };
        brought.iter().for_each(|character| carried.remember(character));
        save.carried.insert(name.into(), carried);
        let Some(mut character) = brought else { return save.characters.contains_key(name) };
        // Its ids are another world's, and may be in use in this one.
        character.sheet.items_mut().for_each(|item| *item = self.world.new_item(item.kind));
        self.saves.keep(name, *character);
        false
    }

    /// Gives a player the world's copy of their character once it is saved, if it is theirs to keep.
    pub(crate) fn hand_back(&mut self, connection: Connection, name: &str) {
        if let Some(file) = self.issue_version(connection, name) {
            self.saves.hand_back_after_next(connection, file);
        }
    }

    /// The same at once, for a character that has just come in and so has dealt with nobody here.
    pub(crate) fn hand_back_unsaved(&mut self, connection: Connection, name: &str) {
        if let Some(file) = self.issue_version(connection, name) {
            self.world.effects.push(Effect::HandBack(connection, file));
        }
    }

    /// Whether an [`Effect::HandBack`] for a connection waits for a save. Keep it open until then.
    pub fn owes_character(&self, connection: Connection) -> bool {
        self.saves.owes_character(connection)
    }

    fn issue_version(&mut self, connection: Connection, name: &str) -> Option<Box<CharacterFile>> {
        if !self.settings.carried_characters {
            return None;
        }
        let character = self.saves.character(name).expect("admission keeps a character").clone();
        let carried = self.saves.save.carried.get_mut(name).expect("admission took it in");
        carried.remember(&character);
        if let Some(session) = self.sessions.get_mut(&connection) {
            session.handed_back = Some(character.clone());
        }
        Some(Box::new(CharacterFile::new(name, character)))
    }

    pub(crate) fn hand_back_changes(&mut self) {
        if !self.settings.carried_characters || !self.world.tick.is_multiple_of(SHEET_EVERY) {
            return;
        }
        let any_change_counts = self.world.tick.is_multiple_of(WHOLE_EVERY);
        let changed = self.sessions.iter().filter_map(|(&connection, session)| {
            let now = Character::capture(self.world.get(session.player)?);
            let last = session.handed_back.as_ref()?;
            let is_due = now.sheet != last.sheet || (any_change_counts && now != *last);
            is_due.then(|| (connection, session.name.clone(), now))
        });
        for (connection, name, character) in changed.collect::<Vec<_>>() {
            self.saves.keep(&name, character);
            self.hand_back(connection, &name);
        }
    }
}
