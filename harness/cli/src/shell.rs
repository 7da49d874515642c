//! Words for the commands that botnight prints for a shell.

use std::path::Path;

pub(crate) fn quoted(word: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(word).expect("only a NUL is ever refused").into()
}

/// A path as one word of a command, where it cannot be taken for a flag.
pub(crate) fn argument(path: &Path) -> String {
    let path = path.to_string_lossy();
    quoted(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}
