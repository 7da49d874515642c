//! What is known of a value before the run.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use botnight_events::{Metric, Stats};
use serde_json::Value;

/// The type of a value, with the keys that it has.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Shape {
    /// Only the run can tell.
    Any,
    Bool,
    Number,
    Text,
    /// Text that names a player.
    Player,
    Array(Arc<Shape>),
    /// An object with fixed keys, and what a message calls one of them.
    Record(&'static str, Arc<BTreeMap<String, Shape>>),
    /// An object whose keys are players' names.
    ByPlayer(Arc<Shape>),
}

impl Shape {
    /// Reads [`Vocabulary::example_state`](crate::Vocabulary::example_state).
    pub(crate) fn of(example: &Value) -> Self {
        match example {
            Value::Null => Self::Any,
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::String(text) if text == "*" => Self::Player,
            Value::String(_) => Self::Text,
            Value::Array(items) => items.first().map_or(Self::Any, Self::of).array(),
            Value::Object(keys) => match keys.get("*") {
                Some(each) => Self::ByPlayer(Self::of(each).into()),
                None => Self::record("key", keys.iter().map(|(key, it)| (key, Self::of(it)))),
            },
        }
    }

    /// A peer, as a budget sees it.
    pub(crate) fn metrics() -> Self {
        static METRICS: LazyLock<Shape> = LazyLock::new(|| {
            let stats = Stats::NAMES.iter().map(|name| (name, Shape::Number));
            let stats = Shape::record("statistic", stats);
            Shape::record("metric", Metric::ALL.iter().map(|metric| (metric, stats.clone())))
        });
        METRICS.clone()
    }

    pub(super) fn record(
        noun: &'static str,
        keys: impl IntoIterator<Item = (impl ToString, Self)>,
    ) -> Self {
        let keys = keys.into_iter().map(|(key, shape)| (key.to_string(), shape));
        Self::Record(noun, Arc::new(keys.collect()))
    }

    /// An array of this.
    pub(super) fn array(self) -> Self {
        Self::Array(self.into())
    }

    /// The shape of any one of its elements or values.
    pub(super) fn element(&self) -> Self {
        match self {
            Self::Array(each) | Self::ByPlayer(each) => Self::clone(each),
            Self::Record(_, keys) => Self::shared_by(keys.values().cloned()),
            _ => Self::Any,
        }
    }

    /// What holds of a value that may have any one of `shapes`.
    pub(super) fn shared_by(shapes: impl IntoIterator<Item = Self>) -> Self {
        let shared = shapes.into_iter().reduce(|a, b| match (a, b) {
            (a, b) if a == b => a,
            (Self::Text | Self::Player, Self::Text | Self::Player) => Self::Text,
            (Self::Record(noun, a), Self::Record(_, b)) => {
                let both = |(key, it): (&String, &Self)| {
                    Some((key.clone(), Self::shared_by([it.clone(), b.get(key)?.clone()])))
                };
                Self::record(noun, a.iter().filter_map(both))
            }
            _ => Self::Any,
        });
        shared.unwrap_or(Self::Any)
    }

    /// Whether it may turn out to be of the same type as `other`.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        *self == Self::Any || *other == Self::Any || self.kind() == other.kind()
    }

    /// Its type, in words.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Text | Self::Player => "text",
            Self::Array(_) => "an array",
            Self::Record(..) | Self::ByPlayer(_) => "an object",
        }
    }
}
