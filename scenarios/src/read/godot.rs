//! The keys of `game` that describe a Godot project.

use std::path::{Path, PathBuf};

use botnight_probe::{Args, Role};
use serde_json::{Value, json};
use toml::de::DeValue;

use super::args;
use super::node::{Node, Table};
use super::roster::check_name;
use crate::GodotProject;
use crate::problem::{Problem, Problems};

/// `folder` is what its paths are relative to.
pub(super) fn project(table: &Table, folder: &Path, problems: &mut Problems) -> GodotProject {
    let has_bot = table.get("bot").is_some();
    let start = table.read("start", problems, Node::table);
    let state = table.read("state", problems, |state| {
        state.table()?.entries.into_iter().map(named_state).collect::<Result<Args, _>>()
    });
    let updates = table.read("updates", problems, |it| it.each(|it| it.line().map(Into::into)));
    GodotProject {
        folder: table.read("godot", problems, |it| project_folder(it, folder)).unwrap_or_default(),
        start: start.map(|start| starts(&start, has_bot, problems)).unwrap_or_default(),
        state: state.unwrap_or_default(),
        ready: table.read("ready", problems, source),
        fps: table.read("fps", problems, |it| it.whole(1..=1000)),
        updates: updates.unwrap_or_default(),
        bot: table.read("bot", problems, |it| script(it, folder)),
    }
}

/// A path as typed on any system.
fn path(node: Node, folder: &Path) -> Result<PathBuf, Problem> {
    Ok(folder.join(node.line()?.replace('\\', "/")).components().collect())
}

fn project_folder(node: Node, folder: &Path) -> Result<PathBuf, Problem> {
    let mut path = path(node, folder)?;
    if path.ends_with("project.godot") {
        path.pop();
    }
    if path.join("project.godot").is_file() {
        return Ok(path);
    }
    Err(node
        .problem(format!("there is no project.godot in {}", path.display()))
        .help("give the project's folder, relative to this file"))
}

fn script(node: Node, folder: &Path) -> Result<PathBuf, Problem> {
    let path = path(node, folder)?;
    if path.is_file() {
        return Ok(path);
    }
    Err(node
        .problem(format!("there is no file {}", path.display()))
        .help("give a GDScript file, relative to this file"))
}

fn named_state(node: Node) -> Result<(String, Value), Problem> {
    check_name(node.key, "a key of state", node.key_span())?;
    if GodotProject::OWN_STATE.contains(&node.key) {
        let message = format!("every peer has `{}` already", node.key);
        return Err(Problem::new(node.key_span(), message).help("choose another name"));
    }
    Ok((node.key.into(), source(node)?))
}

/// Where a value is read from.
fn source(node: Node) -> Result<Value, Problem> {
    match (node.value(), node.table().map(|table| table.entries).as_deref()) {
        (DeValue::String(_), _) => Ok(node.line()?.into()),
        (_, Ok([only])) if only.key == "exists" => Ok(json!({ "exists": only.line()? })),
        _ => Err(node.expected(r#""Path/To/Node:property" or { exists = "Path/To/Node" }"#)),
    }
}

fn starts(
    start: &Table,
    has_bot: bool,
    problems: &mut Problems,
) -> Vec<(Role, Vec<(String, Args)>)> {
    start.allow("role", &Vec::from_iter(Role::ALL.iter().map(|role| role.name())), problems);
    let of_role = |role: &Role| {
        let steps = start.read(role.name(), problems, Node::list)?.into_iter();
        Some((*role, steps.filter_map(|step| action(step, has_bot, problems)).collect()))
    };
    Role::ALL.iter().filter_map(of_role).collect()
}

fn action(step: Node, has_bot: bool, problems: &mut Problems) -> Option<(String, Args)> {
    let not_one = |_| step.problem(r#"write an action like { do = "click", node = "Menu/Host" }"#);
    let table = problems.keep(step.table().map_err(not_one))?;
    let node = problems.keep(table.require("do", "a start").map_err(not_one))?;
    let (name, actions) = (problems.keep(node.text())?, GodotProject::actions());
    let args = match actions.iter().find(|action| action.name == name) {
        Some(action) => {
            let expected = args::Expected::of(action, &["do"]);
            expected.read(&table, &[], problems)?
        }
        None if has_bot => problems.keep(args::unchecked(&table, &["do"]))?,
        None => {
            let names = actions.iter().map(|action| action.name.as_str());
            return problems.keep(Err(Problem::unknown(node.span(), "action", name, names)));
        }
    };
    Some((name.into(), args))
}
