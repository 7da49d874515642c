//! Free play: every skill in a seeded order, drawn to what the bot has not yet reached.

mod dare;
mod memory;
mod roam;

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use dare::Dares;
pub(crate) use memory::Memory;
use rand::RngExt;
use rand::seq::IteratorRandom;
use sim_shared::content::{Attribute, MapId};
use sim_shared::entity::EntityId;
use sim_shared::map::Underfoot;
use sim_shared::request::Request;
use strum::VariantArray;

use crate::argument::Seconds;
use crate::hands::{Hands, Outcome, View};
use crate::{Action, fight, systems, trade, travel};

/// The longest that a bot keeps at one thing.
const ATTENTION: Duration = Duration::from_secs(45);

/// Long enough to walk to the horizon, which is where a map's edge tends to be.
const SEEKING_ATTENTION: Duration = Duration::from_secs(150);

/// The time between two looks at where the bot is, and at what it could dare.
const GLANCE: Duration = Duration::from_millis(80);

/// Long enough for a friend to finish what they are doing, and no longer.
const TRADE_ATTENTION: Duration = Duration::from_secs(15);

/// Of each whim. There are many, and the core's pastimes must still get their turn.
const WHIM_APPEAL: f32 = 0.6;

skills! {
    /// seeded free play over every skill
    play(hands, r#for: Seconds) => play(hands, r#for.0);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pastime {
    Wander,
    RamObstacle,
    Seek(MapId, Underfoot),
    Hunt,
    Travel(MapId),
    Die,
    SpendPoint,
    Rummage,
    Invite,
    LeaveParty,
    Trade,
    /// An action that a system suggests, by name.
    Whim(&'static str),
}

impl Pastime {
    /// Each that makes sense now, with its appeal.
    fn on_offer(view: View, memory: &Memory) -> Vec<(Self, f32)> {
        let has_company = view.around().any(|entity| entity.name().is_some());
        let unless_granted = |requests: &[&str], appeal: f32| {
            let is_old = requests.iter().all(|request| memory.granted.contains(request));
            if is_old { appeal } else { 3.0 * appeal }
        };
        let (sheet, map) = (&view.own.sheet, view.map.id());
        let rummaging = unless_granted(&["use_item", "unequip", "discard"], 2.0);
        let here = [
            (Self::Wander, 2.0, true),
            (Self::RamObstacle, 3.0, true),
            (Self::Hunt, 6.0, true),
            (Self::Die, unless_granted(&["respawn"], 0.2), true),
            (Self::SpendPoint, 8.0, sheet.points() > 0),
            (Self::Rummage, rummaging, !sheet.bag.is_empty() || sheet.weapon.is_some()),
            (Self::Invite, unless_granted(&["invite"], 1.5), has_company),
            (Self::LeaveParty, unless_granted(&["leave_party"], 0.5), !view.own.party.is_empty()),
            (Self::Trade, unless_granted(&["trade_accept"], 2.0), has_company),
        ];
        let unreached = Underfoot::VARIANTS.iter().filter(|kind| !memory.ground.contains(kind));
        let searches = unreached.map(|kind| (Self::Seek(map, *kind), 3.0));
        // Home appeals most, so that players keep meeting.
        let trips = map.plan().portals().map(|(to, _)| match to {
            MapId::START => (Self::Travel(to), 12.0),
            _ => (Self::Travel(to), if memory.knows_map(to) { 0.2 } else { 0.4 }),
        });
        let here = here.into_iter().filter(|(.., is_sensible)| *is_sensible);
        let whims = BTreeSet::from_iter(systems::whims(view).map(|(name, _)| name));
        let whims = whims.into_iter().map(|name| (Self::Whim(name), WHIM_APPEAL));
        let here = here.map(|(pastime, appeal, _)| (pastime, appeal));
        here.chain(searches).chain(trips).chain(whims).collect()
    }

    /// What its appeal is multiplied by, after it has been tried so many times.
    fn freshness(self, times: Option<f32>) -> f32 {
        match (self, times) {
            (_, None) => 4.0,
            // This map seems to have none.
            (Self::Seek(..), Some(times)) => 0.2 / (times * times),
            (_, Some(times)) => 1.0 / times.sqrt(),
        }
    }

    fn attention(self) -> Duration {
        if matches!(self, Self::Seek(..)) { SEEKING_ATTENTION } else { ATTENTION }
    }

    async fn pursue(self, hands: &Hands) -> Outcome {
        match self {
            Self::Wander => roam::wander(hands).await,
            Self::RamObstacle => roam::ram_obstacle(hands).await,
            Self::Seek(_, kind) => roam::seek(hands, kind).await,
            Self::Hunt => {
                fight::fight(hands, hands.roll(|dice| dice.random_range(1..=3))).await?;
                fight::loot(hands).await
            }
            Self::Travel(to) => travel::travel(hands, to).await,
            Self::Die => fight::die(hands).await,
            Self::SpendPoint => {
                let attribute = Attribute::VARIANTS
                    [hands.roll(|dice| dice.random_range(0..Attribute::VARIANTS.len()))];
                hands.ask(Request::SpendPoint { attribute }).await
            }
            Self::Rummage => rummage(hands).await,
            Self::Invite => hands.ask(Request::Invite { player: neighbour(hands) }).await,
            Self::LeaveParty => hands.ask(Request::LeaveParty).await,
            Self::Trade => barter(hands, neighbour(hands)).await,
            Self::Whim(name) => indulge(hands, name).await,
        }
    }
}

/// Setbacks are part of play, and so is losing the server: it carries on once it is back in.
async fn play(hands: &Hands, length: Duration) -> Outcome {
    let (mut playing, mut watching) = (pin!(pass_time(hands)), pin!(keep_watch(hands)));
    let both = poll_fn(|context| {
        let _ = watching.as_mut().poll(context);
        playing.as_mut().poll(context)
    });
    hands.within(length, both).await;
    // A trade left open would hold up the other side.
    let _ = hands.ask(Request::TradeCancel).await;
    Ok(())
}

/// One pastime after another, for ever.
async fn pass_time(hands: &Hands) {
    let mut tried = BTreeMap::<Pastime, f32>::new();
    loop {
        let _ = hands.within(ATTENTION, respond(hands)).await;
        hands.catch_up().await;
        let pastime = choose(hands, &tried);
        *tried.entry(pastime).or_default() += 1.0;
        let _ = hands.within(pastime.attention(), until_called_away(hands, pastime)).await;
        hands.catch_up().await;
    }
}

/// Goes on beside the pastimes, for ever, noting where they lead and the chances that they bring.
async fn keep_watch(hands: &Hands) {
    let mut dares = Dares::default();
    loop {
        let due = hands.now() + GLANCE;
        while hands.frame().await.is_err() || hands.now() < due {}
        hands.see(|view| hands.recall(|memory| memory.look(view)));
        dares.take_chance(hands).await;
    }
}

fn choose(hands: &Hands, tried: &BTreeMap<Pastime, f32>) -> Pastime {
    let mut offers = hands.see(|view| hands.recall(|memory| Pastime::on_offer(view, memory)));
    for (pastime, appeal) in &mut offers {
        *appeal *= pastime.freshness(tried.get(pastime).copied());
    }
    let mut mark =
        hands.roll(|dice| dice.random_range(0.0..offers.iter().map(|(_, weight)| weight).sum()));
    let chosen = offers.iter().find(|(_, weight)| {
        mark -= weight;
        mark < 0.0
    });
    chosen.map_or(Pastime::Wander, |(pastime, _)| *pastime)
}

/// Pursues a pastime, but drops it for a friend who asks to trade.
async fn until_called_away(hands: &Hands, pastime: Pastime) -> Outcome {
    let mut pursuit = pin!(pastime.pursue(hands));
    loop {
        if let Some(outcome) = hands.within(Duration::from_millis(500), pursuit.as_mut()).await {
            return outcome;
        }
        if pastime != Pastime::Trade && hands.see(|view| view.own.trade_asked_by.is_some()) {
            return Ok(());
        }
    }
}

/// Does what cannot wait: coming back to life, and answering friends.
async fn respond(hands: &Hands) -> Outcome {
    if hands.see(|view| view.me.status.dead) {
        hands.ask(Request::Respawn).await?;
    }
    if let Some(friend) = hands.see(|view| view.own.trade_asked_by) {
        barter(hands, friend).await?;
    }
    if hands.see(|view| view.own.invited_by.is_some()) {
        hands.ask(Request::AcceptParty).await?;
    }
    systems::respond(hands).await
}

/// Does one of the actions of this name that the systems suggest.
async fn indulge(hands: &Hands, name: &str) -> Outcome {
    let whims = hands.see(|view| Vec::from_iter(systems::whims(view).filter(|it| it.0 == name)));
    let Some((_, args)) = hands.roll(|dice| whims.into_iter().choose(dice)) else { return Ok(()) };
    let args = args.as_object().cloned().unwrap_or_default();
    let action = Action::new(name, args).expect("a whim is a valid action");
    action.perform(hands.clone()).await
}

/// The nearest other player, or else the bot's own, which the server will refuse.
fn neighbour(hands: &Hands) -> EntityId {
    hands.see(|view| view.nearest(|entity| entity.name().is_some()).unwrap_or(view.me).id)
}

async fn barter(hands: &Hands, with: EntityId) -> Outcome {
    let sheet = hands.see(|view| view.own.sheet.clone());
    let items =
        hands.roll(|dice| Vec::from_iter(sheet.bag.iter().map(|item| item.kind).choose(dice)));
    let gold = hands.roll(|dice| dice.random_range(0..=sheet.gold / 2)) as i64;
    match hands.within(TRADE_ATTENTION, trade::trade(hands, with, &items, gold)).await {
        Some(outcome) => outcome,
        None => hands.ask(Request::TradeCancel).await,
    }
}

/// Does something with an item, and for choice something that it has never been allowed.
async fn rummage(hands: &Hands) -> Outcome {
    let sheet = hands.see(|view| view.own.sheet.clone());
    let uses = sheet.bag.iter().flat_map(|item| {
        let use_item = Request::UseItem { item: item.id };
        [use_item.clone(), use_item, Request::Discard { item: item.id }]
    });
    let requests: Vec<_> = uses.chain(sheet.weapon.map(|_| Request::Unequip)).collect();
    let is_new = |it: &&Request| !hands.recall(|memory| memory.granted.contains(<&str>::from(*it)));
    let new = hands.roll(|dice| requests.iter().filter(is_new).choose(dice));
    match new.or_else(|| hands.roll(|dice| requests.iter().choose(dice))) {
        Some(request) => hands.ask(request.clone()).await,
        None => Ok(()),
    }
}
