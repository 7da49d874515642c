//! Vendors are a source and a sink, at their listed prices, for those who stand by them.

use std::time::Duration;

use sim_shared::ambient::Caravan;
use sim_shared::request::Request;
use sim_shared::sheet::{Item, ItemId, MAX_BAG_SLOTS, Sheet};
use sim_shared::systems::merchant::Vendor;
use sim_shared::systems::town::{SERVICE_RANGE, Service};

use super::{Attempt, Goods, Permission, Rules};
use crate::checks::attempt::need;

/// A caravan trades for this long on each side of a halt.
const SLACK: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Merchant;

impl Rules for Merchant {
    fn permit(&self, attempt @ Attempt { scene, request, .. }: Attempt) -> Permission<bool> {
        let vendor = match *request {
            Request::Buy { vendor, kind, .. } => {
                need(vendor.price(kind).is_some(), "bag", "a player bought what is not for sale")?;
                vendor
            }
            Request::Sell { vendor, item } => attempt.held(item).map(|_| vendor)?,
            _ => return Ok(false),
        };
        if vendor == Vendor::Merchant {
            return attempt.is_served_by(Service::Merchant).map(|()| true);
        }
        // Every halt is longer than twice the slack, so one of these falls within any that is near.
        let (now, tick) = (scene.wall_clock(), Duration::from_millis(1));
        let moments = [now.saturating_sub(SLACK + tick), now + SLACK + tick, now];
        let stands = moments.iter().any(|moment| !Caravan::at(*moment).is_moving);
        need(stands, "bag", "a player traded with a moving caravan")?;
        attempt.is_near(Caravan::MAP, Caravan::at(now).at, SERVICE_RANGE).map(|()| true)
    }

    fn pay(&self, request: &Request, now: &Sheet, goods: &mut Goods) {
        match *request {
            Request::Buy { vendor, kind, quantity } => {
                goods.gold -= i128::from(vendor.price(kind).unwrap_or(0)) * i128::from(quantity);
                let new = now.bag.iter().filter(|item| !goods.items.contains(item));
                let ids = new.map(|item| item.id).chain([ItemId(0); MAX_BAG_SLOTS]);
                let bought =
                    Vec::from_iter(ids.take(quantity as usize).map(|id| Item { id, kind }));
                goods.items.extend(bought);
            }
            Request::Sell { item, .. } => {
                let sold = goods.items.iter().find(|it| it.id == item);
                goods.gold += sold.map_or(0, |it| i128::from(it.kind.stats().worth));
                goods.remove(item);
            }
            _ => {}
        }
    }
}
