//! Reading.

use serde_json::json;
use sim_shared::content::ItemKind;
use sim_shared::request::Request;

use super::RandomAction;
use crate::context::View;

skills! {
    /// reads a book from the bag, and learns its ability
    read(ctx, item: ItemKind) => ctx.ask(Request::Read { item: ctx.see(|view| view.pick(&[item]))[0] });
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let books = view.own.sheet.bag.iter().filter(|item| item.kind.stats().teaches.is_some());
    books.map(|book| ("read", json!({ "item": book.kind }))).collect()
}
