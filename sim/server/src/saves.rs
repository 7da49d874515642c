//! When the world is saved, and what waits for that.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use crate::limits::Timers;
use crate::world::World;
use crate::{Character, CharacterFile, Connection, Effect, Save};

/// Anyone who gets in can make a character, so there is a most.
const MAX_CHARACTERS: usize = 10_000;

/// Keeps the characters, and has at most one save on its way to the disk.
#[derive(Clone)]
pub(crate) struct Saves {
    pub(crate) save: Save,
    next: Write,
    writing: Option<Write>,
    /// When the last requested save began.
    began_at: Duration,
    /// How many requested saves have finished.
    pub(crate) written: u64,
}

/// The reasons for one write of the save.
#[derive(Clone, Default)]
struct Write {
    /// By the autosave, the console, a leaver, a raid or a stop. No other is logged or counted.
    is_requested: bool,
    /// What goes to players once it has finished.
    hand_backs: Vec<(Connection, Box<CharacterFile>)>,
}

impl Saves {
    pub(crate) fn new(save: Save) -> Self {
        Self { save, next: Write::default(), writing: None, began_at: Duration::ZERO, written: 0 }
    }

    pub(crate) fn character(&self, name: &str) -> Option<&Character> {
        self.save.characters.get(name).map(Arc::as_ref)
    }

    pub(crate) fn has_room_for(&self, name: &str, holder: u64) -> bool {
        let Save { characters, carried, displaced, .. } = &self.save;
        let is_theirs = carried.get(name).is_none_or(|it| it.holder == holder);
        characters.len() + displaced.len() < MAX_CHARACTERS
            || (characters.contains_key(name) && is_theirs)
            || displaced.iter().any(|it| it.belongs_to(name, holder))
    }

    pub(crate) fn keep(&mut self, name: &str, character: Character) {
        self.save.characters.insert(name.into(), Arc::new(character));
    }

    pub(crate) fn timers(&mut self, name: &str) -> &mut Timers {
        self.save.timers.entry(name.into()).or_default()
    }

    pub(crate) fn count_raid(&mut self) {
        self.save.raids_repelled = self.save.raids_repelled.saturating_add(1);
        self.want();
    }

    /// Has a save begin as soon as none is being written.
    pub(crate) fn want(&mut self) {
        self.next.is_requested = true;
    }

    /// Has a save begin likewise, and gives a player their character once it has finished.
    pub(crate) fn hand_back_after_next(&mut self, to: Connection, file: Box<CharacterFile>) {
        self.next.hand_backs.push((to, file));
    }

    pub(crate) fn owes_character(&self, connection: Connection) -> bool {
        let mut owed = self.writing.iter().chain([&self.next]).flat_map(|it| &it.hand_backs);
        owed.any(|(to, _)| *to == connection)
    }

    /// Whether a save should begin in this frame.
    pub(crate) fn poll_due(&mut self, now: Duration, autosave: Option<Duration>) -> bool {
        if self.writing.is_some() {
            return false;
        }
        self.next.is_requested |=
            autosave.is_some_and(|period| now.saturating_sub(self.began_at) >= period);
        self.next.is_requested || !self.next.hand_backs.is_empty()
    }

    pub(crate) fn begin(&mut self, world: &mut World) {
        for player in world.players() {
            self.keep(player.name().expect("the entity is a player"), Character::capture(player));
        }
        self.save.items_made = world.items_made;
        self.save.timers.retain(|_, timers| timers.prune(world));
        if self.next.is_requested {
            self.began_at = world.now;
        }
        self.writing = Some(mem::take(&mut self.next));
        world.effects.push(Effect::Save(self.save.clone()));
    }

    /// Characters go back even if the save failed: their players' files are then all that is left.
    pub(crate) fn finished(
        &mut self,
        world: &mut World,
        result: Result<(), String>,
        stopping: bool,
    ) {
        let Write { is_requested, hand_backs } = self.writing.take().unwrap_or_default();
        world.effects.extend(hand_backs.into_iter().map(|(to, file)| Effect::HandBack(to, file)));
        match &result {
            Ok(()) if is_requested => {
                self.written += 1;
                world.log(format!("saved, characters: {}", self.save.characters.len()));
            }
            Ok(()) => {}
            Err(cause) => world.effects.push(Effect::Error(format!("could not save: {cause}"))),
        }
        if stopping && !self.next.is_requested {
            world.effects.push(Effect::Stopped { saved: result.is_ok() });
        }
    }
}
