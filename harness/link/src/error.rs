//! Why a link spec was refused.

/// A link spec that cannot be used. The message names the setting, the cause and the cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct SpecError {
    /// The key at fault, exactly as it was given: `up.loss`, or `preset` for a preset's name.
    pub key: String,
    /// What is wrong, in one line.
    pub message: String,
}

impl SpecError {
    pub(crate) fn new(key: &str, message: impl AsRef<str>) -> Self {
        let mut line = String::new();
        for character in message.as_ref().chars() {
            // The message quotes the user's text, which must not steer a terminal.
            if character.is_control() {
                line.extend(character.escape_default());
            } else {
                line.push(character);
            }
        }
        Self { key: key.into(), message: line }
    }
}

/// The start of `text`, short enough to quote.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// Says that `typed` is no `kind`, and which of the `valid` ones is nearest.
pub(crate) fn unknown(kind: &str, typed: &str, valid: &[&str]) -> String {
    let nearest = botnight_text::nearest(&excerpt(typed), valid.iter().copied());
    let (typed, nearest, all) = (excerpt(typed), nearest.unwrap_or_default(), valid.join(", "));
    format!("unknown {kind} `{typed}`: did you mean `{nearest}`? (one of {all})")
}
