//! Why a file cannot be read as a recording.

use std::io;
use std::path::PathBuf;

use crate::FORMAT;

/// A file, and what is wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// As it was given.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: Problem,
}

/// What can be wrong with a file. Being cut after its header is not among them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The system would not give its bytes.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    /// It is a file of another kind.
    #[error("is not a botnight recording: {0}")]
    Foreign(&'static str),
    /// A later release wrote it.
    #[error("has format {0}, and this botnight reads up to format {FORMAT}: upgrade botnight")]
    Newer(u64),
    /// It ends before it has said what it is a recording of.
    #[error("was cut before the end of its header, and holds nothing")]
    CutInHeader,
    /// Its bytes are not those that were written.
    #[error("is damaged at byte {offset}: {why}")]
    Damaged {
        /// Where the record that is at fault begins.
        offset: u64,
        /// What gave it away.
        why: String,
    },
}

/// Why some bytes make no sense, from code that does not know where in the file they are.
#[derive(Debug)]
pub(crate) struct Damage(pub(crate) &'static str);

impl Damage {
    pub(crate) fn at(self, offset: u64) -> Problem {
        Problem::Damaged { offset, why: self.0.into() }
    }
}
