//! The keys of the format, once. The reader allows these, and the schema for editors is made of them.

use crate::limits;

/// The newest `format` that this version reads.
pub(crate) const FORMAT: u64 = 1;

/// One key of a table.
pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) form: Form,
    /// What an editor shows for it, if anything.
    pub(crate) about: &'static str,
    pub(crate) is_required: bool,
}

/// What a value looks like. The reader judges the rest.
pub(crate) enum Form {
    Text,
    Flag,
    True,
    Number,
    Whole(u64, u64),
    Duration,
    /// One of these, in any letter case.
    Word(&'static [&'static str]),
    List(&'static Form),
    /// A table with keys of the user's choosing.
    Map(&'static Form),
    Table(&'static [Key]),
    Either(&'static [Form]),
    Any,
    /// A peer, a group, or a list of either.
    Who,
    Role,
    Link,
    /// The name of a check, and the table of them all.
    Check,
    Checks,
    Game,
    /// For each role, a list of a Godot game's actions.
    Starts,
    Peers,
    /// A list of steps, which depend on the game.
    Steps,
}

use Form::{Duration, Either, Flag, List, Map, Number, Steps, Table, Text, Who, Whole, Word};

const TEXTS: Form = List(&Text);

const fn optional(name: &'static str, form: Form, about: &'static str) -> Key {
    Key { name, form, about, is_required: false }
}

const fn required(name: &'static str, form: Form, about: &'static str) -> Key {
    Key { name, form, about, is_required: true }
}

#[rustfmt::skip]
pub(crate) const TOP: &[Key] = &[
    optional("format", Whole(1, FORMAT), "The version of this format."),
    optional("description", Text, "A line for the report."),
    optional("tags", TEXTS, "Words for --tag."),
    optional("seed", Whole(0, u64::MAX), "Decides every choice of the bots and the links."),
    optional("timeout", Duration, "The longest that the run may take."),
    optional("clock", Word(&["real", "virtual"]), "The only clock that it makes sense on."),
    optional("game", Either(&[Text, Form::Game]), "Your own game, or a file that has its table."),
    required("peers", Form::Peers, "The processes, by name."),
    required("steps", List(&Form::Any), "The story, from top to bottom."),
    optional("budgets", TEXTS, "Conditions on metrics, judged at the end."),
    optional("invariants", TEXTS, "Conditions on state that must stay true."),
    optional("checks", Form::Checks, "Turns checks off, or loosens them."),
    optional("expect_fail", Form::Check, "A check that a known bug fails."),
    optional("secrets_from", Text, "The file whose secrets its stand-ins stand for."),
];

pub(crate) const PEER: &[Key] = &[
    required("role", Form::Role, "Its part."),
    optional("count", Whole(1, limits::PEERS), "Makes a group: NAME1, NAME2 and so on."),
    optional("link", Form::Link, "A client's link to its server."),
    optional("password", Text, "What a server asks for, or a client offers."),
    optional("clock_skew", Duration, "How far ahead its wall clock is."),
    optional("autostart", Flag, "Whether it is ready before the first step."),
    optional("cheats", Flag, "Whether its own errors are excused."),
    optional("options", Map(&Form::Any), "The game's settings."),
    optional("args", TEXTS, "Added to its command line."),
    optional("env", Map(&Text), "Added to its environment."),
];

/// The keys of any `game`, and then those of each kind.
pub(crate) const GAME: &[Key] = &[
    optional("folder", Text, "What the other paths are relative to."),
    optional("error_log", Text, "A pattern for lines that are errors."),
    optional("ready_within", Duration, "How long a peer has to be ready."),
];

pub(crate) const COMMAND: &[Key] = &[
    optional("command", TEXTS, "A program and its arguments."),
    optional("probe", Flag, "Whether that program speaks the probe."),
    optional("ready_log", Text, "A pattern for the line that says it is ready."),
];

pub(crate) const GODOT: &[Key] = &[
    optional("godot", Text, "The folder of a Godot 4 project."),
    optional("start", Form::Starts, "For each role, how to get from launch to play."),
    optional("state", Map(&NODE_VALUE), "Named values, each read from a node."),
    optional("ready", NODE_VALUE, "What says that a peer is ready."),
    optional("fps", Whole(1, 1000), "Frames a second, if not the game's own limit."),
    optional("updates", TEXTS, "Globs for the synchronizers that count for gaps."),
    optional("bot", Text, "A GDScript file with actions of your own."),
];

const NODE_VALUE: Form = Either(&[Text, Table(&[required("exists", Text, "")])]);

/// The settings of the checks that have any.
pub(crate) const HEALTH: &[Key] =
    &[optional("allow", TEXTS, "Patterns for errors that do not count.")];

pub(crate) const CONVERGES: &[Key] = &[
    TOLERANCE,
    optional("ignore", TEXTS, "Fields that are not compared."),
    optional("also", TEXTS, "Keys of state that are compared too."),
];

/// The keys of an action's step, beside `do` and the action's arguments.
pub(crate) const TERMS: &[Key] = &[
    required("peer", Who, "Who does it: a peer, a group, or a list of either."),
    REFUSED,
    optional("timeout", Duration, "The longest that it may take."),
    BACKGROUND,
    optional("leaves", Flag, "Whether it takes the peer out of the game."),
    optional("any_outcome", Flag, "Whether it passes however it ends."),
];

/// The keys of each other kind of step. The first tells the kind.
#[rustfmt::skip]
pub(crate) const STEPS: &[&[Key]] = &[
    &[required("expect", Text, "Waits until a condition is true."), WITHIN],
    &[required("hold", Text, "Fails if a condition is ever false meanwhile."), FOR],
    &[required("converge", Form::True, "Waits until every view agrees."), WITHIN, TOLERANCE],
    &[required("let", Text, "Keeps a value for later steps."), required("be", Text, "")],
    &[required("wait", Duration, "Lets time pass.")],
    &[required("together", Steps, "Runs steps at once.")],
    &[required("repeat", Whole(1, limits::REPEATS), "Runs steps several times."), INNER],
    &[required("measure", Text, "Gives steps their own metrics."), INNER, optional("budgets", TEXTS, "")],
    &[required("start", Who, "Starts peers, and waits until they are ready."), REFUSED],
    &[required("stop", Who, "Asks peers to leave, and waits."), optional("by", STOP_BY, "")],
    &[required("kill", Who, "Ends peers without warning.")],
    &[required("pause", Who, "Freezes peers for a time."), FOR, BACKGROUND],
    &[required("link", Who, "Changes clients' links."), required("set", Form::Link, "")],
    &[required("console", Who, "Types a line to peers."), required("line", Text, "")],
];

const WITHIN: Key = optional("within", Duration, "How long it is tried; 5 s by default.");
const FOR: Key = required("for", Duration, "");
const INNER: Key = required("steps", Steps, "");
const TOLERANCE: Key = optional("tolerance", Number, "How far a number may be from the truth.");
const BACKGROUND: Key = optional("background", Flag, "Whether the next step begins at once.");
const REFUSED: Key = optional(
    "refused",
    Either(&[Flag, Text]),
    "It passes only if refused, for this reason if one is given.",
);
const STOP_BY: Form = Either(&[
    Word(&["probe", "sigterm"]),
    Table(&[required("console", Text, "")]),
    Table(&[required("file", Text, "")]),
]);

/// The names of some tables' keys.
pub(crate) fn names(tables: &[&[Key]]) -> Vec<&'static str> {
    tables.iter().copied().flatten().map(|key| key.name).collect()
}

/// The keys of every action's step. No action can have an argument of such a name.
pub fn action_keys() -> Vec<&'static str> {
    [vec!["do"], names(&[TERMS])].concat()
}
