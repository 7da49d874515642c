//! Guessing where a game keeps its players, and which inputs move them.

use std::sync::LazyLock;

use regex::Regex;

use super::project::Project;
use super::scene::{has_word, join};
use crate::sections::quoted;

/// Inputs that a monkey had better leave alone.
const NOT_PLAY: [&str; 15] = [
    "ui",
    "quit",
    "exit",
    "escape",
    "esc",
    "pause",
    "menu",
    "chat",
    "console",
    "debug",
    "fullscreen",
    "screenshot",
    "restart",
    "leave",
    "disconnect",
];
/// What a game that has no inputs of its own may be played with.
const ARROWS: [&str; 5] = ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"];

pub(super) fn inputs(project: &Project) -> Vec<&str> {
    let own = project.inputs.iter().map(String::as_str).filter(|it| !has_word(it, &NOT_PLAY));
    let is_read = |input: &&str| project.scripts.values().any(|it| it.text.contains(*input));
    own.chain(ARROWS.into_iter().filter(is_read)).collect()
}

/// The path of a peer's own player.
pub(super) fn player(project: &Project) -> Option<String> {
    // As in `name = str(id)`, `name = "Player" + str(peer_id)` or `name = "Player%d" % id`.
    static NAMING: LazyLock<Regex> = LazyLock::new(|| {
        let naming = r#"\.name = (?:"([^"%]*)(?:%[ds])?" *[+%] *)?(?:str\()?[\w.]*(?:id|peer|data|sender|Id|ID)\b"#;
        Regex::new(naming).expect("it is valid")
    });
    let naming = project.scripts.values().find_map(|it| NAMING.captures(&it.text))?;
    let name = format!("{}{{id}}", naming.get(1).map_or("", |it| it.as_str()));
    let spawned = project.scenes.iter().find_map(|(path, scene)| {
        let spawner = scene.nodes.iter().find(|node| {
            let scenes = quoted(node.property("_spawnable_scenes")).map(|it| project.path(it));
            let mut names = scenes.filter_map(|it| it.rsplit('/').next()).chain([node.name()]);
            node.class == "MultiplayerSpawner"
                && names.any(|it| has_word(it, &["player", "players"]))
        })?;
        let parent = join(&spawner.path, quoted(spawner.property("spawn_path")).next()?);
        // Another scene's root may be given any name, and put anywhere.
        let within = parent.split_once('/').map_or("**".into(), |(_, rest)| format!("**/{rest}"));
        Some(if *path == project.main_scene { parent } else { within })
    });
    Some(format!("{}/{name}", spawned.as_deref().unwrap_or("**")))
}
