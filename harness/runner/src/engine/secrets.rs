//! Keeping the scenario's passwords out of everything that a run tells.

/// A password this long is no accident inside a longer word.
const UNMISTAKABLE: usize = 8;
const MASK: &str = "***";

/// The passwords of one scenario, as written and as a program would quote them.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn new<'a>(passwords: impl IntoIterator<Item = &'a str>) -> Self {
        let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
        let mut forms = Vec::new();
        for password in passwords {
            forms.push(unquoted(format!("{password:?}")));
            forms.push(unquoted(serde_json::Value::from(password).to_string()));
            forms.push(password.to_owned());
            // Output is read a line at a time.
            forms.extend(password.lines().map(String::from));
        }
        forms.retain(|form| !form.trim().is_empty());
        // Longest first, or one password that begins another would leave the other's end showing.
        forms.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        forms.dedup();
        Self(forms)
    }

    /// Masks each password. A short one is left alone inside a longer word.
    pub(crate) fn scrub(&self, text: &mut String) {
        for secret in &self.0 {
            let mut from = 0;
            while let Some(start) = text[from..].find(secret.as_str()).map(|at| from + at) {
                let end = start + secret.len();
                let in_a_word = joined(&text[..start], secret) || joined(secret, &text[end..]);
                if in_a_word && secret.chars().count() < UNMISTAKABLE {
                    from = text.ceil_char_boundary(start + 1);
                } else {
                    text.replace_range(start..end, MASK);
                    from = start + MASK.len();
                }
            }
        }
    }
}

/// Whether a word or a number runs on from `left` into `right`.
fn joined(left: &str, right: &str) -> bool {
    let (Some(last), Some(first)) = (left.chars().next_back(), right.chars().next()) else {
        return false;
    };
    let both = |kind: fn(&char) -> bool| kind(&last) && kind(&first);
    (both(char::is_ascii_alphabetic) || both(char::is_ascii_digit)) && !ends_in_escape(left)
}

/// The last letter of a colour code, or of a quoted `\n`, is no part of a word.
fn ends_in_escape(text: &str) -> bool {
    let before = &text[..text.len() - 1];
    before.ends_with('\\')
        || before.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with("\x1b[")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(passwords: &[&str], text: &str) -> String {
        let mut text = text.to_owned();
        Secrets::new(passwords.iter().copied()).scrub(&mut text);
        text
    }

    #[test]
    fn a_short_password_is_masked_as_a_word_only() {
        assert_eq!(scrubbed(&["guess"], "guessing pw=guess, guess"), "guessing pw=***, ***");
        assert_eq!(scrubbed(&["a"], "ana has a map"), "ana has *** map");
        assert_eq!(scrubbed(&["12"], "port 4127 pin12"), "port 4127 pin***");
        assert_eq!(scrubbed(&["pw"], "\x1b[1;31mpw\x1b[0m a\\npw"), "\x1b[1;31m***\x1b[0m a\\n***");
    }

    #[test]
    fn a_long_password_is_masked_anywhere_and_whole() {
        assert_eq!(scrubbed(&["open", "open sesame"], "xopen sesamex"), "x***x");
    }

    #[test]
    fn a_quoted_password_is_masked() {
        assert_eq!(scrubbed(&[r#"sé"c\t"#], r#"{"pw":"sé\"c\\t"}"#), r#"{"pw":"***"}"#);
    }

    #[test]
    fn odd_passwords_leave_the_rest_alone() {
        assert_eq!(scrubbed(&["", " ", "*"], "a * b"), "a *** b");
    }
}
