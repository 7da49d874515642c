//! The second layer: messages that need not make sense, and datagrams that need not be messages.

mod messages;
mod mutation;
mod network;

use proptest::strategy::BoxedStrategy;

use super::opening::Opening;
use super::{Case, Catch, Evidence};

/// The strategies of this layer, for one opening.
pub(super) struct Strategies {
    to_server: BoxedStrategy<Vec<messages::Garbled>>,
    to_client: BoxedStrategy<Vec<messages::Echo>>,
    siege: BoxedStrategy<network::Siege>,
}

impl Strategies {
    pub(super) fn new(opening: &Opening) -> Self {
        Self {
            to_server: messages::garbled(opening),
            to_client: messages::echoes(),
            siege: network::siege(),
        }
    }

    /// Mutated messages go to the decoders, and those that survive go on to a server or a client.
    pub(super) fn messages(&self, case: &mut Case) -> Option<Catch> {
        let (opening, sim) = (case.opening, case.sim);
        let to_server =
            case.draw(&self.to_server, |it, tally| messages::upset_server(opening, it, tally));
        caught("these messages to the server", to_server).or_else(|| {
            let upset =
                |it: &Vec<_>, tally: &mut _| messages::upset_client(sim, &opening.heard, it, tally);
            caught("these messages to a client", case.draw(&self.to_client, upset))
        })
    }

    /// Mutated datagrams go through ENet and the handshake, both ways.
    pub(super) fn datagrams(&self, case: &mut Case) -> Option<Catch> {
        let sim = case.sim;
        caught("this visitor", case.draw(&self.siege, |it, tally| it.play(sim, tally)))
    }
}

fn caught<T: std::fmt::Debug>(
    what: &str,
    (input, finding): (T, Option<botnight_events::Finding>),
) -> Option<Catch> {
    let finding = finding?;
    let words = format!("A scenario cannot say bytes. It took {what}:\n\n{input:?}");
    Some(Catch { finding, evidence: Evidence::Inputs(words) })
}
