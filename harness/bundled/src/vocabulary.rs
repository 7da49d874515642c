//! The names that a scenario may use with the sim.

use std::collections::BTreeSet;
use std::fmt::Display;

use botnight_bots::Raw;
use botnight_probe::ArgKind::{Any, Bool, Count, Duration, Integer, Place, Player, Text, Texts};
use botnight_probe::{Action, Arg, Args, Role};
use botnight_scenarios::Vocabulary;
use serde::Deserialize;
use serde_json::Value;
use sim_shared::content::{Attribute, ItemKind, MapId};
use sim_shared::request::Request;
use sim_shared::sheet::Kit;
use sim_shell::Config;
use strum::{VariantArray, VariantNames};

use crate::{Sim, flags, state};

impl Vocabulary for Sim {
    fn actions(&self) -> Vec<Action> {
        actions()
    }

    fn options(&self, role: Role) -> Vec<Arg> {
        let player = [
            Arg::optional("character", Text),
            Arg::optional("gold", Count),
            Arg::optional("items", Texts).one_of(names::<ItemKind>()),
            Arg::optional("bag_slots", Count),
        ];
        let mut options = if role.plays() { player.into() } else { Vec::new() };
        options.extend(if role == Role::Client {
            vec![Arg::optional("wire_version", Count)]
        } else {
            server_options()
        });
        options
    }

    fn check_options(&self, _role: Role, options: &Args) -> Result<(), (String, String)> {
        let mut kit = Kit::default();
        for (key, value) in options {
            let (count, text) = (value.as_u64().unwrap_or_default(), flags::plain(value));
            let objection = |why: &dyn Display| (key.clone(), why.to_string());
            match key.as_str() {
                "character" => _ = flags::character(&text).map_err(|why| objection(&why))?,
                "wire_version" => _ = u32::try_from(count).map_err(|why| objection(&why))?,
                "gold" => kit.gold = count,
                "bag_slots" => kit.bag_slots = count as usize,
                "items" => kit.items = Vec::deserialize(value).map_err(|why| objection(&why))?,
                _ => Config::default().set(key, &text).map_err(|why| objection(&why))?,
            }
        }
        kit.check().map_err(|(key, why)| (key.into(), why))
    }

    fn example_state(&self, role: Role) -> Option<Value> {
        Some(state::example(role))
    }

    fn player_name(&self, peer: &str, options: &Args) -> String {
        options.get("character").map_or_else(|| peer.into(), flags::plain)
    }
}

pub(crate) fn actions() -> Vec<Action> {
    let landmarks: BTreeSet<_> =
        MapId::VARIANTS.iter().flat_map(|map| map.plan().landmarks.keys()).collect();
    let place = |name| Arg::required(name, Place).one_of(landmarks.iter().copied());
    let with = || Arg::required("with", Player);
    let items = || Arg::optional("items", Texts).one_of(names::<ItemKind>());
    let gold = || Arg::optional("gold", Integer);
    let attribute = Arg::optional("attribute", Text).one_of(names::<Attribute>());
    vec![
        Action::new("goto", "finds its way to a landmark, a player or [x, z]", [place("to")]),
        Action::new("dash", "dashes 6 m, or up to an obstacle", [place("toward")]),
        Action::new(
            "travel",
            "walks through portals to a map",
            [Arg::required("to", Text).one_of(names::<MapId>())],
        ),
        Action::new(
            "fight",
            "kills the nearest monsters, by default one",
            [Arg::optional("kills", Count)],
        ),
        Action::new("loot", "picks up what is near, as far as it fits", []),
        Action::new(
            "spend_point",
            "spends an attribute point, by default on strength",
            [attribute],
        ),
        Action::new(
            "use_item",
            "wields a weapon or drinks a potion",
            [Arg::required("item", Text).one_of(names::<ItemKind>())],
        ),
        Action::new("die", "lets monsters win", []),
        Action::new("respawn", "comes back to life in town", []),
        Action::new("invite", "invites a player to the party", [Arg::required("player", Player)]),
        Action::new("accept_party", "accepts the last invitation", []),
        Action::new("leave_party", "leaves the party", []),
        Action::new(
            "trade",
            "one side's whole trade; run both sides together",
            [with(), items(), gold()],
        ),
        Action::new("trade_open", "asks to trade; it opens once both have asked", [with()]),
        Action::new(
            "trade_offer",
            "replaces this side's offer, which clears both locks",
            [items(), gold()],
        ),
        Action::new("trade_lock", "locks this side", []),
        Action::new("trade_accept", "accepts the terms in view", []),
        Action::new("trade_cancel", "ends the trade", []),
        Action::new("play", "seeded free play over every skill", [Arg::required("for", Duration)]),
        Action::new("request", "sends a raw request or step, as a cheat might", raw_args()),
    ]
}

fn raw_args() -> [Arg; 5] {
    [
        Arg::required("name", Text).one_of(Request::VARIANTS.iter().copied().chain([Raw::STEP])),
        Arg::optional("args", Any),
        Arg::optional("times", Count),
        Arg::optional("early", Bool),
        Arg::optional("any_answer", Bool),
    ]
}

/// The keys of `server.cfg`, but for those that a peer's role has settled.
fn server_options() -> Vec<Arg> {
    let texts = ["name", "world", "bind", "password", "motd", "characters"].map(|key| (key, Text));
    let others =
        [("port", Count), ("max_players", Count), ("autosave", Any), ("starter_kits", Bool)];
    texts.into_iter().chain(others).map(|(key, kind)| Arg::optional(key, kind)).collect()
}

fn names<T: VariantArray + ToString>() -> impl Iterator<Item = String> {
    T::VARIANTS.iter().map(ToString::to_string)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bot_takes_every_action_with_all_its_arguments_and_with_only_those_required() {
        let example = |arg: &Arg| match (arg.kind, arg.choices.first()) {
            (Texts, choice) => json!([choice]),
            (_, Some(choice)) => json!(choice),
            (Player, None) => json!("ana"),
            (Any, None) => json!({}),
            (Bool, None) => json!(true),
            (_, None) => json!(1),
        };
        for (action, all) in actions().iter().flat_map(|action| [(action, true), (action, false)]) {
            let given = action.args.iter().filter(|arg| all || arg.required);
            let args = given.map(|arg| (arg.name.clone(), example(arg))).collect();
            assert_eq!(crate::pilot::action(&action.name, args).err(), None, "{}", action.name);
        }
    }
}
