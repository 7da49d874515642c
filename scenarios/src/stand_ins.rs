//! A scenario's text with stand-ins for its passwords, so that it can be shared and still be played.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Scenario, Vocabulary, secrets};

/// A password this long is no accident inside a longer word.
const UNMISTAKABLE: usize = 8;
/// Keys whose text goes to a game as typed, and so may announce a password of its own.
const TYPED: &[&str] = &["args", "line", "console"];

/// A string or a number in the file.
struct Literal {
    span: Range<usize>,
    text: String,
    /// Whether its key, or the flag before it, says that it is a password.
    is_announced: bool,
    is_typed: bool,
}

#[derive(Default)]
struct Document {
    literals: Vec<Literal>,
    /// Each key and string: where a `#` begins no comment.
    quoted: Vec<Range<usize>>,
}

/// What to put in place of a part of the text.
type Edit = (Range<usize>, String);

impl Scenario {
    /// Its text without comments, and with `hidden-1`, `hidden-2`... for its passwords wherever
    /// they occur. Equal ones stay equal, different ones stay different, and no line moves.
    pub fn without_passwords(&self, game: &dyn Vocabulary) -> String {
        let text = self.source.expose();
        let document = Document::of(text);
        let stand_ins = document.stand_ins();
        let (mut edits, mut mentions) = (document.comments(text), Vec::new());
        for literal in &document.literals {
            let hidden = substitute(&literal.text, &stand_ins);
            if hidden != literal.text {
                let lines = "\n".repeat(text[literal.span.clone()].matches('\n').count());
                let quoted = serde_json::Value::from(hidden).to_string().replace('\x7f', r"\u007f");
                let edits = if literal.is_announced { &mut edits } else { &mut mentions };
                edits.push((literal.span.clone(), quoted + lines.as_str()));
            }
        }
        // A password such as `host` is also a word that the scenario needs, and there it tells nothing.
        let is_valid = |mentions: &[Edit]| {
            let text = apply(text, [&edits[..], mentions].concat());
            Self::parse_with_traces(&self.name, &text, &self.traces, game).is_ok()
        };
        if !mentions.is_empty() && !is_valid(&mentions) && is_valid(&[]) {
            mentions.retain(|mention| is_valid(std::slice::from_ref(mention)));
        }
        apply(text, [edits, mentions].concat())
    }
}

impl Document {
    fn of(text: &str) -> Self {
        let mut document = Self::default();
        document.table(DeTable::parse(text).expect("a scenario is valid TOML").get_ref());
        document.literals.sort_by_key(|literal| literal.span.start);
        document.quoted.sort_by_key(|span| span.start);
        document
    }

    fn table(&mut self, table: &DeTable) {
        for (key, value) in table {
            self.quoted.push(key.span());
            self.value(key.get_ref(), value, secrets::announces(key.get_ref()));
        }
    }

    fn value(&mut self, key: &str, value: &Spanned<DeValue>, is_announced: bool) {
        let text = match value.get_ref() {
            DeValue::Table(table) => return self.table(table),
            DeValue::Array(items) => {
                let mut follows_flag = false;
                for item in items.iter() {
                    self.value(key, item, is_announced || follows_flag);
                    follows_flag = item.get_ref().as_str().is_some_and(is_password_flag);
                }
                return;
            }
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(number) if is_announced => number.to_string(),
            _ => return,
        };
        self.quoted.push(value.span());
        let is_typed = TYPED.contains(&key);
        self.literals.push(Literal { span: value.span(), text, is_announced, is_typed });
    }

    /// Each password and its stand-in, longest first, as one may begin another.
    fn stand_ins(&self) -> Vec<(&str, String)> {
        let announced = self.literals.iter().filter(|it| it.is_announced && !it.text.is_empty());
        let mut passwords: Vec<&str> = announced.map(|literal| &*literal.text).collect();
        for Literal { text, .. } in self.literals.iter().filter(|literal| literal.is_typed) {
            let found = secrets::find(text, false).into_iter().map(|part| &text[part]);
            let is_new = |found: &&str| !passwords.iter().any(|known| found.contains(known));
            passwords.extend(found.filter(is_new).collect::<Vec<_>>());
        }
        let mut names = (1..).map(|number| format!("hidden-{number}"));
        let mut stand_ins: Vec<(&str, String)> = Vec::new();
        for password in &passwords {
            if stand_ins.iter().all(|(known, _)| known != password) {
                let name = names.find(|name| !passwords.contains(&name.as_str()));
                stand_ins.push((password, name.expect("the names are endless")));
            }
        }
        stand_ins.sort_by_key(|(password, _)| std::cmp::Reverse(password.len()));
        stand_ins
    }

    /// Every comment goes, as one may hold a password that is in no other place.
    fn comments(&self, text: &str) -> Vec<Edit> {
        let mut edits: Vec<Edit> = Vec::new();
        for (at, _) in text.match_indices('#') {
            let before = self.quoted[..self.quoted.partition_point(|it| it.start <= at)].last();
            let comment = edits.last().map(|(span, _)| span);
            if !before.into_iter().chain(comment).any(|span| span.contains(&at)) {
                let end = text[at..].find(['\r', '\n']).map_or(text.len(), |len| at + len);
                edits.push((at..end, String::new()));
            }
        }
        edits
    }
}

fn is_password_flag(word: &str) -> bool {
    word.starts_with(['-', '+'])
        && !word.contains(['=', ' '])
        && secrets::announces(&word[1..].replace('-', "_"))
}

/// `text` with each password replaced. A short one is left alone inside a longer word.
fn substitute(text: &str, stand_ins: &[(&str, String)]) -> String {
    let joined = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    let (mut hidden, mut at) = (String::new(), 0);
    while let Some(next) = text[at..].chars().next() {
        let found = stand_ins.iter().find(|(password, _)| {
            text[at..].strip_prefix(password).is_some_and(|after| {
                password.len() >= UNMISTAKABLE
                    || !(joined(&text[..at], password) || joined(password, after))
            })
        });
        match found {
            Some((_, stand_in)) => hidden.push_str(stand_in),
            None => hidden.push(next),
        }
        at += found.map_or(next.len_utf8(), |(password, _)| password.len());
    }
    hidden
}

fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut edited, mut at) = (String::new(), 0);
    for (span, new) in edits {
        edited.extend([&text[at..span.start], &new]);
        at = span.end;
    }
    edited + &text[at..]
}
