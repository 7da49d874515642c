//! How much each check, invariant and budget judged, so that a pass says what it covers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How one check, invariant or budget ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// What it came to.
    pub status: CheckStatus,
    /// How many things it judged. `docs/checks.md` says what each check counts.
    pub judged: u64,
    /// What it left out or suppressed.
    pub skipped: Vec<Skipped>,
}

impl Evidence {
    /// Evidence with nothing skipped.
    pub fn new(status: CheckStatus, judged: u64) -> Self {
        Self { status, judged, skipped: Vec::new() }
    }
}

/// What a check came to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    /// It judged something, and found nothing wrong.
    Passed,
    /// It found something wrong, even if `expect_fail` says that it does.
    Failed,
    /// It had nothing to judge, or could not judge what it should have.
    #[default]
    Unexercised,
    /// The scenario turned it off.
    Off,
}

impl fmt::Display for CheckStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unexercised => "unexercised",
            Self::Off => "off",
        })
    }
}

/// Something that was not judged, or that was seen and let pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// What it was, such as `ana's view`.
    pub what: String,
    /// Why, such as `ana cheats`.
    pub why: String,
    /// How many times.
    pub count: u64,
}

impl Skipped {
    /// Something that was skipped once.
    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), count: 1 }
    }
}

/// An invariant, and how it ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InvariantEvidence {
    /// As written.
    pub expression: String,
    /// `judged` counts the times that it had a value.
    #[serde(flatten)]
    pub evidence: Evidence,
}

impl InvariantEvidence {
    /// Describes an invariant.
    pub fn new(expression: &str, evidence: Evidence) -> Self {
        Self { expression: expression.into(), evidence }
    }
}
