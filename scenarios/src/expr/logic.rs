//! Three-valued (Kleene) logic: a condition is true, false, or unknown for want of data.

use std::collections::BTreeSet;
use std::ops::Not;

use super::value::{Name, Outcome};

/// The value of a condition.
#[derive(Clone)]
pub(crate) enum Logic {
    Known(bool),
    Unknown(Undecided),
}

/// A condition that the data at hand does not decide.
#[derive(Clone, Default)]
pub(crate) struct Undecided {
    /// What would decide it, such as `bot2` or `host.players.ana`.
    pub missing: BTreeSet<Name>,
    /// Whether the data at hand could have made it false, and did not.
    pub partly_true: bool,
    /// Whether the data at hand could have made it true, and did not.
    pub partly_false: bool,
}

impl Logic {
    /// Unknown, with nothing learned either way.
    pub(super) fn lacking(missing: BTreeSet<Name>) -> Self {
        Self::Unknown(Undecided { missing, ..Undecided::default() })
    }

    /// False if any part is, whatever the others are. It takes no part after that one.
    pub(super) fn all(parts: impl IntoIterator<Item = Outcome<Self>>) -> Outcome<Self> {
        let mut whole = Undecided { partly_false: true, ..Undecided::default() };
        for part in parts {
            match part? {
                Self::Known(false) => return Ok(Self::Known(false)),
                Self::Known(true) => whole.partly_true = true,
                Self::Unknown(part) => {
                    whole.missing.extend(part.missing);
                    whole.partly_true |= part.partly_true;
                    whole.partly_false &= part.partly_false;
                }
            }
        }
        Ok(if whole.missing.is_empty() { Self::Known(true) } else { Self::Unknown(whole) })
    }

    /// True if any part is, whatever the others are. It takes no part after that one.
    pub(super) fn any(parts: impl IntoIterator<Item = Outcome<Self>>) -> Outcome<Self> {
        Self::all(parts.into_iter().map(|part| part.map(Self::not))).map(Self::not)
    }

    /// The names of what it lacks: none if it is known.
    pub(super) fn missing(&self) -> impl Iterator<Item = Name> {
        let undecided = if let Self::Unknown(it) = self { Some(it) } else { None };
        undecided.into_iter().flat_map(|it| it.missing.iter().cloned())
    }
}

impl Not for Logic {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(truth) => Self::Known(!truth),
            Self::Unknown(it) => Self::Unknown(Undecided {
                missing: it.missing,
                partly_true: it.partly_false,
                partly_false: it.partly_true,
            }),
        }
    }
}
