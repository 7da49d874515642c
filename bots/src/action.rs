//! What a bot can be told to do, and the skill that does each.

use std::time::Duration;

use glam::Vec2;
use serde::Deserialize;
use sim_shared::content::{Attribute, ItemKind, MapId};
use sim_shared::request::Request;

use crate::hands::{Hands, Outcome};
use crate::{fight, party, play, raw, trade, travel, walk};

/// An action with its arguments, named as in a scenario. `docs/sim.md` describes each.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`botnight list actions` and the manual say what each means")]
pub enum Action {
    Goto {
        to: Place,
    },
    Dash {
        toward: Place,
    },
    Travel {
        to: MapId,
    },
    Fight {
        kills: Option<u32>,
    },
    Loot {},
    SpendPoint {
        attribute: Option<Attribute>,
    },
    UseItem {
        item: ItemKind,
    },
    Die {},
    Respawn {},
    Invite {
        player: String,
    },
    AcceptParty {},
    LeaveParty {},
    Trade {
        with: String,
        #[serde(default)]
        items: Vec<ItemKind>,
        #[serde(default)]
        gold: i64,
    },
    TradeOpen {
        with: String,
    },
    TradeOffer {
        #[serde(default)]
        items: Vec<ItemKind>,
        #[serde(default)]
        gold: i64,
    },
    TradeLock {},
    TradeAccept {},
    TradeCancel {},
    Play {
        #[serde(rename = "for")]
        seconds: f64,
    },
    Request(raw::Raw),
}

/// Somewhere to go.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Place {
    /// A landmark, or else a player.
    Named(String),
    /// `[x, z]` on the bot's present map.
    At(Vec2),
}

impl Action {
    pub(crate) async fn perform(self, hands: Hands) -> Outcome {
        let hands = &hands;
        if let Self::Play { seconds } = self {
            return play::play(hands, Duration::try_from_secs_f64(seconds).unwrap_or_default())
                .await;
        }
        if let Self::Request(raw) = &self {
            return raw::request(hands, raw).await;
        }
        // Whatever another peer did in an earlier step is in view before this one begins.
        hands.catch_up().await;
        match self {
            Self::Goto { to } => walk::goto(hands, &to).await,
            Self::Dash { toward } => {
                walk::dash(hands, hands.see(|view| view.locate(&toward))?).await
            }
            Self::Travel { to } => travel::travel(hands, to).await,
            Self::Fight { kills } => fight::fight(hands, kills.unwrap_or(1)).await,
            Self::Loot {} => fight::loot(hands).await,
            Self::SpendPoint { attribute } => {
                hands
                    .ask(Request::SpendPoint {
                        attribute: attribute.unwrap_or(Attribute::Strength),
                    })
                    .await
            }
            Self::UseItem { item } => {
                hands.ask(Request::UseItem { item: hands.see(|view| view.pick(&[item]))[0] }).await
            }
            Self::Die {} => fight::die(hands).await,
            Self::Respawn {} => hands.ask(Request::Respawn).await,
            Self::Invite { player } => {
                hands.ask(Request::Invite { player: hands.player(&player)? }).await
            }
            Self::AcceptParty {} => party::accept(hands).await,
            Self::LeaveParty {} => hands.ask(Request::LeaveParty).await,
            Self::Trade { with, items, gold } => {
                trade::trade(hands, hands.player(&with)?, &items, gold).await
            }
            Self::TradeOpen { with } => {
                hands.ask(Request::TradeOpen { with: hands.player(&with)? }).await
            }
            Self::TradeOffer { items, gold } => trade::offer(hands, &items, gold).await,
            Self::TradeLock {} => hands.ask(Request::TradeLock).await,
            Self::TradeAccept {} => trade::accept(hands).await,
            Self::TradeCancel {} => hands.ask(Request::TradeCancel).await,
            Self::Play { .. } | Self::Request(_) => unreachable!("it was handled above"),
        }
    }
}
