//! Free play: every skill in a seeded order, drawn to what the bot has not yet reached.

mod invalid_requests;
mod roam;

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use invalid_requests::InvalidRequests;
use rand::RngExt;
use rand::seq::IteratorRandom;
use sim_shared::content::{Attribute, MapId};
use sim_shared::entity::EntityId;
use sim_shared::map::Surface;
use sim_shared::request::Request;
use strum::VariantArray;

use crate::argument::Seconds;
use crate::context::{BotContext, Outcome, View};
use crate::memory::Memory;
use crate::{fight, systems, trade, travel};

/// The longest that a bot keeps at one thing.
const ATTENTION: Duration = Duration::from_secs(45);

/// Long enough to walk to the horizon, which is where a map's edge tends to be.
const SEEKING_ATTENTION: Duration = Duration::from_secs(150);

/// The time between two looks at where the bot is, and at what it could be refused.
const GLANCE: Duration = Duration::from_millis(80);

/// Long enough for a friend to finish what they are doing, and no longer.
const TRADE_ATTENTION: Duration = Duration::from_secs(15);

/// Of each random action. There are many, and the core's activities must still get their turn.
const RANDOM_ACTION_APPEAL: f32 = 0.6;

skills! {
    /// seeded free play over every skill
    play(ctx, r#for: Seconds) => play(ctx, r#for.0);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Wander,
    RamObstacle,
    Seek(MapId, Surface),
    Hunt,
    Travel(MapId),
    Die,
    SpendPoint,
    Rummage,
    Invite,
    LeaveParty,
    Trade,
    /// An action that a system suggests, by name.
    RandomAction(&'static str),
}

impl Activity {
    /// Each that makes sense now, with its appeal.
    fn on_offer(view: View, memory: &Memory) -> Vec<(Self, f32)> {
        let sees_a_player = view.around().any(|entity| entity.name().is_some());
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
            (Self::Invite, unless_granted(&["invite"], 1.5), sees_a_player),
            (Self::LeaveParty, unless_granted(&["leave_party"], 0.5), !view.own.party.is_empty()),
            (Self::Trade, unless_granted(&["trade_accept"], 2.0), sees_a_player),
        ];
        let unreached = Surface::VARIANTS.iter().filter(|kind| !memory.ground.contains(kind));
        let searches = unreached.map(|kind| (Self::Seek(map, *kind), 3.0));
        // Home appeals most, so that players keep meeting.
        let trips = map.plan().portals().map(|(to, _)| match to {
            MapId::START => (Self::Travel(to), 12.0),
            _ => (Self::Travel(to), if memory.knows_map(to) { 0.2 } else { 0.4 }),
        });
        let here = here.into_iter().filter(|(.., is_sensible)| *is_sensible);
        let random_actions =
            BTreeSet::from_iter(systems::random_actions(view).map(|(name, _)| name));
        let random_actions =
            random_actions.into_iter().map(|name| (Self::RandomAction(name), RANDOM_ACTION_APPEAL));
        let here = here.map(|(activity, appeal, _)| (activity, appeal));
        here.chain(searches).chain(trips).chain(random_actions).collect()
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

    async fn pursue(self, ctx: &BotContext) -> Outcome {
        match self {
            Self::Wander => roam::wander(ctx).await,
            Self::RamObstacle => roam::ram_obstacle(ctx).await,
            Self::Seek(_, kind) => roam::seek(ctx, kind).await,
            Self::Hunt => {
                fight::fight(ctx, ctx.roll(|dice| dice.random_range(1..=3))).await?;
                fight::loot(ctx).await
            }
            Self::Travel(to) => travel::travel(ctx, to).await,
            Self::Die => fight::die(ctx).await,
            Self::SpendPoint => {
                let attribute = Attribute::VARIANTS
                    [ctx.roll(|dice| dice.random_range(0..Attribute::VARIANTS.len()))];
                ctx.ask(Request::SpendPoint { attribute }).await
            }
            Self::Rummage => rummage(ctx).await,
            Self::Invite => ctx.ask(Request::Invite { player: neighbour(ctx) }).await,
            Self::LeaveParty => ctx.ask(Request::LeaveParty).await,
            Self::Trade => barter(ctx, neighbour(ctx)).await,
            Self::RandomAction(name) => random_action(ctx, name).await,
        }
    }
}

/// Errors are part of play, and so is losing the server: it carries on once it is back in.
async fn play(ctx: &BotContext, length: Duration) -> Outcome {
    let (mut playing, mut watching) = (pin!(pass_time(ctx)), pin!(keep_watch(ctx)));
    let both = poll_fn(|context| {
        let _ = watching.as_mut().poll(context);
        playing.as_mut().poll(context)
    });
    ctx.within(length, both).await;
    // A trade left open would hold up the other side.
    let _ = ctx.ask(Request::TradeCancel).await;
    Ok(())
}

/// One activity after another, for ever.
async fn pass_time(ctx: &BotContext) {
    let mut tried = BTreeMap::<Activity, f32>::new();
    loop {
        let _ = ctx.within(ATTENTION, respond(ctx)).await;
        ctx.catch_up().await;
        let activity = choose(ctx, &tried);
        *tried.entry(activity).or_default() += 1.0;
        let _ = ctx.within(activity.attention(), until_called_away(ctx, activity)).await;
        ctx.catch_up().await;
    }
}

/// Goes on beside the activities, for ever, noting where they lead and the chances that they bring.
async fn keep_watch(ctx: &BotContext) {
    let mut invalid_requests = InvalidRequests::default();
    loop {
        let due = ctx.now() + GLANCE;
        while ctx.frame().await.is_err() || ctx.now() < due {}
        ctx.see(|view| ctx.recall(|memory| memory.look(view.map, view.me.at(), view.own)));
        invalid_requests.take_chance(ctx).await;
    }
}

fn choose(ctx: &BotContext, tried: &BTreeMap<Activity, f32>) -> Activity {
    let mut offers = ctx.see(|view| ctx.recall(|memory| Activity::on_offer(view, memory)));
    for (activity, appeal) in &mut offers {
        *appeal *= activity.freshness(tried.get(activity).copied());
    }
    let mut mark =
        ctx.roll(|dice| dice.random_range(0.0..offers.iter().map(|(_, weight)| weight).sum()));
    let chosen = offers.iter().find(|(_, weight)| {
        mark -= weight;
        mark < 0.0
    });
    chosen.map_or(Activity::Wander, |(activity, _)| *activity)
}

/// Pursues an activity, but drops it for a friend who asks to trade.
async fn until_called_away(ctx: &BotContext, activity: Activity) -> Outcome {
    let mut pursuit = pin!(activity.pursue(ctx));
    loop {
        if let Some(outcome) = ctx.within(Duration::from_millis(500), pursuit.as_mut()).await {
            return outcome;
        }
        if activity != Activity::Trade && ctx.see(|view| view.own.trade_asked_by.is_some()) {
            return Ok(());
        }
    }
}

/// Does what cannot wait: coming back to life, and answering friends.
async fn respond(ctx: &BotContext) -> Outcome {
    if ctx.see(|view| view.me.status.dead) {
        ctx.ask(Request::Respawn).await?;
    }
    if let Some(friend) = ctx.see(|view| view.own.trade_asked_by) {
        barter(ctx, friend).await?;
    }
    if ctx.see(|view| view.own.invited_by.is_some()) {
        ctx.ask(Request::AcceptParty).await?;
    }
    systems::respond(ctx).await
}

/// Does one of the actions of this name that the systems suggest.
async fn random_action(ctx: &BotContext, name: &str) -> Outcome {
    let random_actions =
        ctx.see(|view| Vec::from_iter(systems::random_actions(view).filter(|it| it.0 == name)));
    let Some((_, args)) = ctx.roll(|dice| random_actions.into_iter().choose(dice)) else {
        return Ok(());
    };
    let args = args.as_object().cloned().unwrap_or_default();
    let skill = systems::skills().flatten().find(|skill| skill.name == name);
    let start = skill.and_then(|skill| skill.with(args).ok());
    start.expect("a system suggests its own skills, with their arguments")(ctx.clone()).await
}

/// The nearest other player, or else the bot's own, which the server will refuse.
fn neighbour(ctx: &BotContext) -> EntityId {
    ctx.see(|view| view.nearest(|entity| entity.name().is_some()).unwrap_or(view.me).id)
}

async fn barter(ctx: &BotContext, with: EntityId) -> Outcome {
    let sheet = ctx.see(|view| view.own.sheet.clone());
    let items =
        ctx.roll(|dice| Vec::from_iter(sheet.bag.iter().map(|item| item.kind).choose(dice)));
    let gold = ctx.roll(|dice| dice.random_range(0..=sheet.gold / 2)) as i64;
    match ctx.within(TRADE_ATTENTION, trade::trade(ctx, with, &items, gold)).await {
        Some(outcome) => outcome,
        None => ctx.ask(Request::TradeCancel).await,
    }
}

/// Does something with an item, and for choice something that it has never been allowed.
async fn rummage(ctx: &BotContext) -> Outcome {
    let sheet = ctx.see(|view| view.own.sheet.clone());
    let uses = sheet.bag.iter().flat_map(|item| {
        let use_item = Request::UseItem { item: item.id };
        [use_item.clone(), use_item, Request::Discard { item: item.id }]
    });
    let requests: Vec<_> = uses.chain(sheet.weapon.map(|_| Request::Unequip)).collect();
    let is_new = |it: &&Request| !ctx.recall(|memory| memory.granted.contains(<&str>::from(*it)));
    let new = ctx.roll(|dice| requests.iter().filter(is_new).choose(dice));
    match new.or_else(|| ctx.roll(|dice| requests.iter().choose(dice))) {
        Some(request) => ctx.ask(request.clone()).await,
        None => Ok(()),
    }
}
