//! Finding passwords in a scenario's text, so that messages can leave them out.
//!
//! This works on the text and not on parsed values, because the line to show may be the one that
//! does not parse, or may misspell `password`. In doubt it hides too much.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// What is shown in place of a password.
pub(crate) const MASK: &str = "***";

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9_]+"));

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

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// Whether a key or a word announces a password, however it is spelled.
pub(crate) fn announces(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    ["passw", "passphrase", "pwd", "secret"].iter().any(|part| word.contains(part))
        || word.split('_').any(|part| ["pw", "pas", "pass", "token"].contains(&part))
        || (6..=10).contains(&word.len()) && strsim::osa_distance(&word, "password") <= 2
}

/// The parts of `text` to hide, in order. Where a string ends is only trusted if `well_formed`.
pub(crate) fn find(text: &str, well_formed: bool) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    let mut at = 0;
    while let Some(word) = WORD.find_at(text, at) {
        at = word.end();
        if !announces(word.as_str()) {
            continue;
        }
        let after = &text[at..];
        let value = (LONG_STRING.captures(after))
            .or_else(|| STRING.captures(after).filter(|_| well_formed))
            .or_else(|| REST.captures(after));
        if let Some(value) = value.and_then(|found| found.get(1).or(found.get(2))) {
            hidden.push(at + value.start()..at + value.end());
            at += value.end();
        }
    }
    hidden
}

/// The part `within` of `text`, with what is `hidden` masked.
pub(crate) fn mask(text: &str, within: Range<usize>, hidden: &[Range<usize>]) -> String {
    let mut shown = String::new();
    let mut at = within.start;
    for part in hidden.iter().filter(|part| part.start < within.end && part.end > within.start) {
        shown += &text[at..part.start.max(at)];
        shown += MASK;
        at = part.end.min(within.end);
    }
    shown + &text[at..within.end]
}
