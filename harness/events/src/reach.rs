//! What a game offers to be reached, and how often bots have reached it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// An addition to one named counter. Adding 0 says that there is such a thing to reach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reach {
    /// What sort of thing it is, such as `ground` or `refusal`.
    pub group: Cow<'static, str>,
    /// Which, such as `steep`.
    pub name: Cow<'static, str>,
    /// How many more times it was reached.
    pub times: u64,
}

impl Reach {
    /// Adds `times` to a counter.
    pub fn new(
        group: impl Into<Cow<'static, str>>,
        name: impl Into<Cow<'static, str>>,
        times: u64,
    ) -> Self {
        Self { group: group.into(), name: name.into(), times }
    }
}
