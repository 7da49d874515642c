//! Guessing how a game gets to host, to join, and from there to playing.

use std::sync::LazyLock;

use regex::Regex;

use super::menu::{Button, Screen};
use super::project::Project;
use super::scene::{Node, has_word};
use crate::sections::quoted;

/// One of the two things that a lobby is for.
pub(super) struct LobbyAction {
    /// The engine's method that does it.
    method: &'static str,
    /// The words on a button for it.
    words: &'static [&'static str],
    flags: &'static [&'static str],
}

pub(super) const HOST: LobbyAction = LobbyAction {
    method: "create_server",
    words: &["host", "create", "server"],
    flags: &["--host", "--server", "--dedicated"],
};
pub(super) const JOIN: LobbyAction = LobbyAction {
    method: "create_client",
    words: &["join", "connect", "client"],
    flags: &["--client", "--join"],
};

/// The placeholder for a field or a parameter with one of these words in its name.
const PLACEHOLDERS: [(&[&str], &str); 4] = [
    (&["password", "passcode", "pass"], "{password}"),
    (&["port"], "{port}"),
    (&["ip", "address", "addr", "host", "hostname"], "{address}"),
    (&["name", "nick", "nickname", "username"], "{name}"),
];

/// How a peer does a [`LobbyAction`].
#[derive(Debug, PartialEq)]
pub(super) enum Start {
    /// Clicks its way to a screen, fills in fields, and clicks.
    Menu {
        route: Vec<String>,
        fields: Vec<(String, &'static str)>,
        button: String,
    },
    Call {
        node: String,
        method: String,
        args: Vec<&'static str>,
    },
    Flag(&'static str),
    /// The game does it unasked.
    Automatic,
    Unknown,
}

impl LobbyAction {
    pub(super) fn start(&self, project: &Project, screens: &[Screen]) -> Start {
        let at_launch = project.first_scripts().into_iter().flat_map(|(_, script)| {
            ["_ready", "_enter_tree"].map(|function| project.reachable_code(script, function))
        });
        let at_launch = String::from_iter(at_launch);
        let is_automatic = at_launch.contains(self.method);
        let flag = self.flags.iter().find(|flag| quoted(&at_launch).any(|it| it == **flag));
        let by_code = |button: &Button| button.code.contains(self.method);
        // A button may only note the choice, for the next scene to act on.
        let by_words =
            |button: &Button| button.node.says(self.words) && !button.code.contains("create_");
        let by_both = |button: &Button| by_code(button) && button.node.says(self.words);
        (self.menu(screens, by_both).or_else(|| self.menu(screens, by_code)))
            .or_else(|| flag.filter(|_| is_automatic).map(|flag| Start::Flag(flag)))
            .or_else(|| self.menu(screens, by_words))
            .or_else(|| is_automatic.then_some(Start::Automatic))
            .or_else(|| self.call(project))
            .unwrap_or(Start::Unknown)
    }

    fn call(&self, project: &Project) -> Option<Start> {
        project.first_scripts().into_iter().find_map(|(node, script)| {
            let mut functions = project.scripts.get(script)?.functions.iter();
            let (method, function) = functions.find(|(_, it)| it.body.contains(self.method))?;
            let args =
                function.parameters.iter().map(|name| placeholder(|words| has_word(name, words)));
            Some(Start::Call { node, method: method.clone(), args: args.collect::<Option<_>>()? })
        })
    }

    /// The way to the nearest such button, or to one for the local network if there is one: the
    /// others are likely to call an online service.
    fn menu(&self, screens: &[Screen], is_it: impl Fn(&Button) -> bool) -> Option<Start> {
        let buttons = screens.iter().flat_map(|it| it.buttons.iter().map(move |to| (it, to)));
        let (screen, button) = buttons
            .filter(|(_, button)| is_it(button))
            .min_by_key(|(_, it)| !has_word(&it.node.path, &["lan", "direct", "local"]))?;
        let mut route = screen.clicks(button, self.words);
        let is_field = |it: &&Node| {
            it.class == "LineEdit"
                && !has_word(&it.path, &["chat"])
                && screen.is_shown_with(it, button.node)
        };
        let fields = screen.scene.nodes.iter().filter(is_field);
        let fields =
            fields.filter_map(|it| Some((screen.path(it), placeholder(|words| it.says(words))?)));
        Some(Start::Menu { button: route.pop()?, route, fields: fields.collect() })
    }
}

fn placeholder(is_it: impl Fn(&[&str]) -> bool) -> Option<&'static str> {
    PLACEHOLDERS.iter().find(|(words, _)| is_it(words)).map(|(_, placeholder)| *placeholder)
}

/// A button of a waiting room, such as Ready or Start, that tells the others or changes the scene.
pub(super) fn waiting_room(
    screens: &[Screen],
    words: &[&str],
    taken: &[&String],
) -> Option<String> {
    screens.iter().find_map(|screen| {
        let is_it = |it: &&Button| {
            it.node.says(words)
                && !it.code.contains("create_server")
                && !it.code.contains("create_client")
                && !taken.contains(&&screen.path(it.node))
                && ["rpc", "add_child", "spawn"].iter().any(|sign| it.code.contains(sign))
        };
        screen.buttons.iter().find(is_it).map(|it| screen.path(it.node))
    })
}

/// Whether the game has room for a single client: its server is made so, or a limit says so.
pub(super) fn is_for_two(project: &Project) -> bool {
    static SEATS: LazyLock<Regex> = LazyLock::new(|| {
        let seats =
            r"create_server\((?:[^(),]|\([^()]*\))*,\s*(?:\w+\.)?(\w+)\s*(?:-\s*(\d+))?\s*[,)]";
        Regex::new(seats).expect("it is valid")
    });
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(?m)^(?:@\w+ )?(?:const|var) (\w+)[\w: ]*=\s*(\d+)\s*(?:#.*)?$";
        Regex::new(number).expect("it is valid")
    });
    let texts = || project.scripts.values().map(|it| it.text.as_str());
    let numbers = texts().flat_map(|it| NUMBER.captures_iter(it)).map(|it| it.extract().1);
    let numbers = Vec::from_iter(numbers);
    let has_one_seat = texts().flat_map(|it| SEATS.captures_iter(it)).any(|call| {
        let seats = numbers.iter().find(|[name, _]| *name == &call[1]).map_or(&call[1], |it| it[1]);
        let less = call.get(2).map_or("0", |it| it.as_str());
        matches!((seats, less), ("1", "0") | ("2", "1"))
    });
    let is_limit_of_two = |[name, value]: &[&str; 2]| {
        *value == "2" && has_word(name, &["max", "limit"]) && has_word(name, &["player", "players"])
    };
    has_one_seat || numbers.iter().any(is_limit_of_two)
}
