//! Requests on their way, and answers that wait until their outcome is in view.

use std::collections::BTreeMap;
use std::time::Duration;

use sim_shared::Tick;
use sim_shared::request::{Answer, Request};

use crate::Notice;

/// How many answers are kept for whoever asked. Some are never collected.
const KEPT: usize = 256;

/// Names a request, for one connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u32);

#[derive(Debug, Default)]
pub(crate) struct Requests {
    made: u32,
    /// When each was made, and whether it was to travel.
    pending: BTreeMap<Ticket, (Duration, bool)>,
    /// With the first tick that shows the outcome.
    answered: BTreeMap<Ticket, (Answer, Tick)>,
    journey: Option<PendingRequest>,
}

#[derive(Debug)]
struct PendingRequest {
    ticket: Ticket,
    since: Duration,
    shown_at: Tick,
}

impl Requests {
    pub(crate) fn add(
        &mut self,
        request: &Request,
        now: Duration,
        notices: &mut Vec<Notice>,
    ) -> Ticket {
        self.made += 1;
        let ticket = Ticket(self.made);
        self.pending.insert(ticket, (now, matches!(request, Request::Travel { .. })));
        notices.push(Notice::Asked(ticket, now));
        ticket
    }

    pub(crate) fn settle(
        &mut self,
        ticket: Ticket,
        answer: Answer,
        shown_at: Tick,
        notices: &mut Vec<Notice>,
    ) {
        let Some((since, is_travel)) = self.pending.remove(&ticket) else { return };
        notices.push(Notice::Answered(ticket, since));
        if is_travel && answer.is_ok() {
            self.arrive(shown_at, notices);
            self.journey = Some(PendingRequest { ticket, since, shown_at });
            notices.push(Notice::Departed(ticket, since));
        }
        self.answered.insert(ticket, (answer, shown_at));
        if self.answered.len() > KEPT {
            self.answered.pop_first();
        }
    }

    /// Ends the journey, given that the player was not waiting at a portal as of `tick`.
    pub(crate) fn arrive(&mut self, tick: Tick, notices: &mut Vec<Notice>) {
        if let Some(PendingRequest { ticket, since, .. }) =
            self.journey.take_if(|it| tick >= it.shown_at)
        {
            notices.push(Notice::Arrived(ticket, since));
        }
    }

    pub(crate) fn answer(&self, ticket: Ticket, synced: Tick) -> Option<Answer> {
        self.answered
            .get(&ticket)
            .filter(|(_, shown_at)| synced >= *shown_at)
            .map(|(answer, _)| *answer)
    }
}
