//! One raw request, as a cheat or a buggy client might send it.

use serde_json::{Map, Value, json};
use sim_shared::content::ItemKind;
use sim_shared::entity::{EntityId, Kind};
use sim_shared::request::Request;

use crate::hands::{Hands, Outcome, View, failed};

/// Ids may be given as numbers, or as the names of what is in view or in the bag. The extra
/// argument `actor` is the entity through which the request is made.
pub(crate) async fn request(hands: &Hands, name: &str, mut args: Map<String, Value>) -> Outcome {
    hands.see(|view| args.iter_mut().try_for_each(|(key, value)| resolve(view, key, value)))?;
    let unusable = |error| failed(format!("cannot make the request {name:?}: {error}"));
    let actor = args.remove("actor").map(serde_json::from_value).transpose().map_err(unusable)?;
    let bare =
        args.is_empty().then(|| serde_json::from_value::<Request>(json!(name)).ok()).flatten();
    let request =
        bare.map_or_else(|| serde_json::from_value(json!({ name: args })), Ok).map_err(unusable)?;
    hands.ask_through(actor.unwrap_or_else(|| hands.see(|view| view.me.id)), request).await
}

fn resolve(view: View, key: &str, value: &mut Value) -> Outcome {
    let kind = |value: &Value| value.as_str()?.parse::<ItemKind>().ok();
    match (key, &mut *value) {
        ("actor" | "target" | "player" | "with" | "portal", Value::String(name)) => {
            *value = json!(entity(view, name)?)
        }
        ("item", item) => {
            *item = kind(item).map_or(item.clone(), |kind| json!(view.pick(&[kind])[0]))
        }
        ("items", Value::Array(items)) => {
            let mut ids = view.pick(&Vec::from_iter(items.iter().filter_map(kind))).into_iter();
            items
                .iter_mut()
                .filter(|item| kind(item).is_some())
                .for_each(|item| *item = json!(ids.next()));
        }
        _ => {}
    }
    Ok(())
}

/// A player, the nearest monster of a species, or the portal to a map.
fn entity(view: View, name: &str) -> Outcome<EntityId> {
    let found = view.player(name).ok().or_else(|| {
        view.nearest(|entity| match entity.kind {
            Kind::Monster(species) => name.parse() == Ok(species),
            Kind::Portal(to) => name.parse() == Ok(to),
            _ => false,
        })
    });
    found.map(|entity| entity.id).ok_or_else(|| failed(format!("sees nothing called {name:?}")))
}
