//! A first scenario for a project, guessed from the text of its scenes and scripts.

mod lobby;
mod menu;
mod play;
mod project;
mod scene;
mod script;
#[cfg(test)]
mod tests;

use std::path::Path;

use lobby::Start;
use menu::Screen;
use project::Project;
use toml_writer::{ToTomlValue, TomlStringBuilder};

/// A commented scenario, and what is left to its user.
#[derive(Debug)]
#[non_exhaustive]
pub struct FirstScenario {
    /// The file's text.
    pub text: String,
    /// What could not be guessed, a sentence each.
    pub gaps: Vec<String>,
}

impl FirstScenario {
    /// Reads the project in `folder`, which the scenario will know as `path`.
    pub fn guess(folder: &Path, path: &str) -> Result<Self, String> {
        let project = Project::read(folder)?;
        let screens = Screen::all(&project);
        let [host, join] =
            [lobby::HOST, lobby::JOIN].map(|action| action.start(&project, &screens));
        let (player, clients) =
            (play::player(&project), if lobby::is_for_two(&project) { 1 } else { 2 });
        let mut text = include_str!("first.toml").to_owned();
        let parts = [
            ("START", [start("host", &host), start("client", &join)].join("\n")),
            ("STATE", state(player.as_deref())),
            ("PEERS", peers(&host, &join, clients)),
            ("OPENING", opening(&screens, [&host, &join], clients)),
            ("PROOF", proof(&project, clients)),
            ("PLAY", playing(&project)),
            ("PATH", quote(path)),
        ];
        // Each mark is a line of its own, or ends one, which no text of the project's can.
        for (mark, part) in parts {
            text = text.replacen(&format!("@{mark}\n"), &format!("{part}\n"), 1);
        }
        let unknown = [("host", "hosts", &host), ("client", "joins", &join)];
        let gaps = unknown.iter().filter(|it| *it.2 == Start::Unknown).map(|(role, action, _)| {
            format!("It is not plain how the game {action} with ENet: fill in game.start.{role}.")
        });
        Ok(Self { text, gaps: gaps.collect() })
    }
}

fn start(role: &str, start: &Start) -> String {
    let click = |node: &String| format!(r#"do = "click", node = {}"#, quote(node));
    let actions = match start {
        Start::Menu { route, fields, button } => {
            let fields = fields.iter().map(|(node, value)| {
                format!(
                    r#"do = "set", node = {}, property = "text", value = "{value}""#,
                    quote(node)
                )
            });
            route.iter().map(click).chain(fields).chain([click(button)]).collect()
        }
        Start::Call { node, method, args } => {
            let (node, method) = (quote(node), quote(method));
            vec![format!(r#"do = "call", node = {node}, method = {method}, args = {args:?}"#)]
        }
        Start::Flag(_) | Start::Automatic => {
            return format!("# A {role} needs none: it starts by itself.");
        }
        Start::Unknown => {
            return format!(r#"# game.start.{role} = [{{ do = "click", node = "Menu/Button" }}]"#);
        }
    };
    let actions = actions.iter().map(|action| format!("  {{ {action} }},\n"));
    format!("game.start.{role} = [\n{}]", String::from_iter(actions))
}

fn state(player: Option<&str>) -> String {
    match player {
        Some(path) => format!("game.state.pos = {}", quote(&format!("{path}:position"))),
        None => r#"# game.state.pos = "World/Players/{id}:position""#.into(),
    }
}

fn peers(host: &Start, join: &Start, clients: usize) -> String {
    let args = |start: &Start| match start {
        Start::Flag(flag) => format!(r#", args = ["{flag}"]"#),
        _ => String::new(),
    };
    let (host, join) = (args(host), args(join));
    format!(
        "peers.host = {{ role = \"host\"{host} }}\n\
         peers.guest = {{ role = \"client\", count = {clients}, link = \"cable\"{join} }}"
    )
}

fn opening(screens: &[Screen], starts: [&Start; 2], clients: usize) -> String {
    let taken = starts.into_iter().flat_map(|start| match start {
        Start::Menu { route, button, .. } => route.iter().chain([button]).collect(),
        _ => Vec::new(),
    });
    let taken = Vec::from_iter(taken);
    let mut steps = vec![format!(r#"expect = "host.peers.len() == {clients}""#)];
    for (who, words) in
        [(r#"["host", "guest"]"#, &["ready"][..]), (r#""host""#, &["start", "begin"])]
    {
        if let Some(button) = lobby::waiting_room(screens, words, &taken) {
            steps.push(r#"wait = "1s""#.into());
            steps.push(format!(r#"peer = {who}, do = "click", node = {}"#, quote(&button)));
        }
    }
    Vec::from_iter(steps.iter().map(|step| format!("  {{ {step} }},"))).join("\n")
}

/// The steps that a guest who is not in the game, or whose input reaches nobody, cannot pass.
fn proof(project: &Project, clients: usize) -> String {
    let watchers = if clients == 1 { r#""host""# } else { r#"["host", "guest"]"# };
    let inputs = inputs(project);
    format!(
        r#"  {{ peer = ["host", "guest"], do = "find_players" }},
  {{ together = [
    {{ peer = "guest", do = "move_player", actions = [{inputs}] }},
    {{ peer = {watchers}, do = "watch_players" }},
  ] }},"#
    )
}

fn inputs(project: &Project) -> String {
    Vec::from_iter(play::inputs(project).into_iter().map(quote)).join(", ")
}

fn playing(project: &Project) -> String {
    let inputs = inputs(project);
    let play = if inputs.is_empty() {
        r#"wait = "5s""#.into()
    } else {
        format!(r#"peer = ["host", "guest"], do = "monkey", for = "5s", actions = [{inputs}]"#)
    };
    format!("    {{ {play} }},")
}

fn quote(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}
