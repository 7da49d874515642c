//! A game's screens: what their buttons do, and how a player gets from one to the next.

use std::collections::{BTreeSet, VecDeque};

use super::project::Project;
use super::scene::{Node, Scene, join};
use super::script::names;
use crate::sections::quoted;

const PRESSES: [&str; 4] = ["pressed", "button_up", "button_down", "toggled"];
const MOST_SCREENS: usize = 30;
/// How many hidden panels may be opened, one from another, on the way to a button.
const MOST_PANELS: usize = 4;

/// A scene that a player can get to.
pub(super) struct Screen<'a> {
    pub(super) scene: &'a Scene,
    /// The buttons to click on the way there.
    pub(super) route: Vec<String>,
    pub(super) buttons: Vec<Button<'a>>,
    /// What its paths begin with: nothing if it is known to be directly under the root.
    prefix: &'static str,
}

pub(super) struct Button<'a> {
    pub(super) node: &'a Node,
    /// The code that a press may run.
    pub(super) code: String,
}

impl<'a> Screen<'a> {
    /// The main scene, and then those that it leads to, nearest first.
    pub(super) fn all(project: &'a Project) -> Vec<Self> {
        let (mut screens, mut seen) = (Vec::new(), BTreeSet::from([project.main_scene.clone()]));
        let mut queue = VecDeque::from([(project.main_scene.clone(), Vec::new(), "")]);
        while let Some((path, route, prefix)) =
            queue.pop_front().filter(|_| screens.len() < MOST_SCREENS)
        {
            let Some(scene) = project.scenes.get(&path) else { continue };
            let buttons = scene.nodes.iter().filter(|it| it.is_button());
            let buttons = buttons.map(|node| Button { node, code: effects(project, scene, node) });
            let screen = Self { scene, route, buttons: buttons.collect(), prefix };
            let clicked = screen.buttons.iter().map(|it| (it.code.clone(), screen.clicks(it, &[])));
            // What no button leads to may come by itself, as after a splash screen.
            let scripts =
                scene.nodes.iter().filter_map(|it| project.scripts.get(it.script.as_ref()?));
            let automatic = scripts.map(|it| (it.text.clone(), screen.route.clone()));
            for (code, route) in clicked.chain(automatic) {
                let prefix = if code.contains("change_scene") { "" } else { "**/" };
                let given =
                    scene.nodes.iter().flat_map(|node| names(&code).map(|it| node.property(it.1)));
                let named = quoted(&code).chain(given.flat_map(quoted)).map(|it| project.path(it));
                for next in named.filter(|it| project.scenes.contains_key(*it)) {
                    if seen.insert(next.into()) {
                        queue.push_back((next.into(), route.clone(), prefix));
                    }
                }
            }
            screens.push(screen);
        }
        screens
    }

    pub(super) fn path(&self, node: &Node) -> String {
        format!("{}{}", self.prefix, node.path)
    }

    /// The buttons to click from launch, ending with this one. Where there is a choice, it takes a
    /// button that has one of `words`.
    pub(super) fn clicks(&self, button: &Button, words: &[&str]) -> Vec<String> {
        let mut chain = vec![button.node];
        while let Some(opener) = self.opener(&chain, words).filter(|_| chain.len() <= MOST_PANELS) {
            chain.push(opener);
        }
        self.route.iter().cloned().chain(chain.iter().rev().map(|it| self.path(it))).collect()
    }

    /// Whether a node is in no hidden panel but those that `other` is in too.
    pub(super) fn is_shown_with(&self, node: &Node, other: &Node) -> bool {
        self.hidden_panel(node).is_none_or(|panel| is_within(other, panel))
    }

    /// The button that shows the hidden panel that the last of `chain` is in.
    fn opener(&self, chain: &[&Node], words: &[&str]) -> Option<&Node> {
        let panel = self.hidden_panel(chain.last()?)?;
        let passed = Vec::from_iter(chain.iter().filter_map(|it| self.hidden_panel(it)));
        let opens = |button: &&Button| {
            !passed.iter().any(|panel| is_within(button.node, panel))
                && names(&button.code).any(|it| is_same_name(it.1, panel.name()))
                && !button.code.contains("create_")
                && !button.node.says(&["back", "cancel", "close"])
        };
        let rank = |it: &&Button| {
            let has_like_name = it.node.name().get(..4) == panel.name().get(..4);
            let shows = ["show", "visible", "popup"].iter().any(|sign| it.code.contains(sign));
            (!it.node.says(words), self.hidden_panel(it.node).is_some(), !has_like_name, !shows)
        };
        self.buttons.iter().filter(opens).min_by_key(rank).map(|it| it.node)
    }

    /// The innermost hidden node above this one.
    fn hidden_panel(&self, node: &Node) -> Option<&Node> {
        self.scene.nodes.iter().rfind(|it| it.property("visible") == "false" && is_within(node, it))
    }
}

fn is_within(node: &Node, outer: &Node) -> bool {
    node.path.strip_prefix(&outer.path).is_some_and(|it| it.starts_with('/'))
}

/// The code behind a button, whether the scene connects it or a script does.
fn effects(project: &Project, scene: &Scene, button: &Node) -> String {
    let connections = scene.connections.iter();
    let connections =
        connections.filter(|it| it.from == button.path && PRESSES.contains(&&*it.signal));
    let handlers =
        connections.filter_map(|it| Some((scene.node(&it.to)?.script.as_deref()?, &*it.method)));
    let mut handlers =
        Vec::from_iter(handlers.chain(button.script.as_deref().zip(Some("_pressed"))));
    for (owner, path) in scene.nodes.iter().filter_map(|it| Some((it, it.script.as_deref()?))) {
        let Some(script) = project.scripts.get(path) else { continue };
        for line in script.text.lines() {
            let Some((subject, handler)) = connected(line) else { continue };
            let declared = script.declaration(subject).filter(|it| it.contains('='));
            let exported = quoted(owner.property(subject)).next().map(|it| join(&owner.path, it));
            let written = declared.map_or(subject, |it| it.split(" as ").next().unwrap_or(it));
            let is_named =
                names(written).last().is_some_and(|it| is_same_name(it.1, button.name()));
            let is_itself = ["", "self"].contains(&subject) && owner.path == button.path;
            if exported.map_or(is_named || is_itself, |it| it == button.path) {
                handlers.push((path, handler));
            }
        }
    }
    handlers.into_iter().map(|(script, code)| project.reachable_code(script, code)).collect()
}

/// What a line such as `$Host.pressed.connect(_on_host)` connects, and to what.
fn connected(line: &str) -> Option<(&str, &str)> {
    let forms =
        PRESSES.iter().flat_map(|it| [format!("{it}.connect("), format!("connect(\"{it}\"")]);
    let (subject, handler) = forms.into_iter().find_map(|form| line.split_once(&form))?;
    Some((subject.trim().trim_end_matches('.'), handler))
}

/// `host_button` is `HostButton`.
fn is_same_name(one: &str, other: &str) -> bool {
    let plain = |name: &str| name.replace(['_', ' '], "").to_lowercase();
    plain(one) == plain(other)
}
