//! Characters that their players carry: which come in from outside, and what is handed back.
//!
//! It is the part of `durable` that follows a character out of the world, and it tells `ledger`
//! when one is a source.

use std::collections::BTreeMap;

use sim_server::{Applicant, Character, Effect, Input, Save};
use sim_shared::message::ToClient;

use super::docket::{Docket, Subject};
use super::scene::Scene;

/// How many versions of a character a world must know again.
const VERSIONS: usize = 32;

#[derive(Clone)]
pub(super) struct Customs {
    is_open: bool,
    /// By name: whose the world's copy is, and the versions that it grew from.
    copies: BTreeMap<String, (u64, Vec<u64>)>,
}

/// A player whose character is not the one that the world had under that name, if it had any.
pub(super) struct Entry<'a> {
    pub(super) applicant: &'a Applicant,
    /// What they brought, with this world's ids. None for a new character.
    pub(super) brought: Option<&'a Character>,
}

impl Customs {
    pub(super) fn new(save: &Save, is_open: bool) -> Self {
        let copies =
            save.carried().map(|(name, it)| (name.into(), (it.holder, it.versions.clone().into())));
        Self { is_open, copies: copies.collect() }
    }

    pub(super) fn judge<'a>(
        &mut self,
        scene: &Scene<'a>,
        docket: &mut Docket,
    ) -> Option<Entry<'a>> {
        if !self.is_open {
            return None;
        }
        let mut entry = None;
        for effect in scene.effects {
            match (effect, scene.input) {
                (Effect::Send(_, ToClient::Welcome { .. }), Input::Applied(_, applicant)) => {
                    entry = self.admit(applicant).then_some(Entry { applicant, brought: None });
                }
                (Effect::HandBack(_, file), _) => {
                    self.remember(&file.name, &file.character);
                    if let Some(Entry { applicant, brought }) = &mut entry
                        && let Some(declared) = &applicant.brought
                    {
                        compare(&file.name, &file.character, declared, docket);
                        *brought = Some(&file.character);
                    }
                }
                _ => {}
            }
        }
        for player in scene.went() {
            let Some(name) = player.name() else { continue };
            let is_theirs = |it: &Effect| matches!(it, Effect::HandBack(_, it) if it.name == name);
            if !scene.effects.iter().any(is_theirs) {
                docket.breach(player, "name", "a character was not handed back", "its player left");
            }
        }
        entry
    }

    /// Says whether the world's copy gives way.
    fn admit(&mut self, Applicant { name, identity, brought, .. }: &Applicant) -> bool {
        let version = brought.as_ref().map(|it| it.fingerprint());
        let gives_way = match self.copies.get(name) {
            Some((holder, versions)) => {
                let is_behind = version.is_none_or(|version| versions.contains(&version));
                if holder == identity && is_behind {
                    return false;
                }
                true
            }
            None => brought.is_some(),
        };
        self.copies.insert(name.clone(), (*identity, Vec::from_iter(version)));
        gives_way
    }

    fn remember(&mut self, name: &str, character: &Character) {
        if let Some((_, versions)) = self.copies.get_mut(name) {
            versions.push(character.fingerprint());
            versions.dedup();
            versions.drain(..versions.len().saturating_sub(VERSIONS));
        }
    }
}

/// Nothing but the ids of its items may change on the way in.
fn compare(name: &str, taken: &Character, declared: &Character, docket: &mut Docket) {
    let mut wanted = declared.clone();
    wanted.sheet.items_mut().zip(taken.sheet.items()).for_each(|(item, it)| item.id = it.id);
    let cause = "a character changed as it was brought in";
    docket.same(Subject::Character(name), "sheet", cause, (taken, &wanted));
}
