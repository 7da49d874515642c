//! The files of a project, as the engine sees them.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

pub(crate) const SETTINGS: &str = "project.godot";
/// The engine's cache, within a project.
pub(crate) const CACHE: &str = ".godot";
/// The engine does not scan a folder that has one of these files.
const MARKS: [&str; 2] = [".gdignore", SETTINGS];

/// What a folder holds, by path within it.
pub(crate) type Listing = BTreeMap<PathBuf, Entry>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// A file, with what tells one version of it from the next.
    File {
        len: u64,
        changed: (i64, i64),
    },
    Folder,
    /// A folder that the engine does not scan: hidden, marked with `.gdignore`, or another project.
    Unscanned,
}

impl Entry {
    /// Unlike the time of modification, the time of change cannot be set back.
    pub(crate) fn file(metadata: &Metadata) -> Self {
        Self::File { len: metadata.len(), changed: (metadata.ctime(), metadata.ctime_nsec()) }
    }
}

/// The text of `project.godot`, if it is of Godot 4.
pub(crate) fn settings(project: &Path) -> Result<String, String> {
    let path = project.join(SETTINGS);
    let settings =
        text(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let version = settings.lines().find_map(|line| line.strip_prefix("config_version="));
    if version.and_then(|it| it.trim().parse().ok()).is_some_and(|version: u32| version < 5) {
        let path = path.display();
        return Err(format!("{path} is a project of Godot 3: convert it in the editor of Godot 4"));
    }
    Ok(settings)
}

pub(crate) fn text(path: &Path) -> io::Result<String> {
    botnight_text::decode(&fs::read(path)?).map_err(io::Error::other)
}

/// What is in a project, through its links, but for the engine's cache and for what the engine
/// could not open either.
pub(crate) fn list(project: &Path) -> Listing {
    let mut walk = WalkDir::new(project).min_depth(1).follow_links(true).into_iter();
    let mut listing = Listing::new();
    while let Some(found) = walk.next() {
        let Some((entry, found)) = found.ok().and_then(|it| Some((classify(&it)?, it))) else {
            continue;
        };
        if entry == Entry::Unscanned {
            walk.skip_current_dir();
        }
        let path = found.path().strip_prefix(project).expect("the walk began there");
        if path != Path::new(CACHE) && path.to_str().is_some() {
            listing.insert(path.into(), entry);
        }
    }
    listing
}

/// The paths in a listing of the files that the engine scans.
pub(crate) fn scanned(listing: &Listing) -> impl Iterator<Item = &Path> {
    let files = listing.iter().filter(|(_, entry)| matches!(entry, Entry::File { .. }));
    let is_marked = |folder: &Path| {
        folder.file_name().is_some()
            && MARKS.iter().any(|mark| listing.contains_key(&folder.join(mark)))
    };
    let is_seen = move |path: &&Path| !path.ancestors().any(|it| is_hidden(it) || is_marked(it));
    files.map(|(path, _)| path.as_path()).filter(is_seen)
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn classify(found: &DirEntry) -> Option<Entry> {
    let (path, metadata) = (found.path(), found.metadata().ok()?);
    if !metadata.is_dir() {
        return metadata.is_file().then(|| Entry::file(&metadata));
    }
    let is_marked = MARKS.iter().any(|mark| path.join(mark).exists());
    Some(if is_marked || is_hidden(path) { Entry::Unscanned } else { Entry::Folder })
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
