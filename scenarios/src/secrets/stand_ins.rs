//! `hidden-1`, `hidden-2`... in place of a scenario's secrets, so that it can be shared and still
//! be played.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::matcher::Search;
use super::sources::{Document, Literal, Usage};
use super::{Found, Secrets, pattern};

/// The `_` ends a number that a digit or another `_` would otherwise run into.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| pattern("hidden-([0-9]{1,9})_?"));

/// What to put in place of a part of the text.
type Edit = (Range<usize>, String);

pub(super) fn is_one(text: &str) -> bool {
    STAND_IN.find(text).is_some_and(|found| found.len() == text.len())
}

pub(super) fn numbers_in(text: &str) -> impl Iterator<Item = u64> {
    STAND_IN.captures_iter(text).filter_map(|found| found[1].parse().ok())
}

pub(super) fn insert(secrets: &Secrets, text: &str, is_valid: &dyn Fn(&str) -> bool) -> String {
    let mut literals = Document::parse(text).literals;
    literals.sort_by_key(|literal| literal.span.start);
    let (mut edits, mut mentions) = (comments(text, &literals), Vec::new());
    let places = secrets.0.found.iter().enumerate().map(|(at, it)| (it.text.as_str(), at));
    let places = std::collections::BTreeMap::from_iter(places);
    for literal in &literals {
        let is_secret = matches!(literal.usage, Usage::Secret | Usage::SecretNumber);
        let hidden = match places.get(literal.text.as_str()).filter(|_| is_secret) {
            Some(secret) => stand_in(secrets, *secret),
            None => substituted(secrets, literal),
        };
        if hidden != literal.text {
            let edits = if is_secret { &mut edits } else { &mut mentions };
            edits.push(rewritten(text, literal, &quoted(&hidden)));
        }
    }
    let allows = |mentions: &[Edit]| is_valid(&apply(text, [&edits, mentions].concat()));
    if !mentions.is_empty() && !allows(&mentions) && allows(&[]) {
        mentions = allowed(&mentions, &allows);
    }
    apply(text, [edits, mentions].concat())
}

pub(super) fn remove(secrets: &Secrets, text: &str) -> String {
    let secret = |found: &Captures| -> Option<&Found> {
        let at = secrets.0.numbers.binary_search(&found[1].parse().ok()?).ok()?;
        Some(&secrets.0.found[at])
    };
    let restore = |literal: &Literal| {
        let first = secret(&STAND_IN.captures(&literal.text)?);
        if let Some(number) = first.filter(|it| it.is_number && is_one(&literal.text)) {
            return Some(rewritten(text, literal, &number.text));
        }
        let restored = STAND_IN.replace_all(&literal.text, |found: &Captures| {
            secret(found).map_or(&found[0], |secret| &secret.text).to_owned()
        });
        Some(rewritten(text, literal, &quoted(&restored)))
    };
    apply(text, Document::parse(text).literals.iter().filter_map(restore).collect())
}

fn stand_in(secrets: &Secrets, secret: usize) -> String {
    format!("hidden-{}", secrets.0.numbers[secret])
}

/// Its text, with a stand-in for each secret that it mentions.
fn substituted(secrets: &Secrets, Literal { text, usage, .. }: &Literal) -> String {
    let search = if *usage == Usage::Key { Search::Unmistakable } else { Search::Whole };
    let edit = |hit: super::Hit| {
        let runs_on = text[hit.span.end..].starts_with(|c: char| c.is_ascii_digit() || c == '_');
        (hit.span, stand_in(secrets, hit.secret) + if runs_on { "_" } else { "" })
    };
    apply(text, secrets.find(text, search).into_iter().map(edit).collect())
}

/// Those of `edits` that `allows` has nothing against, given that it objects to some.
fn allowed(edits: &[Edit], allows: &dyn Fn(&[Edit]) -> bool) -> Vec<Edit> {
    if edits.len() == 1 {
        return Vec::new();
    }
    let halves = <[_; 2]>::from(edits.split_at(edits.len() / 2));
    halves.map(|half| if allows(half) { half.to_vec() } else { allowed(half, allows) }).concat()
}

/// Every comment goes, as one may hold a password that is in no other place.
fn comments(text: &str, literals: &[Literal]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (at, _) in text.match_indices('#') {
        let before = literals[..literals.partition_point(|it| it.span.start <= at)].last();
        let around = [before.map(|it| &it.span), edits.last().map(|(span, _)| span)];
        if !around.into_iter().flatten().any(|span| span.contains(&at)) {
            let end = text[at..].find(['\r', '\n']).map_or(text.len(), |len| at + len);
            edits.push((at..end, String::new()));
        }
    }
    edits
}

/// Puts `new` in place of a literal, and keeps the lines that it took.
fn rewritten(text: &str, literal: &Literal, new: &str) -> Edit {
    let lines = "\n".repeat(text[literal.span.clone()].matches('\n').count());
    (literal.span.clone(), format!("{new}{lines}"))
}

/// As a TOML string on one line.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', r"\u007f")
}

fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    // What is recovered of a file that does not parse may overlap.
    edits.dedup_by(|(next, _), (kept, _)| next.start < kept.end);
    let (mut edited, mut at) = (String::new(), 0);
    for (span, new) in edits {
        edited.extend([&text[at..span.start], &new]);
        at = span.end;
    }
    edited + &text[at..]
}
