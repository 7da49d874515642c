//! What every request must pass, and which system then handles it.

use sim_shared::Defect;
use sim_shared::entity::EntityId;
use sim_shared::message::ToClient;
use sim_shared::request::{Answer, Refusal, Request};

use crate::systems::{bank, books, merchant, petting, quests, shrines};
use crate::world::require;
use crate::{Connection, Effect, Server, bag, combat, travel};

impl Server {
    pub(crate) fn answer(&mut self, from: Connection, id: u32, actor: EntityId, request: Request) {
        let answer =
            self.vet(from, actor, &request).and_then(|()| self.grant(from, actor, request));
        if let Err(refusal) = answer {
            *self.refusals.entry(refusal).or_default() += 1;
        }
        let shown_at = self.world.tick + 1;
        self.world.effects.push(Effect::Send(from, ToClient::Answer { id, answer, shown_at }));
    }

    fn vet(&self, from: Connection, actor: EntityId, request: &Request) -> Answer {
        let own = self.sessions[&from].player;
        let player = self.world.get(own).ok_or(Refusal::NotReady)?;
        let private = self.world.private(own);
        require(private.bound, Refusal::NotReady)?;
        let is_trusted = self.world.planted(Defect::UnownedRequest)
            && self.world.other_player(own, actor).is_ok();
        require(actor == own || is_trusted, Refusal::NotYourEntity)?;
        let is_dead = player.status.dead && !self.world.planted(Defect::DeadCanAct);
        require(
            !is_dead || matches!(request, Request::Respawn | Request::Say { .. }),
            Refusal::Dead,
        )?;
        require(private.travelling.is_none(), Refusal::Travelling)
    }

    fn grant(&mut self, from: Connection, player: EntityId, request: Request) -> Answer {
        let (world, systems) = (&mut self.world, &mut self.systems);
        match request {
            Request::Attack { target, heavy } => self.attack(from, player, target, heavy),
            Request::Respawn => combat::respawn(world, player),
            Request::SpendPoint { attribute } => combat::spend_point(world, player, attribute),
            Request::UseItem { item } => bag::use_item(world, player, item),
            Request::Unequip => bag::unequip(world, player),
            Request::Discard { item } => bag::discard(world, player, item),
            Request::Invite { player: guest } => self.parties.invite(world, player, guest),
            Request::AcceptParty => self.parties.accept(world, player),
            Request::LeaveParty => self.parties.leave(world, player),
            Request::TradeOpen { with } => self.trades.open(world, player, with),
            Request::TradeOffer { items, gold } => self.trades.offer(world, player, &items, gold),
            Request::TradeLock => self.trades.lock(world, player),
            Request::TradeAccept { terms } => self.trades.accept(world, player, terms),
            Request::TradeCancel => self.trades.cancel(world, player),
            Request::Travel { portal } => travel::depart(world, player, portal),
            Request::Cast { ability, aim, key } => self.cast(player, ability, aim, key),
            Request::Read { item } => books::read(world, player, item),
            Request::AcceptQuest { quest } => quests::accept(world, player, quest),
            Request::TurnIn { quest } => quests::turn_in(world, player, quest),
            Request::Hire => systems.allies.hire(world, player),
            Request::Dismiss => systems.allies.dismiss(world, player),
            Request::Duel { with } => systems.duels.challenge(world, player, with),
            Request::Concede => systems.duels.concede(world, player),
            Request::Buy { vendor, kind, quantity } => {
                merchant::buy(world, player, vendor, kind, quantity)
            }
            Request::Sell { vendor, item } => merchant::sell(world, player, vendor, item),
            Request::Deposit { items, gold } => bank::deposit(world, player, &items, gold),
            Request::Withdraw { items, gold } => bank::withdraw(world, player, &items, gold),
            Request::Say { channel, text } => self.say(from, player, channel, text),
            Request::Select { target, on } => shrines::select(world, player, target, on),
            Request::Activate { target } => shrines::activate(world, player, target),
            Request::Operate { control, index } => {
                systems.dungeons.operate(world, player, control, index)
            }
            Request::Pet { animal } => petting::pet(world, player, animal),
        }
    }
}
