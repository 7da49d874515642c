//! What is known of a run before it starts.

use std::fmt;

use botnight_probe::Role;
use serde::{Deserialize, Serialize};

/// Which clock a run is on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// A process for each peer, and real UDP.
    #[default]
    Real,
    /// One process, in seeded simulated time.
    Virtual,
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Real => "real",
            Self::Virtual => "virtual",
        })
    }
}

/// What is being run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunInfo {
    /// The scenario's name.
    pub scenario: String,
    /// The scenario's description.
    pub description: String,
    /// A hash of the scenario's text, without its passwords.
    #[serde(default)]
    pub scenario_hash: String,
    /// The scenario's path as it was given, unless it is bundled.
    #[serde(default)]
    pub scenario_file: Option<String>,
    /// The system, and the number and model of its CPUs.
    #[serde(default)]
    pub machine: String,
    /// How botnight was built: `debug` or `release`.
    #[serde(default)]
    pub profile: String,
    /// Decides every choice of the bots and the links.
    pub seed: u64,
    /// The clock.
    pub clock: Clock,
    /// The planted defect, if any.
    pub defect: Option<String>,
    /// In the scenario's order.
    pub peers: Vec<PeerInfo>,
    /// Each check that the scenario turned off or loosened, in words.
    pub relaxed: Vec<String>,
    /// The shell command that runs this again.
    pub rerun: String,
}

/// One of a run's peers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerInfo {
    /// Letters, digits and underscores.
    pub name: String,
    /// Its part.
    pub role: Role,
}

impl PeerInfo {
    /// Describes a peer.
    pub fn new(name: &str, role: Role) -> Self {
        Self { name: name.into(), role }
    }
}
