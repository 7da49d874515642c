//! Shopping, in town and at the caravan.

use std::time::Duration;

use serde_json::json;
use sim_shared::ambient::Caravan;
use sim_shared::content::ItemKind;
use sim_shared::request::{Refusal, Request};
use sim_shared::systems::merchant::Vendor;
use sim_shared::systems::town::{SERVICE_RANGE, Service};
use strum::VariantArray;

use super::{RandomAction, ask_at, is_home};
use crate::context::{ActionError, BotContext, Outcome, View};
use crate::travel::visit;

/// A halt with less than this left is not worth walking to.
const LAST_CALL: Duration = Duration::from_secs(2);

skills! {
    /// buys from the merchant, or from the caravan once it stands
    buy(ctx, item: ItemKind, quantity: Option<u32>, from: Option<Vendor>) =>
        deal(ctx, from, |_, vendor| Request::Buy { vendor, kind: item, quantity: quantity.unwrap_or(1) });
    /// sells an item from the bag, likewise
    sell(ctx, item: ItemKind, to: Option<Vendor>) =>
        deal(ctx, to, |view, vendor| Request::Sell { vendor, item: view.pick(&[item])[0] });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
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
    ctx: &BotContext,
    vendor: Option<Vendor>,
    request: impl Fn(View, Vendor) -> Request,
) -> Outcome {
    let vendor = vendor.unwrap_or(Vendor::Merchant);
    if vendor == Vendor::Merchant {
        return ask_at(ctx, Service::Merchant, |view| request(view, vendor)).await;
    }
    loop {
        let halt = ctx.see(|view| Caravan::at(view.world_time() + LAST_CALL).halt);
        visit(ctx, Caravan::MAP, halt.at, SERVICE_RANGE / 4.0).await?;
        ctx.until(|view| view.world_time() >= halt.from).await?;
        let has_left = |view: View| view.world_time() > halt.until;
        if !ctx.see(has_left) {
            match ctx.ask(ctx.see(|view| request(view, vendor))).await {
                // The request was held up for longer than the caravan's slack.
                Err(ActionError::Refused(Refusal::CaravanMoving)) if ctx.see(has_left) => {}
                outcome => return outcome,
            }
        }
    }
}
