//! The types of an action's arguments, each with what a scenario may write for it.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::Vec2;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sim_shared::ambient::Breed;
use sim_shared::content::{Attribute, ItemKind, MapId};
use sim_shared::entity::EntityId;
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::chat::Channel;
use sim_shared::systems::merchant::Vendor;
use sim_shared::systems::quests::Quest;
use strum::VariantArray;

use crate::context::{BotContext, Outcome, View, failed};

pub(crate) type Args = serde_json::Map<String, serde_json::Value>;

/// One argument of a skill.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its key.
    pub name: &'static str,
    /// What its value is.
    pub form: Form,
    /// The texts that it may be, if not any.
    pub choices: Vec<String>,
    /// Whether it must be given.
    pub is_required: bool,
}

/// The kinds of value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A string.
    Text,
    /// A list of strings.
    Texts,
    /// A whole number, zero or more.
    Count,
    /// A whole number of either sign.
    Integer,
    /// True or false.
    Bool,
    /// A number of seconds.
    Duration,
    /// A player's name.
    Player,
    /// One of the choices, a player's name, or `[x, z]`.
    Place,
    /// Anything.
    Any,
}

impl Parameter {
    pub(crate) fn new(name: &'static str, form: Form) -> Self {
        Self { name, form, choices: Vec::new(), is_required: true }
    }
}

pub(crate) trait Argument: DeserializeOwned {
    const FORM: Form;

    fn choices() -> Vec<String> {
        Vec::new()
    }

    /// Its value if it is left out, unless it is required.
    fn absent() -> Option<Self> {
        None
    }
}

/// Somewhere to go.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Place {
    /// A landmark, or else a player.
    Named(String),
    /// `[x, z]` on the bot's present map.
    At(Vec2),
}

impl Place {
    pub(crate) fn locate(&self, view: View) -> Outcome<Vec2> {
        let map = view.map.id();
        match self {
            Self::At(at) => Ok(*at),
            Self::Named(name) => (map.plan().landmarks.get(name).copied())
                .or_else(|| view.player(name).ok().map(|player| player.at()))
                .ok_or_else(|| {
                    failed(format!("sees no landmark or player called {name:?} in {map}"))
                }),
        }
    }
}

/// A [`Place`], or the nearest `monster` or `dummy`.
#[derive(Deserialize)]
pub(crate) struct Aim(pub(crate) Place);

#[derive(Deserialize)]
pub(crate) struct Player(String);

#[derive(Clone, Copy, Deserialize)]
#[serde(from = "f64")]
pub(crate) struct Seconds(pub(crate) Duration);

impl Player {
    pub(crate) fn id(&self, ctx: &BotContext) -> Outcome<EntityId> {
        ctx.player(&self.0)
    }
}

impl From<f64> for Seconds {
    fn from(seconds: f64) -> Self {
        Self(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }
}

macro_rules! plain {
    ($($type:ty: $form:ident),*) => {
        $(impl Argument for $type {
            const FORM: Form = Form::$form;
        })*
    };
}

macro_rules! named {
    ($($type:ty),*) => {
        $(impl Argument for $type {
            const FORM: Form = Form::Text;

            fn choices() -> Vec<String> {
                Self::VARIANTS.iter().map(ToString::to_string).collect()
            }
        })*
    };
}

plain!(String: Text, u8: Count, u32: Count, i64: Integer, Seconds: Duration, Player: Player);
named!(Ability, Attribute, Breed, Channel, ItemKind, MapId, Quest, Vendor);

impl Argument for Place {
    const FORM: Form = Form::Place;

    fn choices() -> Vec<String> {
        let landmarks = MapId::VARIANTS.iter().flat_map(|map| map.plan().landmarks.keys());
        BTreeSet::from_iter(landmarks).into_iter().cloned().collect()
    }
}

impl Argument for Aim {
    const FORM: Form = Form::Place;

    fn choices() -> Vec<String> {
        [vec!["monster".into(), "dummy".into()], Place::choices()].concat()
    }
}

impl Argument for Vec<ItemKind> {
    const FORM: Form = Form::Texts;

    fn choices() -> Vec<String> {
        ItemKind::choices()
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }
}

impl<T: Argument> Argument for Option<T> {
    const FORM: Form = T::FORM;

    fn choices() -> Vec<String> {
        T::choices()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

pub(crate) fn parameter<T: Argument>(identifier: &'static str) -> Parameter {
    let (choices, is_required) = (T::choices(), T::absent().is_none());
    Parameter { name: key(identifier), form: T::FORM, choices, is_required }
}

pub(crate) fn take<T: Argument>(args: &mut Args, identifier: &str) -> Result<T, String> {
    let key = key(identifier);
    match args.remove(key) {
        Some(value) => serde_json::from_value(value).map_err(|why| format!("`{key}`: {why}")),
        None => T::absent().ok_or_else(|| format!("it needs `{key}`")),
    }
}

/// An argument may be named by one of Rust's keywords, such as `for`.
fn key(identifier: &str) -> &str {
    identifier.trim_start_matches("r#")
}
