//! Finding known secrets in a text, in one pass however many there are.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::escapes::{self, Unescaped};
use super::{Found, names};

/// A secret of this many characters is no accident inside a longer word.
pub(super) const UNMISTAKABLE: usize = 8;

/// A game may cut a text short before botnight sees it. This many bytes of a long secret are
/// hidden before an ellipsis, and this many anywhere.
const HEAD: usize = 4;
const LONG_HEAD: usize = 12;

pub(super) struct Matcher {
    automaton: AhoCorasick,
    /// By the automaton's number for them.
    patterns: Vec<Pattern>,
    /// The secrets that are looked for cut short too, sorted.
    long: Vec<Vec<u8>>,
}

struct Pattern {
    secret: usize,
    place: Place,
}

/// Where a pattern is a secret and no accident.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Anywhere,
    /// Not inside a longer word, so that `guess` does not mangle `guessing`.
    AsAWord,
    /// Only after a name such as `password`.
    Announced,
    /// It is the head of a long secret, which may have lost its end.
    Cut,
}

/// What to look for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    Thorough,
    /// Only secrets that are there in full.
    Whole,
    /// Only those that cannot be an ordinary word.
    Unmistakable,
}

/// A part of a text that is a secret.
pub(super) struct Hit {
    pub(super) span: Range<usize>,
    pub(super) secret: usize,
}

impl Matcher {
    pub(super) fn new(secrets: &[Found]) -> Self {
        let is_long = |text: &[u8]| String::from_utf8_lossy(text).chars().count() >= UNMISTAKABLE;
        let mut forms = BTreeMap::new();
        let mut add = |secret: usize, form: Vec<u8>, is_encoded: bool| {
            let place = match secrets[secret].is_common {
                true => Place::Announced,
                false if is_encoded || is_long(&form) => Place::Anywhere,
                false => Place::AsAWord,
            };
            if !form.trim_ascii().is_empty() {
                forms.entry(form).or_insert(Pattern { secret, place });
            }
        };
        // One secret may be another's spelling, and is then itself.
        secrets.iter().enumerate().for_each(|(at, it)| add(at, it.text.clone().into(), false));
        let mut long = Vec::new();
        for (at, Found { text, .. }) in secrets.iter().enumerate().filter(|it| !it.1.is_common) {
            escapes::spellings(text).into_iter().for_each(|form| add(at, form, false));
            escapes::encodings(text).into_iter().for_each(|form| add(at, form, true));
            if is_long(text.as_bytes()) {
                add(at, text.to_lowercase().into(), false);
                add(at, text.to_uppercase().into(), false);
                long.push(text.clone().into_bytes());
            }
        }
        long.sort();
        let mut heads = Vec::from_iter(long.iter().map(|secret| secret[..HEAD].to_vec()));
        heads.dedup();
        let heads = heads.into_iter().map(|head| (head, Pattern { secret: 0, place: Place::Cut }));
        let (texts, patterns): (Vec<_>, _) = forms.into_iter().chain(heads).unzip();
        let automaton = AhoCorasick::new(texts).expect("a scenario is far smaller than its limits");
        Self { automaton, patterns, long }
    }

    /// In order, and none touches another.
    pub(super) fn find(&self, text: &str, search: Search) -> Vec<Hit> {
        let mut hits = Vec::from_iter(self.hits(text.as_bytes(), search));
        for layer in Unescaped::layers(text.as_bytes()) {
            let within = self.hits(&layer.bytes, search);
            hits.extend(within.map(|hit| Hit { span: layer.origin(hit.span), ..hit }));
        }
        for Hit { span, .. } in &mut hits {
            *span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        }
        merged(hits)
    }

    fn hits(&self, text: &[u8], search: Search) -> impl Iterator<Item = Hit> {
        let mut cut_until = 0;
        self.automaton.find_overlapping_iter(text).filter_map(move |found| {
            let Pattern { secret, place } = self.patterns[found.pattern()];
            let (mut span, before) = (found.range(), &text[..found.start()]);
            let is_secret = match place {
                Place::Anywhere => true,
                _ if search == Search::Unmistakable => false,
                Place::AsAWord => !runs_on(text, span.start) && !runs_on(text, span.end),
                Place::Announced => !runs_on(text, span.end) && ends_in_announcement(before),
                Place::Cut if search == Search::Whole || span.start < cut_until => false,
                Place::Cut => {
                    span.end = span.start + self.cut_length(&text[span.start..])?;
                    cut_until = span.end;
                    true
                }
            };
            is_secret.then_some(Hit { span, secret })
        })
    }

    /// How much of a long secret `text` begins with, if that is no accident.
    fn cut_length(&self, text: &[u8]) -> Option<usize> {
        let at = self.long.partition_point(|secret| secret.as_slice() < text);
        let neighbours = &self.long[at.saturating_sub(1)..self.long.len().min(at + 1)];
        let shared = |secret: &Vec<u8>| secret.iter().zip(text).take_while(|(a, b)| a == b).count();
        let length = neighbours.iter().map(shared).max()?;
        let has_ellipsis = ["…", "..."].iter().any(|it| text[length..].starts_with(it.as_bytes()));
        (has_ellipsis || length >= LONG_HEAD).then_some(length)
    }
}

/// Joins hits that overlap or touch. Each keeps the secret of its first and longest.
pub(super) fn merged(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.span.start, Reverse(hit.span.end)));
    hits.dedup_by(|next, kept| {
        let touches = next.span.start <= kept.span.end;
        if touches {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        touches
    });
    hits
}

/// Whether a word or a number runs on across the place before the byte `at`.
fn runs_on(text: &[u8], at: usize) -> bool {
    let Some([last, next]) = text.get(at.wrapping_sub(1)..at + 1) else { return false };
    [u8::is_ascii_alphabetic, u8::is_ascii_digit].iter().any(|is| is(last) && is(next))
}

/// Whether it ends like `--password ` or `"token": "`.
fn ends_in_announcement(text: &[u8]) -> bool {
    let back = || text.iter().rev().take(names::LONGEST);
    let gap = back().take_while(|byte| b" \t\"'=:,".contains(byte)).count();
    let length = back().skip(gap).take_while(|byte| names::is_in_a_name(**byte)).count();
    let name = &text[text.len() - gap - length..text.len() - gap];
    gap > 0 && names::announces(&String::from_utf8_lossy(name))
}
