//! `game`: a table, or the path of a file that holds one.

use std::path::Path;

use toml::de::DeTable;

use super::checks::pattern;
use super::node::{Node, Table};
use super::{Source, syntax};
use crate::problem::{Problem, Problems};
use crate::select::{read_up_to, unreadable};
use crate::{LoadError, Program, TraceSource, limits};

const KEYS: &[&str] = &["command", "ready_log", "error_log"];

/// It is read before the rest, since every other name in the scenario depends on it.
pub(super) fn game(node: Node, source: &Source) -> Result<Program, LoadError> {
    let within = |problems| LoadError::within(source.argument, &source.text, problems, true);
    // A recording does not hold the program, and must not get to name one.
    let TraceSource::Folder(folder) = source.traces else {
        return Err(within(vec![
            node.problem("a recording cannot start a program: run its scenario"),
        ]));
    };
    match node.text() {
        Ok(path) => game_file(&folder.join(path)),
        Err(_) => program(node.table(), folder).map_err(within),
    }
}

/// The keys may stand at the top of the file, or under `game` as in a scenario.
pub(crate) fn game_file(path: &Path) -> Result<Program, LoadError> {
    let file = path.to_string_lossy();
    let bytes = read_up_to(path, limits::FILE_BYTES as u64).map_err(|it| unreadable(path, &it))?;
    let text =
        botnight_text::decode(&bytes).map_err(|it| LoadError::new(format!("{file}: {it}")))?;
    let document = DeTable::parse(&text)
        .map_err(|error| LoadError::within(&file, &text, vec![syntax(&text, &error)], false))?;
    let top = Table::new(document.get_ref(), 0..0);
    program(top.get("game").map_or(Ok(top), Node::table), path.parent().unwrap_or(path))
        .map_err(|problems| LoadError::within(&file, &text, problems, true))
}

fn program(table: Result<Table, Problem>, folder: &Path) -> Result<Program, Vec<Problem>> {
    let (table, mut problems) = (table.map_err(|problem| vec![problem])?, Problems::default());
    if !table.allow("key", KEYS, &mut problems) {
        return Err(problems.0);
    }
    let program = Program {
        command: problems
            .keep(table.require("command", "a game").and_then(command))
            .unwrap_or_default(),
        folder: Path::new(".").join(folder),
        ready_log: table.read("ready_log", &mut problems, pattern),
        error_log: table.read("error_log", &mut problems, pattern),
    };
    if problems.0.is_empty() { Ok(program) } else { Err(problems.0) }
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
