//! Going to the bank.

use serde_json::json;
use sim_shared::content::ItemKind;
use sim_shared::request::Request;
use sim_shared::sheet::Item;
use sim_shared::systems::town::Service;

use super::{RandomAction, ask_at, is_home};
use crate::context::{View, pick};

skills! {
    /// puts items and gold in the bank
    deposit(ctx, items: Vec<ItemKind>, gold: Option<i64>) => ask_at(ctx, Service::Bank, |view| {
        Request::Deposit { items: view.pick(&items), gold: gold.unwrap_or(0) }
    });
    /// takes items and gold out of the bank
    withdraw(ctx, items: Vec<ItemKind>, gold: Option<i64>) => ask_at(ctx, Service::Bank, |view| {
        Request::Withdraw { items: pick(&view.own.sheet.bank.items, &items), gold: gold.unwrap_or(0) }
    });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let sheet = &view.own.sheet;
    let some_of = |name, items: &[Item], gold: u64| {
        let kinds = Vec::from_iter(items.first().map(|item| item.kind));
        (is_home(view) && gold > 0).then(|| (name, json!({ "items": kinds, "gold": gold })))
    };
    let deposit = some_of("deposit", &sheet.bag, sheet.gold / 4);
    deposit.into_iter().chain(some_of("withdraw", &sheet.bank.items, sheet.bank.gold)).collect()
}
