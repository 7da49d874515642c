//! What a file's text announces as a secret, for the line that an error shows.
//!
//! That line may be the one that does not parse, so this reads no values. In doubt it hides the
//! rest of the line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{announces, pattern};

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9_-]+"));

/// A whole string, as a key's value or as the argument after a flag.
static STRING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^["']?(?:[ \t]*=|,)\s*("(?:[^"\\\n]|\\.)+"|'[^'\n]+')"#));

/// A string of several lines, which ends with the file if it is never closed.
static LONG_STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^["']?[ \t]*=?\s*("""(?s:\\.|.)*?(?:"""|\z).*|'''(?s:.)*?(?:'''|\z).*)"#)
});

/// The rest of the line, unless the word only ends a value, as in `refused = "wrong-password" }`.
static REST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:["']?[ \t]*[=:]\s*|[ \t]+)([^\s].*)|^"([^\s,}\]].*)"#));

/// In a file that does not parse, also the rest of the line after a flag's own string.
static AFTER_A_FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^["'],\s*([^\s].*)"#));

/// The parts of `text` to hide, in order. Where a string ends is only trusted if `well_formed`.
pub(super) fn find(text: &str, well_formed: bool) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    let mut at = 0;
    while let Some(word) = WORD.find_at(text, at) {
        at = word.end();
        if !announces(word.as_str()) {
            continue;
        }
        let after = &text[at..];
        let value = (LONG_STRING.captures(after))
            .or_else(|| if well_formed { &STRING } else { &AFTER_A_FLAG }.captures(after))
            .or_else(|| REST.captures(after));
        if let Some(value) = value.and_then(|found| found.get(1).or(found.get(2))) {
            hidden.push(at + value.start()..at + value.end());
            at += value.end();
        }
    }
    hidden
}
