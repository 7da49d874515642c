//! What a recording says of itself before its first event.

use std::collections::BTreeMap;

use botnight_events::RunInfo;
use serde::{Deserialize, Serialize};

/// The format that this build writes. It reads this one and every earlier one.
pub const FORMAT: u32 = 1;

/// What was recorded, and all that is needed to play it again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The format of the file.
    pub format: u32,
    /// What wrote it, such as `botnight 0.1.0`.
    pub build: String,
    /// The run.
    pub run: RunInfo,
    /// The scenario's text with stand-ins for its passwords, if a scenario drove the game.
    pub scenario: Option<String>,
    /// The file that described the game, as typed, if it was a user's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<String>,
    /// The run's `--link`, if it had one.
    pub link: Option<String>,
    /// The text of the trace files that the scenario names, by their paths as written.
    #[serde(default)]
    pub traces: BTreeMap<String, String>,
    /// The same for `--link`, whose paths are relative to another folder.
    #[serde(default)]
    pub link_traces: BTreeMap<String, String>,
    /// Whether `replay --update` has replaced the truth that the run itself gave.
    #[serde(default)]
    pub updated: bool,
}

impl Header {
    /// For a recording of `run` by this build, with no scenario.
    pub fn new(run: RunInfo) -> Self {
        Self {
            format: FORMAT,
            build: concat!("botnight ", env!("CARGO_PKG_VERSION")).into(),
            run,
            scenario: None,
            game: None,
            link: None,
            traces: BTreeMap::new(),
            link_traces: BTreeMap::new(),
            updated: false,
        }
    }
}
