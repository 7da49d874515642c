//! Asking for what the server should refuse, whenever play happens on the chance of a new refusal.
//!
//! Each is something that a hasty player could do with an honest client. Refusals that take a
//! crooked one are left to the fuzzer.

use std::collections::BTreeMap;

use sim_shared::content::{Attribute, ItemKind, MapId};
use sim_shared::entity::Entity;
use sim_shared::request::{HEAVY_MANA, MAX_PARTY, MELEE_RANGE, Refusal, Request};
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::chat::Channel;
use sim_shared::systems::merchant::Vendor;
use sim_shared::systems::quests::Quest;
use sim_shared::systems::town::{SERVICE_RANGE, Service};

use crate::context::{BotContext, View};

/// The view is a little old, so a request can miss. After this many misses it is given up.
const TRIES: u32 = 4;

/// More blows than the server lets through in a bunch.
const FLURRY: usize = 4;

/// How often each refusal has been tried for.
#[derive(Default)]
pub(super) struct InvalidRequests(BTreeMap<Refusal, u32>);

impl InvalidRequests {
    /// Tries for one refusal that the bot has never heard, if the moment is right for any.
    pub(super) async fn take_chance(&mut self, ctx: &BotContext) {
        let is_new = |refusal: &Refusal| {
            self.0.get(refusal).is_none_or(|tries| *tries < TRIES)
                && !ctx.recall(|memory| memory.refusals.contains(refusal))
        };
        let chance = ctx.see(|view| chances(view).find(|(refusal, _)| is_new(refusal)));
        let Some((refusal, request)) = chance else { return };
        *self.0.entry(refusal).or_default() += 1;
        if refusal == Refusal::TooSoon {
            let me = ctx.see(|view| view.me.id);
            (1..FLURRY).for_each(|_| _ = ctx.press(|client| client.request(me, request.clone())));
        }
        // The hands remember the answer.
        let _ = ctx.ask(request).await;
    }
}

type Chance = (Refusal, Option<Request>);

/// Each refusal that a request would meet now, with that request. The briefest chances come first.
fn chances(view: View) -> impl Iterator<Item = (Refusal, Request)> {
    let idle = [
        (Refusal::Dead, view.me.status.dead.then_some(Request::TradeLock)),
        (Refusal::Travelling, view.own.travelling.map(|_| Request::Respawn)),
    ];
    let is_able = idle.iter().all(|(_, request)| request.is_none());
    let able = || {
        let core = trading(view).into_iter().chain(fighting(view)).chain(party(view));
        core.chain(bag(view)).chain(beyond_the_core(view))
    };
    let all = idle.into_iter().chain(is_able.then(able).into_iter().flatten());
    all.filter_map(|(refusal, request)| Some((refusal, request?)))
}

fn trading(view: View) -> [Chance; 6] {
    let trade = view.own.trade.as_ref();
    // Terms that never were, so that it cannot close the trade by mistake.
    let accept = |is_locked: bool| {
        let trade = trade.filter(|it| (it.mine.locked && it.theirs.locked) == is_locked)?;
        Some(Request::TradeAccept { terms: trade.terms.wrapping_add(1000) })
    };
    let third = trade.and_then(|trade| others(view).find(|other| other.id != trade.with));
    let too_much =
        Request::TradeOffer { items: Vec::new(), gold: view.own.sheet.gold as i64 + 1000 };
    [
        (Refusal::TermsChanged, accept(true)),
        (Refusal::NotLocked, accept(false)),
        (Refusal::NotEnoughGold, trade.map(|_| too_much)),
        (Refusal::Busy, third.map(|other| Request::TradeOpen { with: other.id })),
        // Not the first, which is left to go through.
        (
            Refusal::Cancelled,
            trade.filter(|_| view.own.trades_ended > 0).map(|_| Request::TradeCancel),
        ),
        (Refusal::NoTrade, trade.is_none().then_some(Request::TradeLock)),
    ]
}

fn fighting(view: View) -> [Chance; 6] {
    let monsters = view.around().filter(|it| it.is_living_monster());
    let (mut far, mut clear, mut blocked) = (None, None, None);
    for monster in monsters {
        let sort = match view.me.is_within(MELEE_RANGE, monster) {
            false => &mut far,
            true if view.map.is_clear(view.me.at(), monster.at()) => &mut clear,
            true => &mut blocked,
        };
        *sort = Some(monster.id);
    }
    let attack = |target: Option<_>, heavy| Some(Request::Attack { target: target?, heavy });
    [
        (Refusal::Blocked, attack(blocked, false)),
        (Refusal::NoMana, attack(clear.filter(|_| view.me.status.mana < HEAVY_MANA), true)),
        (Refusal::TooSoon, attack(clear, false)),
        (Refusal::TooFar, attack(far, false)),
        (Refusal::BadTarget, attack(Some(view.me.id), false)),
        (Refusal::NotDead, Some(Request::Respawn)),
    ]
}

fn party(view: View) -> [Chance; 5] {
    let party = &view.own.party;
    let leads = party.first().map(|leader| Some(leader.as_str()) == view.me.name());
    let invite = |is_member: bool, now: bool| {
        let is_wanted =
            |it: &&Entity| party.iter().any(|name| it.name() == Some(name)) == is_member;
        let guest = now.then(|| others(view).find(is_wanted))??;
        Some(Request::Invite { player: guest.id })
    };
    [
        (Refusal::InParty, invite(true, leads.is_some())),
        (Refusal::NotLeader, invite(false, leads == Some(false))),
        (Refusal::PartyFull, invite(false, leads == Some(true) && party.len() == MAX_PARTY)),
        (Refusal::NoParty, party.is_empty().then_some(Request::LeaveParty)),
        (Refusal::NoInvite, view.own.invited_by.is_none().then_some(Request::AcceptParty)),
    ]
}

fn bag(view: View) -> [Chance; 4] {
    let sheet = &view.own.sheet;
    let trinket =
        sheet.bag.iter().find(|it| it.kind.stats().damage.or(it.kind.stats().heals).is_none());
    let spend = Request::SpendPoint { attribute: Attribute::Strength };
    [
        (Refusal::Unusable, trinket.map(|it| Request::UseItem { item: it.id })),
        (Refusal::NoRoom, sheet.weapon.filter(|_| sheet.bag_free() == 0).map(|_| Request::Unequip)),
        (Refusal::NotOwned, sheet.weapon.is_none().then_some(Request::Unequip)),
        (Refusal::NoPoints, (sheet.points() == 0).then_some(spend)),
    ]
}

fn beyond_the_core(view: View) -> [Chance; 10] {
    let (story, is_by) =
        (&view.own.sheet.story, |it: Service| view.me.at().distance(it.at()) < SERVICE_RANGE);
    let at =
        |service, request| (view.map.id() == MapId::START && is_by(service)).then_some(request);
    let cast = |ability| Some(Request::Cast { ability, aim: None, key: 0 });
    let (quest, taken) = (Quest::Wolves, story.quests.get(&Quest::Wolves));
    let turn_in = |now: bool| at(Service::Elder, Request::TurnIn { quest }).filter(|_| now);
    let pelt = Request::Buy { vendor: Vendor::Merchant, kind: ItemKind::Pelt, quantity: 1 };
    [
        (Refusal::NoQuest, turn_in(taken.is_none())),
        (Refusal::Unfinished, turn_in(taken.is_some_and(|it| it.kills == 0))),
        (Refusal::AlreadyDone, taken.and(at(Service::Elder, Request::AcceptQuest { quest }))),
        (Refusal::NotForSale, at(Service::Merchant, pelt)),
        (Refusal::BadAim, cast(Ability::Firebolt)),
        (Refusal::NotLearned, cast(Ability::Summon).filter(|_| story.learned.is_empty())),
        (Refusal::NotCastable, cast(Ability::SecondWind)),
        (Refusal::NoCompanion, (!story.companion).then_some(Request::Dismiss)),
        (Refusal::NoDuel, view.own.duel.with.is_none().then_some(Request::Concede)),
        (Refusal::BadText, Some(Request::Say { channel: Channel::Near, text: String::new() })),
    ]
}

fn others(view: View<'_>) -> impl Iterator<Item = &Entity> {
    view.around().filter(|entity| entity.name().is_some())
}
