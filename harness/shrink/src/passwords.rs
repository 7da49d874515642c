//! Swapping a scenario's passwords for stand-ins. Those that matched still match, and no others.

use toml::{Table, Value};

/// A password this long is no accident wherever it is found.
const UNMISTAKABLE: usize = 8;

/// Where a shorter one is looked for. Elsewhere it may be a peer's name or part of a word.
const CARRIERS: [&str; 6] = ["password", "args", "env", "line", "by", "motd"];

/// Parts of the names of environment variables that hold one.
const TELLTALES: [&str; 4] = ["pass", "pwd", "secret", "token"];

pub(crate) fn replace(top: &mut Table) {
    let mut found = Vec::new();
    for (_, peer) in top.get("peers").and_then(Value::as_table).into_iter().flatten() {
        let variables = peer.get("env").and_then(Value::as_table).into_iter().flatten();
        let is_secret = |name: &str| TELLTALES.iter().any(|it| name.to_lowercase().contains(it));
        let variables = variables.filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        let own = [Some(peer), peer.get("options")].into_iter().flatten();
        let all = own.filter_map(|table| table.get("password")).chain(variables);
        found.extend(all.filter_map(Value::as_str).filter(|it| !it.is_empty()).map(String::from));
    }
    // Longest first, or one that begins another would leave the other's end showing.
    found.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    found.dedup();
    let stand_ins = (1..).map(|n| format!("stand-in-{n}")).filter(|it| !found.contains(it));
    let swaps: Vec<_> = found.iter().map(String::as_str).zip(stand_ins).collect();
    top.iter_mut().for_each(|(_, value)| swap_within(value, false, &swaps));
}

fn swap_within(value: &mut Value, is_carrier: bool, swaps: &[(&str, String)]) {
    match value {
        Value::String(text) => *text = swapped(text, is_carrier, swaps),
        Value::Array(list) => list.iter_mut().for_each(|it| swap_within(it, is_carrier, swaps)),
        Value::Table(table) => {
            for (key, value) in table {
                swap_within(value, is_carrier || CARRIERS.contains(&key.as_str()), swaps);
            }
        }
        _ => {}
    }
}

/// In one pass, so that no stand-in is itself swapped.
fn swapped(text: &str, is_carrier: bool, swaps: &[(&str, String)]) -> String {
    let (mut result, mut at) = (String::new(), 0);
    while let Some(next) = text[at..].chars().next() {
        let is_here = |password: &str| {
            let Some(after) = text[at..].strip_prefix(password) else { return false };
            let is_a_word = !text[..at].ends_with(char::is_alphanumeric)
                && !after.starts_with(char::is_alphanumeric);
            password.chars().count() >= UNMISTAKABLE || (is_carrier && is_a_word)
        };
        if let Some((password, stand_in)) = swaps.iter().find(|(password, _)| is_here(password)) {
            result += stand_in;
            at += password.len();
        } else {
            result.push(next);
            at += next.len_utf8();
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_passwords_stay_equal_and_nothing_else_changes() {
        let scenario = |long: &str, token: &str, short: &str| {
            let text = format!(
                r#"peers.server = {{ options = {{ password = "{long}" }}, env = {{ TOKEN = "{token}" }} }}
                peers.ana = {{ password = "{long}", args = ["--pw={long}", "banana"] }}
                peers.bo = {{ password = "{short}" }}
                steps = [{{ console = ["x"], line = "login {short}" }}, {{ expect = 'ana.said == "{long}"' }}]"#
            );
            text.parse::<Table>().unwrap()
        };
        let mut top = scenario("open sesame", "open", "ana");
        replace(&mut top);
        assert_eq!(top, scenario("stand-in-1", "stand-in-2", "stand-in-3"));
    }
}
