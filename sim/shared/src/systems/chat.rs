//! What players say to each other.

use serde::{Deserialize, Serialize};

use crate::content::names;

names! {
    /// Who hears a line: players within [`EARSHOT`], the speaker's party, or everyone.
    Channel { Near, Party, All }
}

/// In metres.
pub const EARSHOT: f32 = 30.0;

/// The most characters in a line.
pub const MAX_LINE: usize = 200;

/// A line as it is heard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatLine {
    /// The speaker's name, which the server fills in.
    pub from: String,
    /// How it was said.
    pub channel: Channel,
    /// What was said.
    pub text: String,
}
