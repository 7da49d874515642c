//! What can go wrong while reading or writing reports.

use std::io;
use std::path::{Path, PathBuf};

/// Why reports could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The path given for the out folder is something else.
    #[error("{} is not a folder: choose another --out", .0.display())]
    NotAFolder(PathBuf),
    /// Another botnight is writing to the out folder.
    #[error("another botnight is writing to {}: wait for it, or choose another --out", .0.display())]
    Busy(PathBuf),
    /// Something of the user's is where a report must go.
    #[error(
        "{} is in the way: botnight did not write it, or it was edited since. \
         Move it, or choose another --out",
        .0.display()
    )]
    InTheWay(PathBuf),
    /// A report or a recording that was given cannot be used.
    #[error("cannot read {}: {why}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        why: String,
    },
    /// The reports that were given do not go together, for this reason.
    #[error("{0}")]
    Unfit(String),
    /// The disk refused.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// Whether the command was at fault (exit code 2) rather than the machine (exit code 3).
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Io { .. })
    }

    pub(crate) fn unreadable(path: &Path, why: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), why: crate::words::line(&why.to_string()) }
    }

    /// Gives an I/O error its path.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}
