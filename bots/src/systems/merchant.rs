//! Shopping, in town and at the caravan.

use std::time::Duration;

use serde_json::json;
use sim_shared::ambient::Caravan;
use sim_shared::content::ItemKind;
use sim_shared::request::{Refusal, Request};
use sim_shared::systems::merchant::Vendor;
use sim_shared::systems::town::{SERVICE_RANGE, Service};
use strum::VariantArray;

use super::{Whim, ask_at, is_home};
use crate::hands::{Hands, Outcome, Setback, View};
use crate::walk::visit;

/// A halt with less than this left is not worth walking to.
const LAST_CALL: Duration = Duration::from_secs(2);

skills! {
    /// buys from the merchant, or from the caravan once it stands
    buy(hands, item: ItemKind, quantity: Option<u32>, from: Option<Vendor>) =>
        deal(hands, from, |_, vendor| Request::Buy { vendor, kind: item, quantity: quantity.unwrap_or(1) });
    /// sells an item from the bag, likewise
    sell(hands, item: ItemKind, to: Option<Vendor>) =>
        deal(hands, to, |view, vendor| Request::Sell { vendor, item: view.pick(&[item])[0] });
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    let vendor = match view.map.id() {
        _ if is_home(view) => Vendor::Merchant,
        Caravan::MAP => Vendor::Caravan,
        _ => return Vec::new(),
    };
    let sheet = &view.own.sheet;
    let is_affordable = |kind: &&ItemKind| vendor.price(**kind).is_some_and(|it| it <= sheet.gold);
    let wares = ItemKind::VARIANTS.iter().filter(is_affordable);
    let buys = wares.map(|kind| ("buy", json!({ "item": kind, "from": vendor })));
    buys.chain(sheet.bag.iter().map(|it| ("sell", json!({ "item": it.kind, "to": vendor }))))
        .collect()
}

async fn deal(
    hands: &Hands,
    vendor: Option<Vendor>,
    request: impl Fn(View, Vendor) -> Request,
) -> Outcome {
    let vendor = vendor.unwrap_or(Vendor::Merchant);
    if vendor == Vendor::Merchant {
        return ask_at(hands, Service::Merchant, |view| request(view, vendor)).await;
    }
    loop {
        let halt = hands.see(|view| Caravan::at(view.world_time() + LAST_CALL).halt);
        visit(hands, Caravan::MAP, halt.at, SERVICE_RANGE / 4.0).await?;
        hands.until(|view| view.world_time() >= halt.from).await?;
        let has_left = |view: View| view.world_time() > halt.until;
        if !hands.see(has_left) {
            match hands.ask(hands.see(|view| request(view, vendor))).await {
                // The request was held up for longer than the caravan's slack.
                Err(Setback::Refused(Refusal::CaravanMoving)) if hands.see(has_left) => {}
                outcome => return outcome,
            }
        }
    }
}
