//! That nobody is in a party or a trade, or bound by its terms, without having said so.
//!
//! What each player agreed to is taken from their requests, and not from the server's flags.

use std::collections::BTreeMap;

use sim_shared::entity::{Entity, EntityId, Private, TradeSide, TradeView};
use sim_shared::request::Request;
use sim_shared::sheet::Item;

use crate::checks::findings::Findings;
use crate::checks::goods::listed;
use crate::checks::scene::Scene;

#[derive(Clone, Default)]
pub(super) struct Consent {
    /// Whom each player last asked to trade.
    asked: BTreeMap<EntityId, EntityId>,
    /// What each player accepted in their open trade.
    accepted: BTreeMap<EntityId, Deal>,
}

/// What one side gives, and what it gets.
#[derive(Clone, PartialEq)]
struct Deal([(i64, Vec<Item>); 2]);

impl Deal {
    fn of(trade: &TradeView) -> Self {
        Self([&trade.mine, &trade.theirs].map(|side| (side.gold, side.items.clone())))
    }
}

impl std::fmt::Debug for Deal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [(gives, given), (gets, got)] = &self.0;
        write!(f, "{gives} gold and [{}] for {gets} gold and [{}]", listed(given), listed(got))
    }
}

impl Consent {
    pub(super) fn judge(&mut self, scene: &Scene, findings: &mut Findings) {
        if let Some(asked) = scene.granted() {
            let trade =
                scene.before(asked.actor).and_then(|it| it.private.as_ref()?.trade.as_ref());
            match (asked.request, trade) {
                (Request::TradeOpen { with }, None) => _ = self.asked.insert(asked.actor, *with),
                (Request::TradeCancel, _) => _ = self.asked.remove(&asked.actor),
                (Request::TradeAccept { .. }, Some(trade)) => {
                    self.accepted.insert(asked.actor, Deal::of(trade));
                }
                _ => {}
            }
        }
        for (before, player) in scene.stayed() {
            let Some((was, is)) = before.private.as_deref().zip(player.private.as_deref()) else {
                continue;
            };
            let said = scene.granted().filter(|it| it.actor == player.id).map(|it| it.request);
            party(scene, player, (was, is), said, findings);
            match (&was.trade, &is.trade) {
                (None, Some(trade)) => {
                    let (asked, cause) = (self.asked.remove(&player.id), "a trade opened unasked");
                    findings.same(player, "trade", cause, (Some(trade.with), asked));
                }
                (Some(was), Some(is)) => edit(player, (was, is), said, findings),
                (Some(trade), None) => {
                    let accepted = self.accepted.remove(&player.id);
                    if is.trade_refusal.is_none() {
                        let cause = "a trade went through on terms that one side did not accept";
                        findings.same(player, "trade", cause, (Some(Deal::of(trade)), accepted));
                    }
                }
                (None, None) => {}
            }
        }
        for gone in scene.went() {
            self.asked.remove(&gone.id);
            self.accepted.remove(&gone.id);
        }
    }
}

/// A side changes only at its own player's word, and a new offer clears every lock.
fn edit(
    player: &Entity,
    (was, is): (&TradeView, &TradeView),
    said: Option<&Request>,
    findings: &mut Findings,
) {
    let is_same =
        |one: &TradeSide, other: &TradeSide| one.gold == other.gold && one.items == other.items;
    let is_as_said = match said {
        Some(Request::TradeOffer { items, gold }) => {
            is.mine.items.iter().map(|item| &item.id).eq(items) && *gold == is.mine.gold
        }
        _ => is_same(&was.mine, &is.mine),
    };
    let locked_unasked = is.mine.locked && !was.mine.locked && said != Some(&Request::TradeLock);
    if !is_as_said || locked_unasked || was.with != is.with {
        let detail = format_args!("it was {:?}, and is {:?}", was.mine, is.mine);
        findings.breach(player, "trade", "a side of a trade is not what its player said", detail);
    }
    if !(is_same(&was.mine, &is.mine) && is_same(&was.theirs, &is.theirs)) {
        let (locked, accepted) = (is.mine.locked, is.mine.accepted);
        if locked || accepted || is.terms == was.terms {
            let detail = format_args!(
                "terms {} became {}; `locked` is {locked} and `accepted` is {accepted}",
                was.terms, is.terms
            );
            findings.breach(player, "trade", "an offer changed under a lock", detail);
        }
    }
}

fn party(
    scene: &Scene,
    player: &Entity,
    (was, is): (&Private, &Private),
    said: Option<&Request>,
    findings: &mut Findings,
) {
    let asked = scene.granted();
    if let Some(leader) = is.invited_by.filter(|_| is.invited_by != was.invited_by) {
        let invitation = Request::Invite { player: player.id };
        if !asked.is_some_and(|it| it.actor == leader && *it.request == invitation) {
            let detail = format_args!("{leader} made none");
            findings.breach(player, "invited_by", "an invitation has no cause", detail);
        }
    }
    let is_as_said = match said {
        Some(Request::LeaveParty) => is.party.is_empty(),
        Some(Request::AcceptParty) => {
            let leader = was.invited_by.and_then(|id| scene.before(id)?.name());
            is.party.first().map(String::as_str) == leader
        }
        _ if is.party == was.party => true,
        _ if is.party.len() > was.party.len() => {
            let guest = asked.filter(|it| *it.request == Request::AcceptParty);
            let leader = guest.and_then(|it| scene.before(it.actor)?.private.as_ref()?.invited_by);
            is.party.starts_with(&was.party)
                && leader.is_some_and(|leader| leader == player.id || !was.party.is_empty())
        }
        _ => {
            let leaver = asked.filter(|it| *it.request == Request::LeaveParty);
            let gone =
                Vec::from_iter(scene.went().chain(leaver.and_then(|it| scene.before(it.actor))));
            let stays = |name: &&String| gone.iter().all(|it| it.name() != Some(name));
            let rest = Vec::from_iter(was.party.iter().filter(stays));
            if rest.len() < 2 { is.party.is_empty() } else { is.party.iter().eq(rest) }
        }
    };
    if !is_as_said {
        let detail = format_args!("it was {:?}, and is {:?}", was.party, is.party);
        findings.breach(player, "party", "a party is not what its members said", detail);
    }
}
