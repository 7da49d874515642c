//! Reading.

use serde_json::json;
use sim_shared::content::ItemKind;
use sim_shared::request::Request;

use super::Whim;
use crate::hands::View;

skills! {
    /// reads a book from the bag, and learns its ability
    read(hands, item: ItemKind) => hands.ask(Request::Read { item: hands.see(|view| view.pick(&[item]))[0] });
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    let books = view.own.sheet.bag.iter().filter(|item| item.kind.stats().teaches.is_some());
    books.map(|book| ("read", json!({ "item": book.kind }))).collect()
}
