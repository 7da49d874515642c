//! Trade: offer, lock, accept.
//!
//! Nothing is held in escrow. Goods stay with their owners until both have accepted, and then
//! everything is checked again and moved in one step, so no way of leaving can copy or lose any.

use std::collections::{BTreeMap, BTreeSet};

use sim_shared::Defect;
use sim_shared::entity::{Entity, EntityId, TradeSide, TradeView};
use sim_shared::request::{Answer, MAX_OFFER, Refusal, TRADE_RANGE};
use sim_shared::sheet::{ItemId, MAX_GOLD, Sheet};

use crate::world::{World, require};

#[derive(Clone, Default)]
pub(crate) struct Trades {
    /// Whom each player has asked, and is waiting for.
    asking: BTreeMap<EntityId, EntityId>,
    open: Vec<Trade>,
}

#[derive(Clone)]
struct Trade {
    players: [EntityId; 2],
    sides: [TradeSide; 2],
    terms: u32,
}

impl Trades {
    /// How many are open or asked for.
    pub(crate) fn count(&self) -> usize {
        self.open.len() + self.asking.len()
    }

    pub(crate) fn open(&mut self, world: &mut World, player: EntityId, with: EntityId) -> Answer {
        let partner = world.other_player(player, with)?;
        match self.find(player) {
            Ok((trade, _)) => return require(trade.players.contains(&with), Refusal::Busy),
            Err(_) => require(self.find(with).is_err(), Refusal::Busy)?,
        }
        require(can_trade(&world[player], partner), Refusal::TooFar)?;
        self.stop_asking(world, player);
        if self.asking.get(&with) == Some(&player) {
            self.stop_asking(world, with);
            let trade = Trade { players: [with, player], sides: Default::default(), terms: 0 };
            trade.show(world);
            self.open.push(trade);
        } else {
            self.asking.insert(player, with);
            world.private_mut(with).trade_asked_by = Some(player);
        }
        Ok(())
    }

    pub(crate) fn offer(
        &mut self,
        world: &mut World,
        player: EntityId,
        ids: &[ItemId],
        gold: i64,
    ) -> Answer {
        let (trade, side) = self.find(player)?;
        require(gold >= 0 || world.planted(Defect::NegativeGold), Refusal::BadAmount)?;
        require(ids.len() <= MAX_OFFER, Refusal::BadAmount)?;
        let sheet = &world.private(player).sheet;
        let items =
            ids.iter().map(|id| sheet.find(*id)).collect::<Option<_>>().ok_or(Refusal::NotOwned)?;
        require(BTreeSet::from_iter(ids).len() == ids.len(), Refusal::BadAmount)?;
        require(sheet.gold.checked_sub_signed(gold).is_some(), Refusal::NotEnoughGold)?;

        trade.sides[side] = TradeSide { items, gold, offered: true, ..trade.sides[side] };
        if !world.planted(Defect::TradeEditKeepsLock) {
            trade.sides.iter_mut().for_each(|side| (side.locked, side.accepted) = (false, false));
        }
        trade.terms = trade.terms.wrapping_add(1);
        trade.show(world);
        Ok(())
    }

    pub(crate) fn lock(&mut self, world: &mut World, player: EntityId) -> Answer {
        let (trade, side) = self.find(player)?;
        trade.sides[side].locked = true;
        trade.show(world);
        Ok(())
    }

    pub(crate) fn accept(&mut self, world: &mut World, player: EntityId, terms: u32) -> Answer {
        let (trade, side) = self.find(player)?;
        require(trade.sides.iter().all(|side| side.locked), Refusal::NotLocked)?;
        require(terms == trade.terms, Refusal::TermsChanged)?;
        trade.sides[side].accepted = true;
        if !trade.sides[1 - side].accepted {
            trade.show(world);
            return Ok(());
        }
        let outcome = trade.exchange(world);
        self.end(world, player, outcome);
        outcome
    }

    pub(crate) fn cancel(&mut self, world: &mut World, player: EntityId) -> Answer {
        let was_asking = self.stop_asking(world, player);
        require(self.end(world, player, Err(Refusal::Cancelled)) || was_asking, Refusal::NoTrade)
    }

    /// Removes every reference to a player who is about to be despawned.
    pub(crate) fn forget(&mut self, world: &mut World, player: EntityId) {
        if let (true, Ok((trade, side))) =
            (world.planted(Defect::TradeLogoutDupe), self.find(player))
        {
            let sheet = &mut world.private_mut(trade.players[1 - side]).sheet;
            *sheet = settle(sheet.clone(), &TradeSide::default(), &trade.sides[side])
                .unwrap_or(sheet.clone());
        }
        self.stop_asking(world, player);
        self.end(world, player, Err(Refusal::Cancelled));
        self.asking.retain(|_, asked| *asked != player);
    }

    /// Ends the trades of players who have fallen or walked apart.
    pub(crate) fn tick(&mut self, world: &mut World) {
        while let Some(trade) = self.open.iter().find(|trade| !trade.is_possible(world)) {
            self.end(world, trade.players[0], Err(Refusal::Cancelled));
        }
    }

    /// A player's trade, and which side of it they are.
    fn find(&mut self, player: EntityId) -> Result<(&mut Trade, usize), Refusal> {
        let side_of = |trade: &Trade| trade.players.iter().position(|side| *side == player);
        let found = self.open.iter_mut().find_map(|trade| side_of(trade).map(|side| (trade, side)));
        found.ok_or(Refusal::NoTrade)
    }

    fn stop_asking(&mut self, world: &mut World, player: EntityId) -> bool {
        let Some(asked) = self.asking.remove(&player) else { return false };
        world.private_mut(asked).trade_asked_by.take_if(|asker| *asker == player);
        true
    }

    /// Closes a player's trade, and says whether there was one.
    fn end(&mut self, world: &mut World, player: EntityId, outcome: Answer) -> bool {
        let Some(index) = self.open.iter().position(|trade| trade.players.contains(&player)) else {
            return false;
        };
        for player in self.open.remove(index).players {
            let private = world.private_mut(player);
            private.trade = None;
            private.trades_ended = private.trades_ended.wrapping_add(1);
            private.trade_refusal = outcome.err();
        }
        true
    }
}

impl Trade {
    fn is_possible(&self, world: &World) -> bool {
        can_trade(&world[self.players[0]], &world[self.players[1]])
    }

    fn exchange(&self, world: &mut World) -> Answer {
        require(self.is_possible(world), Refusal::TooFar)?;
        let after = |side: usize| {
            let sheet = world.private(self.players[side]).sheet.clone();
            settle(sheet, &self.sides[side], &self.sides[1 - side])
        };
        for (player, sheet) in self.players.into_iter().zip([after(0)?, after(1)?]) {
            world.private_mut(player).sheet = sheet;
        }
        Ok(())
    }

    fn show(&self, world: &mut World) {
        for side in 0..2 {
            world.private_mut(self.players[side]).trade = Some(TradeView {
                with: self.players[1 - side],
                terms: self.terms,
                mine: self.sides[side].clone(),
                theirs: self.sides[1 - side].clone(),
            });
        }
    }
}

fn can_trade(one: &Entity, other: &Entity) -> bool {
    one.is_within(TRADE_RANGE, other) && !one.status.dead && !other.status.dead
}

/// A sheet as it would be after giving one offer and getting the other.
fn settle(mut sheet: Sheet, gives: &TradeSide, gets: &TradeSide) -> Result<Sheet, Refusal> {
    for item in &gives.items {
        sheet.find(item.id).ok_or(Refusal::NotOwned)?;
        sheet.remove(item.id);
    }
    let left = sheet.gold.checked_sub_signed(gives.gold).ok_or(Refusal::NotEnoughGold)?;
    sheet.gold = left.saturating_add_signed(gets.gold);
    require(gets.items.len() <= sheet.bag_free() && sheet.gold <= MAX_GOLD, Refusal::NoRoom)?;
    sheet.bag.extend(&gets.items);
    Ok(sheet)
}
