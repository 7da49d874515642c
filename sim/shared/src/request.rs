//! What a player may ask of the server, and why it may say no.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantNames};

use crate::content::{Attribute, ItemKind};
use crate::entity::EntityId;
use crate::sheet::ItemId;
use crate::systems::abilities::Ability;
use crate::systems::chat::Channel;
use crate::systems::mechanisms::Control;
use crate::systems::merchant::Vendor;
use crate::systems::quests::Quest;

/// How far a blow reaches, in metres.
pub const MELEE_RANGE: f32 = 3.0;

/// The least time between one player's blows, in seconds.
pub const SWING_S: f32 = 0.5;

/// Which blow of a combo is its finisher, and does half as much again.
pub const FINISHER: u8 = 3;

/// The mana that a heavy blow costs.
pub const HEAVY_MANA: u32 = 20;

/// How close two players must be to trade, in metres.
pub const TRADE_RANGE: f32 = 10.0;

/// The most items in one offer.
pub const MAX_OFFER: usize = 16;

/// The most players in one party.
pub const MAX_PARTY: usize = 8;

/// How close a player must be to a portal to use it, in metres.
pub const PORTAL_RANGE: f32 = 3.0;

/// Something that only the server can do. It trusts no field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[strum(serialize_all = "snake_case")]
pub enum Request {
    /// Strike a monster, a dummy or one's opponent in a duel.
    Attack {
        /// Which.
        target: EntityId,
        /// Spend mana on double damage and a knockback.
        #[serde(default)]
        heavy: bool,
    },
    /// Come back to life in town.
    Respawn,
    /// Spend an attribute point.
    SpendPoint {
        /// On what.
        attribute: Attribute,
    },
    /// Wield a weapon from the bag, or drink a potion.
    UseItem {
        /// Which.
        item: ItemId,
    },
    /// Put the weapon back in the bag.
    Unequip,
    /// Destroy an item in the bag.
    Discard {
        /// Which.
        item: ItemId,
    },
    /// Invite a player to one's party.
    Invite {
        /// Whom.
        player: EntityId,
    },
    /// Accept the last invitation.
    AcceptParty,
    /// Leave one's party.
    LeaveParty,
    /// Ask to trade. The trade opens once the other has asked too.
    TradeOpen {
        /// With whom.
        with: EntityId,
    },
    /// Replace one's offer, which clears both locks.
    TradeOffer {
        /// From the bag.
        #[serde(default)]
        items: Vec<ItemId>,
        /// From the purse.
        #[serde(default)]
        gold: i64,
    },
    /// Lock one's side.
    TradeLock,
    /// Accept, once both sides are locked.
    TradeAccept {
        /// The terms that the player saw.
        terms: u32,
    },
    /// End the trade, or stop asking for one.
    TradeCancel,
    /// Go through a portal.
    Travel {
        /// Which.
        portal: EntityId,
    },
    /// Cast an ability.
    Cast {
        /// Which.
        ability: Ability,
        /// Where, if it takes an aim.
        #[serde(default)]
        aim: Option<Vec2>,
        /// Names the owner's prediction of it.
        #[serde(default)]
        key: u32,
    },
    /// Learn what a book teaches, which uses it up.
    Read {
        /// Which.
        item: ItemId,
    },
    /// Take a quest from the elder.
    AcceptQuest {
        /// Which.
        quest: Quest,
    },
    /// Be paid for a quest that is done.
    TurnIn {
        /// Which.
        quest: Quest,
    },
    /// Hire a companion at the barracks.
    Hire,
    /// Send one's companion away.
    Dismiss,
    /// Challenge a player. The duel begins once the other has asked too.
    Duel {
        /// Whom.
        with: EntityId,
    },
    /// Give up one's duel.
    Concede,
    /// Buy some items.
    Buy {
        /// From whom.
        vendor: Vendor,
        /// Of which kind.
        kind: ItemKind,
        /// How many.
        quantity: u32,
    },
    /// Sell an item from the bag.
    Sell {
        /// To whom.
        vendor: Vendor,
        /// Which.
        item: ItemId,
    },
    /// Put goods in the bank.
    Deposit {
        /// From the bag.
        #[serde(default)]
        items: Vec<ItemId>,
        /// From the purse.
        #[serde(default)]
        gold: i64,
    },
    /// Take goods out of the bank.
    Withdraw {
        /// For the bag.
        #[serde(default)]
        items: Vec<ItemId>,
        /// For the purse.
        #[serde(default)]
        gold: i64,
    },
    /// Say a line.
    Say {
        /// To whom.
        channel: Channel,
        /// What.
        text: String,
    },
    /// Set or clear one's own bit on a shrine.
    Select {
        /// Which.
        target: EntityId,
        /// Whether to set it.
        on: bool,
    },
    /// Have a shrine bless all who have selected it.
    Activate {
        /// Which.
        target: EntityId,
    },
    /// Pull a lever, ring a bell or turn a mirror.
    Operate {
        /// Which kind.
        control: Control,
        /// Which of them, by its place in the map file.
        #[serde(default)]
        index: u8,
    },
    /// Pet an animal.
    Pet {
        /// Its index.
        animal: u8,
    },
}

/// Why a request was refused. Scenarios match the name in kebab case.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Refusal {
    /// The player has not finished joining.
    NotReady,
    /// It came through an entity that the sender does not own.
    NotYourEntity,
    /// The player is dead.
    Dead,
    /// The player is not dead.
    NotDead,
    /// The player is waiting at a portal.
    Travelling,
    /// There is no such entity, or it is of the wrong kind.
    BadTarget,
    /// The target is out of range.
    TooFar,
    /// An obstacle is in the way.
    Blocked,
    /// The last blow, cast or line was too recent.
    TooSoon,
    /// There is not enough mana.
    NoMana,
    /// There is no attribute point to spend.
    NoPoints,
    /// The item is not in the bag.
    NotOwned,
    /// The item has no use.
    Unusable,
    /// A bag or a purse has no room.
    NoRoom,
    /// An amount is negative, or a list is too long or repeats itself.
    BadAmount,
    /// There is not enough gold.
    NotEnoughGold,
    /// The player is in a party already.
    InParty,
    /// The player is in no party.
    NoParty,
    /// Only the leader invites.
    NotLeader,
    /// The party is full.
    PartyFull,
    /// Nobody has invited the player.
    NoInvite,
    /// One of the two is trading already.
    Busy,
    /// No trade is open.
    NoTrade,
    /// Both sides must lock first.
    NotLocked,
    /// An offer has changed since the player saw it.
    TermsChanged,
    /// The other side cancelled, left, fell or walked away.
    Cancelled,
    /// The aim is missing or is no place, or the ability takes none.
    BadAim,
    /// The ability has not been learned.
    NotLearned,
    /// The ability is not one that a player asks the server for.
    NotCastable,
    /// The quest is taken, the book is known or the companion is hired.
    AlreadyDone,
    /// The quest has not been accepted.
    NoQuest,
    /// The quest's goal has not been met.
    Unfinished,
    /// The player has no companion.
    NoCompanion,
    /// The player is in no duel.
    NoDuel,
    /// The vendor does not sell that.
    NotForSale,
    /// The caravan is on its way.
    CaravanMoving,
    /// The line is empty, too long, or has a control character.
    BadText,
    /// The player has not selected it.
    NotSelected,
}

/// The server's answer to a request.
pub type Answer = Result<(), Refusal>;
