//! How full the server's tables and queues are.

use crate::Server;

/// The sizes of all that grows with what clients do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Admitted connections.
    pub sessions: usize,
    /// The most that there may be.
    pub max_players: usize,
    /// Places kept for clients in the record of who knows which entity.
    pub seats: usize,
    /// The most unacknowledged snapshots that are remembered for any one client.
    pub history: usize,
    /// Entities that are gone, and are kept until every client knows it.
    pub despawning: usize,
    /// Trades that are open or asked for.
    pub trades: usize,
}

impl Server {
    /// How full it is.
    pub fn load(&self) -> Load {
        let (seats, history, despawning) = self.replication.load();
        let (sessions, max_players) = (self.sessions.len(), self.settings.max_players);
        Load { sessions, max_players, seats, history, despawning, trades: self.trades.count() }
    }
}
