//! The values of a running expression, any of which may be missing in whole or in part.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value as Json;

use super::EvalError;
use super::interval::Interval;
use super::logic::Logic;
use super::number::Number;
use crate::limits;
use crate::problem::shorten;

/// A value, or what is wrong with the expression. Missing data is a value, never an error.
pub(super) type Outcome<T> = Result<T, String>;

/// Where in the state something is, such as `host.players.ana`.
pub(super) type Name = Rc<str>;

#[derive(Clone)]
pub(crate) enum Value<'v> {
    /// Of any type: it depends wholly on what has these names.
    Missing(BTreeSet<Name>),
    /// With its name, if it was read from a state.
    Null(Option<Name>),
    Bool(Logic),
    Number(Interval),
    Text(Rc<str>),
    Array(Rc<[Element<'v>]>),
    Object(Rc<BTreeMap<Rc<str>, Self>>),
    /// An array or object of a state, in place. A server's is large, and most of it goes unread.
    State(&'v Json, Name),
    /// Its ends, and whether it includes the last.
    Range(Rc<[Self; 2]>, bool),
}

/// An element of an array.
#[derive(Clone)]
pub(crate) struct Element<'v> {
    pub value: Value<'v>,
    /// Unknown if `filter` could not tell whether to keep it. Never false.
    pub is_there: Logic,
}

impl<'v> From<Value<'v>> for Element<'v> {
    fn from(value: Value<'v>) -> Self {
        Self { value, is_there: Logic::Known(true) }
    }
}

impl Element<'_> {
    /// Whether it is there and passes a `test`. An error counts only if it is sure to be there.
    pub(super) fn satisfies(&self, test: Outcome<Logic>) -> Outcome<Logic> {
        match &self.is_there {
            Logic::Known(_) => test,
            doubt => Logic::all([Ok(doubt.clone()), test.or_else(|_| Ok(doubt.clone()))]),
        }
    }
}

impl<'v> Value<'v> {
    pub(super) fn missing(name: impl Into<Name>) -> Self {
        Self::Missing([name.into()].into())
    }

    /// A part of a state, which may not be there.
    pub(super) fn read(json: Option<&'v Json>, name: impl FnOnce() -> String) -> Self {
        match json {
            None => Self::missing(name()),
            Some(Json::Null) => Self::Null(Some(name().into())),
            Some(Json::Bool(truth)) => Self::Bool(Logic::Known(*truth)),
            Some(Json::Number(number)) => {
                let float = || Number::Float(number.as_f64().unwrap_or(f64::NAN));
                Self::Number(number.as_i64().map_or_else(float, Number::Whole).into())
            }
            Some(Json::String(text)) => Self::Text(text.as_str().into()),
            Some(whole) => Self::State(whole, name().into()),
        }
    }

    /// Its type, in words.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Missing(_) => "a missing value",
            Self::Null(_) => "null",
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::Array(_) | Self::State(Json::Array(_), _) => "an array",
            Self::Object(_) | Self::State(..) => "an object",
            Self::Range(..) => "a range",
        }
    }

    /// What it lacks, for a use that its type does not allow. Any key may be null for a while, so
    /// a null in a state counts as missing. Anything else is an error.
    pub(super) fn lack(&self, wanted: &str) -> Outcome<BTreeSet<Name>> {
        match self {
            Self::Missing(names) => Ok(names.clone()),
            Self::Null(Some(name)) => Ok([name.clone()].into()),
            other => Err(format!("it gives {}, not {wanted}", other.kind())),
        }
    }

    pub(super) fn logic(self) -> Outcome<Logic> {
        match self {
            Self::Bool(logic) => Ok(logic),
            other => other.lack("true or false").map(Logic::lacking),
        }
    }

    pub(super) fn number(self) -> Outcome<Interval> {
        match self {
            Self::Number(number) => Ok(number),
            other => other.lack("a number").map(Interval::lacking),
        }
    }

    /// None unless it is an array.
    pub(super) fn elements(&self) -> Option<Rc<[Element<'v>]>> {
        match self {
            Self::Array(elements) => Some(elements.clone()),
            Self::State(Json::Array(items), name) => {
                let read = |(at, item)| Self::read(Some(item), || format!("{name}[{at}]")).into();
                Some(items.iter().enumerate().map(read).collect())
            }
            _ => None,
        }
    }

    /// None unless it is an object.
    pub(super) fn entries(&self) -> Option<Rc<BTreeMap<Rc<str>, Self>>> {
        match self {
            Self::Object(entries) => Some(entries.clone()),
            Self::State(Json::Object(keys), _) => {
                let entry = |key: &String| Some((key.as_str().into(), self.key(key)?));
                Some(Rc::new(keys.keys().filter_map(entry).collect()))
            }
            _ => None,
        }
    }

    /// What is under `key`. None unless it is an object.
    pub(super) fn key(&self, key: &str) -> Option<Self> {
        match self {
            Self::Object(entries) => {
                Some(entries.get(key).cloned().unwrap_or_else(|| Self::missing(shorten(key, 80))))
            }
            Self::State(Json::Object(keys), name) => {
                Some(Self::read(keys.get(key), || format!("{name}.{}", shorten(key, 200))))
            }
            _ => None,
        }
    }

    /// False unless it is an object that has `key`.
    pub(super) fn has_key(&self, key: &str) -> bool {
        match self {
            Self::Object(entries) => entries.contains_key(key),
            Self::State(Json::Object(keys), _) => keys.contains_key(key),
            _ => false,
        }
    }

    /// Itself, unless it has too many parts. They are shared, so a short expression can make many.
    pub(super) fn within_limit(self) -> Outcome<Self> {
        let too_large = || format!("it makes a value of over {} elements", limits::VALUE_SIZE);
        self.room_after(limits::VALUE_SIZE + 1).map(|_| self).ok_or_else(too_large)
    }

    fn room_after(&self, room: usize) -> Option<usize> {
        let room = room.checked_sub(1)?;
        match self {
            Self::Text(text) => room.checked_sub(text.len()),
            Self::Array(all) => all.iter().try_fold(room, |room, it| it.value.room_after(room)),
            Self::Object(all) => all.values().try_fold(room, |room, it| it.room_after(room)),
            _ => Some(room),
        }
    }

    /// The same as JSON, which needs all of it.
    pub(super) fn to_json(&self) -> Result<Json, EvalError> {
        let lacks = |name: Option<Name>| {
            name.map_or(Ok(()), |name| Err(EvalError::Missing(name.to_string())))
        };
        let invalid =
            || EvalError::Invalid("it gives a range or a number that is not finite".into());
        match self {
            Self::Missing(names) => lacks(names.first().cloned()).map(|()| Json::Null),
            Self::Null(_) => Ok(Json::Null),
            Self::Bool(logic) => {
                lacks(logic.missing().next()).map(|()| matches!(logic, Logic::Known(true)).into())
            }
            Self::Number(number) => {
                lacks(number.missing.first().cloned())?;
                Ok(match number.bounds[0].finite().map_err(|_| invalid())? {
                    Number::Whole(whole) => whole.into(),
                    Number::Float(float) => float.into(),
                })
            }
            Self::Text(text) => Ok(Json::from(&**text)),
            Self::Array(elements) => (elements.iter())
                .map(|it| lacks(it.is_there.missing().next()).and_then(|()| it.value.to_json()))
                .collect(),
            Self::Object(entries) => {
                entries.iter().map(|(key, value)| Ok((&**key, value.to_json()?))).collect()
            }
            Self::State(json, _) => Ok(Json::clone(json)),
            Self::Range(..) => Err(invalid()),
        }
    }
}
