//! Which character a player gets in a world whose players carry their own: the world's copy, or one
//! from outside. It tells `durable` and `ledger`, and remembers over restarts what was handed back.

use std::collections::{BTreeMap, VecDeque};

use sim_server::{Applicant, Character, Connection, Input, Save};
use sim_shared::sheet::Sheet;

use super::findings::{Findings, Subject};
use super::scene::Scene;

/// How many versions of a character a world must know again.
const VERSIONS: usize = 32;

/// A character's name, and the identity of the player who carries it.
type Owner = (String, u64);

#[derive(Clone, Default)]
pub(super) struct ImportCheck {
    is_open: bool,
    /// Who last played under each name.
    holders: BTreeMap<String, u64>,
    /// The versions that each of the world's copies grew from.
    versions: BTreeMap<Owner, VecDeque<u64>>,
    /// Whose character each connection may yet be handed.
    connections: BTreeMap<Connection, Owner>,
    /// It outlasts a life, whatever the save holds.
    history: BTreeMap<Owner, History>,
}

/// A character's stay in this world, since it last came in from outside.
#[derive(Clone, Default)]
struct History {
    came_with: Option<Sheet>,
    /// The newest versions that it was handed back in since.
    handed_back: VecDeque<u64>,
}

/// A player who has just been admitted.
pub(super) struct Admission<'a> {
    pub(super) connection: Connection,
    pub(super) applicant: &'a Applicant,
    /// The namesake whose copy is set aside.
    pub(super) displaces: Option<u64>,
    pub(super) origin: Origin<'a>,
}

/// Where an admitted player's character comes from.
pub(super) enum Origin<'a> {
    /// The world's copy, or a new character if it has none.
    World,
    /// The player's file.
    Brought {
        /// With this world's ids.
        character: &'a Character,
        /// If this world handed that file back and no longer knows it: the sheet with which the
        /// character first came in.
        forgotten: Option<Box<Sheet>>,
    },
}

/// What a check knows of each character who is away, those that namesakes have displaced included.
#[derive(Clone)]
pub(super) struct ByName<T> {
    pub(super) current: BTreeMap<String, T>,
    displaced: BTreeMap<Owner, T>,
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self { current: BTreeMap::new(), displaced: BTreeMap::new() }
    }
}

impl<T> ByName<T> {
    pub(super) fn of(save: &Save, know: impl Fn(&Character) -> T) -> Self {
        let displaced = save.displaced().iter();
        Self {
            current: save.characters().map(|(name, it)| (name.into(), know(it))).collect(),
            displaced: displaced
                .map(|it| ((it.name.clone(), it.carried.holder), know(&it.character)))
                .collect(),
        }
    }

    /// Makes the name stand for the admitted player's character.
    pub(super) fn switch(&mut self, Admission { applicant, displaces, .. }: &Admission) {
        let Some(namesake) = *displaces else { return };
        let name = &applicant.name;
        self.displaced.extend(self.current.remove(name).map(|it| ((name.clone(), namesake), it)));
        let own = self.displaced.remove(&(name.clone(), applicant.identity));
        self.current.extend(own.map(|it| (name.clone(), it)));
    }
}

impl ImportCheck {
    /// Begins a life.
    pub(super) fn open(&mut self, save: &Save, is_open: bool) {
        let displaced = save.displaced().iter().map(|it| (it.name.as_str(), &it.carried));
        let copies = save.carried().chain(displaced);
        self.is_open = is_open;
        self.holders = save.carried().map(|(name, it)| (name.into(), it.holder)).collect();
        self.versions =
            copies.map(|(name, it)| ((name.into(), it.holder), it.versions.clone())).collect();
        self.connections.clear();
    }

    pub(super) fn judge<'a>(
        &mut self,
        scene: &Scene<'a>,
        findings: &mut Findings,
    ) -> Option<Admission<'a>> {
        if !self.is_open {
            return None;
        }
        let admission = scene.admitted().map(|(connection, applicant)| {
            let owner = (applicant.name.clone(), applicant.identity);
            self.connections.insert(connection, owner.clone());
            let last = self.holders.insert(applicant.name.clone(), applicant.identity);
            let displaces = last.filter(|it| *it != applicant.identity);
            let origin = self.origin(scene, owner, applicant, findings);
            Admission { connection, applicant, displaces, origin }
        });
        for (to, file) in scene.hand_backs() {
            let Some(owner) = self.connections.get(&to) else { continue };
            let version = file.character.fingerprint();
            remember(self.versions.entry(owner.clone()).or_default(), version);
            if admission.is_some() {
                let came_with = Some(file.character.sheet.clone());
                self.history.insert(owner.clone(), History { came_with, ..History::default() });
            } else {
                remember(&mut self.history.entry(owner.clone()).or_default().handed_back, version);
            }
        }
        if matches!(scene.input, Input::Saved(_)) {
            let (seats, server) = (&scene.past.seats, scene.server);
            self.connections.retain(|it, _| seats.contains_key(it) || server.owes_character(*it));
        }
        admission
    }

    fn origin<'a>(
        &mut self,
        scene: &Scene<'a>,
        owner: Owner,
        Applicant { name, brought, .. }: &Applicant,
        findings: &mut Findings,
    ) -> Origin<'a> {
        let version = brought.as_ref().map(|it| it.fingerprint());
        let is_behind = |known: &VecDeque<u64>| version.is_none_or(|it| known.contains(&it));
        if self.versions.get(&owner).is_some_and(is_behind) {
            return Origin::World;
        }
        let history = self.history.get(&owner).filter(|it| is_behind(&it.handed_back));
        let forgotten = history.map(|it| Box::new(it.came_with.clone().unwrap_or_default()));
        self.versions.insert(owner, VecDeque::from_iter(version));
        match (brought, scene.hand_backs().next()) {
            (Some(declared), Some((_, taken))) => {
                compare(name, &taken.character, declared, findings);
                Origin::Brought { character: &taken.character, forgotten }
            }
            (Some(_), None) => {
                let (who, detail) = (Subject::Character(name), "it is newer than the world's copy");
                findings.breach(who, "sheet", "a brought character was not taken in", detail);
                Origin::World
            }
            (None, _) => Origin::World,
        }
    }
}

fn remember(versions: &mut VecDeque<u64>, version: u64) {
    if versions.back() != Some(&version) {
        versions.push_back(version);
    }
    versions.drain(..versions.len().saturating_sub(VERSIONS));
}

/// Nothing but the ids of its items may change on the way in.
fn compare(name: &str, taken: &Character, declared: &Character, findings: &mut Findings) {
    let mut wanted = declared.clone();
    wanted.sheet.items_mut().zip(taken.sheet.items()).for_each(|(item, it)| item.id = it.id);
    let cause = "a character changed as it was brought in";
    findings.same(Subject::Character(name), "sheet", cause, (taken, &wanted));
}
