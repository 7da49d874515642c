//! Writing a scenario as a person would: a peer to a line, and a step to a line.

use toml::{Table, Value};

use crate::draft::NESTS;

const ASSERTIONS: [&str; 2] = ["invariants", "budgets"];

pub(crate) fn file(seed: u64, top: &Table) -> String {
    let line = |(key, value): (&String, &Value)| format!("{}\n", pair(key, value));
    let is_setting =
        |key: &str| !matches!(key, "game" | "peers" | "steps") && !ASSERTIONS.contains(&key);
    let settings: String = top.iter().filter(|(key, _)| is_setting(key)).map(line).collect();
    let game = top.get("game").map(|game| dotted("game", game)).unwrap_or_default();
    let peers = top.get("peers").and_then(Value::as_table).into_iter().flatten();
    let peers: String = peers.map(|peer| format!("peers.{}", line(peer))).collect();
    let story = top.get("steps").map(|all| format!("steps = {}\n", steps(all, 0)));
    let assertions = top.iter().filter(|(key, _)| ASSERTIONS.contains(&key.as_str())).map(line);
    let parts = [
        format!("seed = {seed}\n{settings}"),
        game,
        peers,
        story.unwrap_or_default(),
        assertions.collect(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A value under `path`, with each key of a table and each action of a list on a line of its own.
fn dotted(path: &str, value: &Value) -> String {
    match value {
        Value::Table(table) if !table.is_empty() => {
            table.iter().map(|(key, it)| dotted(&format!("{path}.{}", spelled(key)), it)).collect()
        }
        Value::Array(list) if list.first().is_some_and(Value::is_table) => {
            format!("{path} = {}\n", steps(value, 0))
        }
        _ => format!("{path} = {}\n", inline(value)),
    }
}

/// Text as comment lines. Nothing in it can end the comment.
pub(crate) fn comment(text: &str) -> String {
    let line = |line: &str| format!("# {}", line.replace(char::is_control, " "));
    text.lines().map(|it| line(it).trim_end().to_owned() + "\n").collect()
}

fn steps(list: &Value, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Array(_) if NESTS.contains(&key.as_str()) => {
            format!("{key} = {}", steps(value, depth + 1))
        }
        _ => pair(key, value),
    };
    let tables = list.as_array().into_iter().flatten().filter_map(Value::as_table);
    let lines = tables.map(|step| format!("{indent}  {},\n", braces(step.iter().map(entry))));
    format!("[\n{}{indent}]", lines.collect::<String>())
}

/// A value with its keys in the order that they were written.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::Table(table) => braces(table.iter().map(|(key, value)| pair(key, value))),
        Value::Array(list) => {
            format!("[{}]", list.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        // TOML's own way writes 1e300 in full.
        Value::Float(number) if number.is_finite() => format!("{number:?}"),
        scalar => scalar.to_string(),
    }
}

fn pair(key: &str, value: &Value) -> String {
    format!("{} = {}", spelled(key), inline(value))
}

fn spelled(key: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if !key.is_empty() && key.chars().all(is_bare) {
        key.into()
    } else {
        Value::from(key).to_string()
    }
}

fn braces(entries: impl Iterator<Item = String>) -> String {
    match entries.collect::<Vec<_>>().join(", ") {
        entries if entries.is_empty() => "{}".into(),
        entries => format!("{{ {entries} }}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tidy_file_is_written_as_it_was_read() {
        let body = r#"timeout = "1m"

game.godot = "."
game.start.host = [
  { do = "click", node = "Host" },
]

peers.ana = { role = "client", env = { "a b" = 'say "hi"' }, options = {} }

steps = [
  { peer = ["ana"], do = "jump", args = { x = inf, y = 1e300, z = -2.0 }, twice = true },
  { repeat = 2, steps = [
    { together = [
      { wait = "1s" },
    ] },
  ] },
]

budgets = ["a < 1"]
"#;
        assert_eq!(file(u64::MAX, &body.parse().unwrap()), format!("seed = {}\n{body}", u64::MAX));
    }

    #[test]
    fn text_cannot_leave_its_comment() {
        assert_eq!(comment("a\nseed = 2\r\x1b[m\n\nb"), "# a\n# seed = 2  [m\n#\n# b\n");
    }
}
