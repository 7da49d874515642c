//! Finding the recordings that a command line means.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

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
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> walkdir::Result<()> {
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(is_shown) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("mcap")) && !path.is_dir() {
            files.push(path);
        }
    }
    Ok(())
}
