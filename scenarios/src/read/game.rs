//! `game`: a table, or the path of a file that holds one.

use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, ValueDeserializer};

use super::checks::pattern;
use super::node::{Node, Table};
use super::{Source, godot, syntax};
use crate::grammar::{COMMAND, GAME, GODOT, names};
use crate::problem::{Problem, Problems};
use crate::select::{read_up_to, unreadable};
use crate::{Launcher, LoadError, Program, Secrets, TraceSource, Vocabulary, limits};

/// It is read before the rest, since every other name in the scenario depends on it.
pub(super) fn game(
    node: Node,
    source: &Source,
    given: &dyn Vocabulary,
) -> Result<Program, LoadError> {
    let within = |problems| source.error(problems);
    // A recording does not hold the program, and must not get to name one.
    let TraceSource::Folder(folder) = source.traces else {
        let refusal = || within(vec![node.problem("a recording cannot start a program")]);
        return given.program().cloned().ok_or_else(refusal);
    };
    match node.text() {
        Ok(path) => table_file(&folder.join(path), false),
        Err(_) => program(node.table(), source.argument.as_ref(), folder).map_err(within),
    }
}

pub(crate) fn game_file(path: &Path) -> Result<Program, LoadError> {
    table_file(path, true)
}

/// Whether a file holds a game's table for the scenarios beside it to share, and nothing else.
pub(crate) fn is_only_a_game(path: &Path) -> bool {
    let text = text_of(path).unwrap_or_default();
    DeTable::parse(&text).is_ok_and(|top| {
        let has = |keys: &[&str]| keys.iter().any(|key| top.get_ref().contains_key(*key));
        has(&["game", "command", "godot"]) && !has(&["peers", "steps"])
    })
}

pub(super) fn text_of(path: &Path) -> Result<String, LoadError> {
    let bytes = read_up_to(path, limits::FILE_BYTES as u64).map_err(|it| unreadable(path, &it))?;
    botnight_text::decode(&bytes).map_err(|it| LoadError::new(format!("{}: {it}", path.display())))
}

/// The keys may stand at the top of the file, or under `game` as in a scenario.
fn table_file(path: &Path, may_refer: bool) -> Result<Program, LoadError> {
    let (file, text) = (path.to_string_lossy(), text_of(path)?);
    let document = DeTable::parse(&text)
        .map_err(|error| LoadError::within(&file, &text, vec![syntax(&text, &error)], false))?;
    let (top, folder) = (Table::new(document.get_ref(), 0..0), path.parent().unwrap_or(path));
    let game = top.get("game");
    if let Some(other) = game.and_then(|game| game.text().ok()).filter(|_| may_refer) {
        return table_file(&folder.join(other), false);
    }
    program(game.map_or(Ok(top), Node::table), path, folder)
        .map(|program| Program { secrets: Secrets::in_text(&text), ..program })
        .map_err(|problems| LoadError::within(&file, &text, problems, true))
}

fn program(
    table: Result<Table, Problem>,
    file: &Path,
    folder: &Path,
) -> Result<Program, Vec<Problem>> {
    let (table, mut problems) = (table.map_err(|problem| vec![problem])?, Problems::default());
    let keys = match (table.get("command"), table.get("godot")) {
        (Some(_), Some(godot)) => {
            let problem =
                Problem::new(godot.key_span(), "a game has `command` or `godot`, not both");
            return Err(vec![problem.help("to choose the engine, set GODOT in the environment")]);
        }
        (Some(_), None) => names(&[COMMAND, GAME]),
        (None, Some(_)) => names(&[GODOT, GAME]),
        (None, None) => names(&[COMMAND, GODOT, GAME]),
    };
    if !table.allow("key", &keys, &mut problems) {
        return Err(problems.0);
    }
    let moved = table.read("folder", &mut problems, Node::line).unwrap_or_default();
    let folder = Path::new(".").join(folder).join(moved);
    let launcher = match (table.get("command"), table.get("godot")) {
        (Some(node), _) => Launcher::Command(problems.keep(command(node)).unwrap_or_default()),
        (_, Some(_)) => Launcher::Godot(godot::project(&table, &folder, &mut problems).into()),
        _ => return Err(vec![Problem::new(table.span, "a game needs `command` or `godot`")]),
    };
    let has_probe = matches!(launcher, Launcher::Godot(_))
        || table.read("probe", &mut problems, Node::flag) == Some(true);
    if let Some(node) = table.get("ready_log").filter(|_| has_probe) {
        let message = "a game with the probe says itself when it is ready";
        problems.add(Problem::new(node.key_span(), message).help("remove `ready_log`"));
    }
    let program = Program {
        launcher,
        folder,
        has_probe,
        ready_log: table.read("ready_log", &mut problems, pattern),
        error_log: table.read("error_log", &mut problems, pattern),
        ready_within: table.read("ready_within", &mut problems, Node::period),
        file: file.into(),
        secrets: Secrets::default(),
        table: table.entries.iter().filter_map(|node| problems.keep(written(*node))).collect(),
    };
    if problems.0.is_empty() { Ok(program) } else { Err(problems.0) }
}

fn written(node: Node) -> Result<(String, toml::Value), Problem> {
    let spanned = toml::Spanned::new(node.span(), node.value().clone());
    let value = toml::Value::deserialize(ValueDeserializer::from(spanned));
    Ok((node.key.into(), value.map_err(|error| node.problem(error.message()))?))
}

fn command(node: Node) -> Result<Vec<String>, Problem> {
    let words = node.each(word)?;
    if words.first().is_none_or(String::is_empty) {
        return Err(node.problem("`command` needs a program, and then its arguments"));
    }
    Ok(words)
}

/// Braces round anything but a lower-case word are left alone, as is a shell's `${name}`.
fn word(node: Node) -> Result<String, Problem> {
    let text = node.word()?;
    let braced = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$'));
    let names = braced.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    let is_word = |name: &&str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_lowercase());
    match names.filter(is_word).find(|name| !Program::PLACEHOLDERS.contains(name)) {
        Some(name) => {
            Err(Problem::unknown(node.span(), "placeholder", name, Program::PLACEHOLDERS))
        }
        None => Ok(text.into()),
    }
}
