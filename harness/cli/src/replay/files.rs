//! Finding the recordings that a command line means.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::exit::Failure;

/// Each file that is named, and each `.mcap` file below a folder that is, in order of name.
pub(super) fn find(arguments: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for argument in arguments {
        let (shown, before) = (argument.display(), files.len());
        if !argument.is_dir() {
            files.push(argument.clone());
        } else if let Err(error) = search(argument, &mut files) {
            return Err(Failure::usage(format!("cannot search {shown}: {error}")));
        } else if files.len() == before {
            return Err(Failure::usage(format!("the folder {shown} holds no .mcap file")));
        }
    }
    Ok(files)
}

/// Passes over hidden files, and links to folders, which could lead in a circle.
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            search(&path, files)?;
        } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("mcap")) {
            files.push(path);
        }
    }
    Ok(())
}
