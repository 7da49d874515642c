//! What is wrong with a scenario, and where.

use std::ops::Range;

use crate::limits;

/// Up to this many valid names are listed in full.
const FEW: usize = 12;

/// One fault. Its words never quote a value that could be a password.
#[derive(Debug, Clone)]
pub struct Problem {
    /// Bytes of the scenario's text.
    pub(crate) span: Range<usize>,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

impl Problem {
    /// A fault in the bytes `span` of the text.
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    /// `typed` is not one of the `valid` names of a `kind` of thing.
    pub fn unknown<'a>(
        span: Range<usize>,
        kind: &str,
        typed: &str,
        valid: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let typed = shorten(typed, 80);
        Self::new(span, format!("unknown {kind} `{typed}`")).help(suggest(&typed, valid))
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The problems of one file, gathered so that one reading reports several.
#[derive(Debug, Default)]
pub struct Problems(pub(crate) Vec<Problem>);

impl Problems {
    /// Notes one.
    pub fn add(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// The value, or none once its problem is noted.
    pub fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    /// Whether there are already more than will be shown.
    pub(crate) fn overflow(&self) -> bool {
        self.0.len() > limits::PROBLEMS
    }
}

/// Names the nearest valid name, and all of them if they are few.
pub(crate) fn suggest<'a>(typed: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<&str> = valid.into_iter().collect();
    match botnight_text::nearest(typed, valid.iter().copied()) {
        None => "there are none here".into(),
        Some(nearest) if (2..=FEW).contains(&valid.len()) => {
            format!("did you mean `{nearest}`? Valid here: {}", valid.join(", "))
        }
        Some(nearest) => format!("did you mean `{nearest}`?"),
    }
}

/// At most `most` characters of `text`, on one line, with nothing that a terminal would obey.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    let mut short: String = text.chars().take(most).map(printable).collect();
    if text.chars().nth(most).is_some() {
        short.push('…');
    }
    short
}

fn printable(c: char) -> char {
    match c {
        '\n' | '\t' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}
