//! Two players who have both agreed may strike each other, down to the last point of health.

use serde::{Deserialize, Serialize};

use crate::entity::EntityId;

/// How close two players must be for a duel to begin, and to go on, in metres.
pub const DUEL_RANGE: f32 = 30.0;

/// Where a player stands with duels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Duel {
    /// The opponent, while one is on.
    pub with: Option<EntityId>,
    /// Who last challenged the player.
    pub challenged_by: Option<EntityId>,
}
