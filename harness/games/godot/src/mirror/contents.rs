//! Keeping a copy's files the same as its project's.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::files::{self, CACHE, Entry, Listing, extension};

/// What is copied of the editor's cache: the assets that it has imported, and C# assemblies.
const FROM_CACHE: [&str; 2] = ["imported", "mono"];

/// A folder that the engine does not scan is linked, and not copied, if it holds more than this.
const MOST_FILES: usize = 5000;
const MOST_BYTES: u64 = 256 << 20;

/// What a copy was made from, and what it held when it was last ready to be played.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Contents {
    sources: Listing,
    /// These include what the importer made, and not what a game wrote since.
    copies: Listing,
}

/// What a copy of the project is made from.
pub(super) fn sources(project: &Path) -> Listing {
    let mut sources = files::list(project);
    let unscanned = sources.iter().filter(|(_, entry)| **entry == Entry::Unscanned);
    for folder in Vec::from_iter(unscanned.map(|(path, _)| path.clone())) {
        if is_worth_copying(&project.join(&folder)) {
            let within = files::list(&project.join(&folder)).into_iter();
            sources.extend(within.map(|(path, entry)| (folder.join(path), entry)));
            sources.insert(folder, Entry::Folder);
        }
    }
    sources.retain(|path, _| !is_a_scenario(project, path));
    for folder in FROM_CACHE.map(|it| Path::new(CACHE).join(it)) {
        let cached = files::list(&project.join(&folder)).into_iter();
        sources.extend(cached.map(|(path, entry)| (folder.join(path), entry)));
    }
    sources
}

/// A scenario is no part of the game, and may hold passwords.
fn is_a_scenario(project: &Path, path: &Path) -> bool {
    let has_its_keys = |text: String| ["peers", "role", "steps"].iter().all(|it| text.contains(it));
    extension(path) == "toml"
        && (path.starts_with("botnight")
            || files::text(&project.join(path)).is_ok_and(has_its_keys))
}

/// A game may keep its saves in a folder that the engine does not scan, and must not write to the
/// user's own. A repository, botnight's output or a large build folder is no such place.
fn is_worth_copying(folder: &Path) -> bool {
    let is_output = ["botnight-manifest", "session.mcap"].iter().any(|it| folder.join(it).exists());
    if is_output || folder.ends_with(".git") {
        return false;
    }
    let files = WalkDir::new(folder).into_iter().flatten().take(MOST_FILES + 1);
    let sizes = Vec::from_iter(files.map(|it| it.metadata().map_or(0, |it| it.len())));
    sizes.len() <= MOST_FILES && sizes.iter().sum::<u64>() <= MOST_BYTES
}

impl Contents {
    /// Whether the copy was made from these files. Out folders, which are unscanned, come and go.
    pub(super) fn is_of(&self, sources: &Listing) -> bool {
        let is_copied = |(_, entry): &(_, &Entry)| **entry != Entry::Unscanned;
        self.sources.iter().filter(is_copied).eq(sources.iter().filter(is_copied))
    }

    /// Whether the copy still has all that it had.
    pub(super) fn is_whole(&self, copy: &Path) -> bool {
        self.copies.keys().all(|path| copy.join(path).exists())
    }

    /// Removes what is out of date or was written by a game, and copies what is then missing.
    pub(super) fn update(&mut self, project: &Path, now: &Listing, copy: &Path) -> io::Result<()> {
        fs::create_dir_all(copy)?;
        let is_deleted = |path: &Path| self.sources.contains_key(path) && !now.contains_key(path);
        // Through its `.import` file, a game could still load an asset that has been deleted.
        let is_obsolete = |path: &Path| {
            let is_sidecar = matches!(&*extension(path), "import" | "uid");
            is_deleted(path) || is_sidecar && is_deleted(&path.with_extension(""))
        };
        self.copies.retain(|path, _| !path.ancestors().any(is_obsolete));
        for (path, found) in list_copy(copy) {
            let is_current = self.copies.get(&path) == Some(&found)
                && self.sources.get(&path) == now.get(&path)
                && found != Entry::Unscanned;
            if !is_current {
                remove(&copy.join(path))?;
            }
        }
        for (path, entry) in now {
            let (from, to) = (project.join(path), copy.join(path));
            if self.sources.get(path) != Some(entry) || to.symlink_metadata().is_err() {
                let named = |it| io::Error::other(format!("cannot copy {}: {it}", path.display()));
                put(*entry, &from, &to).map_err(named)?;
            }
        }
        self.sources.clone_from(now);
        Ok(())
    }

    /// Takes what the copy holds now for what it should hold.
    pub(super) fn note_copies(&mut self, copy: &Path) {
        self.copies = list_copy(copy);
        self.copies.retain(|path, _| path.to_str().is_some());
    }
}

/// What is in a copy, but for the engine's cache. It follows no link, so it never leaves the copy.
fn list_copy(copy: &Path) -> Listing {
    let walk = WalkDir::new(copy).min_depth(1).into_iter();
    let walk = walk.filter_entry(|it| it.depth() > 1 || it.file_name() != CACHE).flatten();
    let entries = walk.filter_map(|found| {
        let entry = match found.metadata().ok()? {
            metadata if metadata.is_symlink() => Entry::Unscanned,
            metadata if metadata.is_dir() => Entry::Folder,
            metadata => Entry::file(&metadata),
        };
        Some((found.path().strip_prefix(copy).ok()?.into(), entry))
    });
    entries.collect()
}

fn put(entry: Entry, from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().expect("it is within the copy"))?;
    remove(to)?;
    match entry {
        Entry::Folder => fs::create_dir(to),
        Entry::Unscanned => symlink(from, to),
        Entry::File { .. } => match fs::copy(from, to) {
            // The user has deleted it since it was listed.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
            // Version control may keep files read-only, and the importer writes to some.
            Ok(_) => {
                let mode = to.metadata()?.permissions().mode();
                fs::set_permissions(to, Permissions::from_mode(mode | 0o200))
            }
        },
    }
}

/// Removes whatever is at a path. Of a link, that is the link alone.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
