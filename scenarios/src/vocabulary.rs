//! What validation needs to know of a game, without starting it.

use botnight_probe::{Action, Arg, Args, Role};

/// The names that a game gives meaning to. A scenario that uses any other is refused.
pub trait Vocabulary {
    /// What a peer with a player can `do`.
    fn actions(&self) -> Vec<Action>;

    /// The keys of a peer's `options`.
    fn options(&self, role: Role) -> Vec<Arg>;

    /// Objects to well-typed `options` that the game would not start with: the key, and why.
    fn check_options(&self, _role: Role, _options: &Args) -> Result<(), (String, String)> {
        Ok(())
    }

    /// An example of a peer's state, with every key present and a value of the right type.
    ///
    /// An object whose keys are players' names has the one key `*`, a text that names a player is
    /// `"*"`, an array has one element, and `null` stands for a value of any type. With no example,
    /// state is only checked as it is read.
    fn example_state(&self, _role: Role) -> Option<serde_json::Value> {
        None
    }

    /// The name that other players know a peer by.
    fn player_name(&self, peer: &str, _options: &Args) -> String {
        peer.into()
    }
}
