//! The bank moves what its customer named, and makes and loses nothing.

use sim_shared::entity::Entity;
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;
use sim_shared::systems::town::Service;

use super::{Attempt, Goods, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::rules::sheet;

#[derive(Clone)]
pub(super) struct Bank;

impl Rules for Bank {
    fn permit(&self, attempt @ Attempt { own, request, .. }: Attempt) -> Permission<bool> {
        let (ids, gold, held, purse) = match request {
            Request::Deposit { items, gold } => (items, *gold, &own.sheet.bag, own.sheet.gold),
            Request::Withdraw { items, gold } => {
                (items, *gold, &own.sheet.bank.items, own.sheet.bank.gold)
            }
            _ => return Ok(false),
        };
        attempt.is_served_by(Service::Bank)?;
        let found = held.iter().filter(|item| ids.contains(&item.id)).count();
        need(found == ids.len(), "bank", "a player moved an item that was not there")?;
        let has_it = u64::try_from(gold).is_ok_and(|gold| gold <= purse);
        need(has_it, "bank", "a player moved gold that was not there")?;
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, _: &Entity, wanted: &mut Vitals) {
        match scene.said_by(before).zip(sheet(before)) {
            Some((Request::Deposit { items, gold }, sheet)) => {
                let bank = wanted.bank.to_mut();
                bank.gold = bank.gold.saturating_add_signed(*gold);
                bank.items.extend(sheet.bag.iter().filter(|item| items.contains(&item.id)));
            }
            Some((Request::Withdraw { items, gold }, _)) => {
                let bank = wanted.bank.to_mut();
                bank.gold = bank.gold.saturating_sub_signed(*gold);
                bank.items.retain(|item| !items.contains(&item.id));
            }
            _ => {}
        }
    }

    fn pay(&self, request: &Request, _: &Sheet, goods: &mut Goods) {
        let deposit = match *request {
            Request::Deposit { gold, .. } => i128::from(gold),
            Request::Withdraw { gold, .. } => -i128::from(gold),
            _ => 0,
        };
        (goods.gold, goods.banked) = (goods.gold - deposit, goods.banked + deposit);
    }
}
