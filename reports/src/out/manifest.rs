//! The record of what botnight wrote in an out folder, which is also the folder's lock.
//!
//! It is a journal of JSON lines. Each is appended before the step that it allows, and names
//! evidence that only botnight's own file can show, so a kill at any moment leaves it true.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::Error;

/// Not hidden, as CI artifacts leave hidden files out.
const NAME: &str = "botnight-manifest";
/// What release 0.1.0 called it.
const HIDDEN_NAME: &str = ".botnight-manifest";
const HEADER: &str = "botnight manifest, format 1";

/// How to tell that what is at a path is botnight's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(super) enum Proof {
    /// A folder. It is only ever removed when empty.
    Folder,
    /// A file that is about to be created.
    Empty,
    /// A file that is being written. Inodes are reused, so its birth counts too.
    Open { inode: u64, born: Option<SystemTime> },
    /// A finished file. This survives a copy of the folder, and not an edit.
    Sealed { len: u64, xxh3: String },
}

impl Proof {
    pub(super) fn open(file: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(file);
        #[cfg(not(unix))]
        let inode = 0;
        Self::Open { inode, born: file.created().ok() }
    }

    pub(super) fn sealed(path: &Path) -> io::Result<Self> {
        let mut hasher = Xxh3::new();
        let len = io::copy(&mut File::open(path)?, &mut hasher)?;
        Ok(Self::Sealed { len, xxh3: format!("{:016x}", hasher.digest()) })
    }

    /// Whether it is true of `path` below `root`. It is never true of, or through, a symlink.
    pub(super) fn holds(&self, root: &Path, path: &Path) -> bool {
        let is_folder = |up: &Path| fs::symlink_metadata(root.join(up)).is_ok_and(|up| up.is_dir());
        if !path.ancestors().skip(1).all(|up| up == Path::new("") || is_folder(up)) {
            return false;
        }
        let path = root.join(path);
        let Ok(found) = fs::symlink_metadata(&path) else { return false };
        match self {
            Self::Folder => found.is_dir(),
            _ if !found.is_file() => false,
            Self::Empty => found.len() == 0,
            Self::Open { .. } => *self == Self::open(&found),
            Self::Sealed { len, .. } => {
                *len == found.len() && Self::sealed(&path).is_ok_and(|now| now == *self)
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    #[serde(flatten)]
    proof: Proof,
}

/// The open manifest. The lock ends with it, or with the process.
#[derive(Debug)]
pub(super) struct Manifest {
    file: File,
    path: PathBuf,
    /// By path below the out folder, so a folder comes just before its files.
    pub(super) entries: BTreeMap<PathBuf, Proof>,
    /// Likewise, what an earlier command wrote and this one is to replace.
    pub(super) earlier: BTreeMap<PathBuf, Proof>,
}

impl Manifest {
    pub(super) fn exists_in(root: &Path) -> bool {
        [NAME, HIDDEN_NAME].iter().any(|name| root.join(name).exists())
    }

    /// Locks and reads the manifest of `root`, which is created if there is none.
    pub(super) fn lock(root: &Path) -> Result<Self, Error> {
        let path = root.join(NAME);
        match fs::symlink_metadata(&path) {
            Ok(found) if !found.is_file() => return Err(Error::InTheWay(path)),
            Ok(_) => {}
            Err(_) => unhide(&root.join(HIDDEN_NAME), &path)?,
        }
        let opened =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let mut file = opened.map_err(Error::at(&path))?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(root.into()),
            TryLockError::Error(cause) => Error::at(&path)(cause),
        })?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(Error::at(&path))?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines();
        if lines.next().is_some_and(|header| header != HEADER) {
            return Err(Error::InTheWay(path));
        }
        // A line cut short by a kill does not parse, and the step that it allowed was not taken.
        let entries = lines.filter_map(|line| serde_json::from_str::<Entry>(line).ok());
        let entries = entries.filter(|entry| stays_inside(&entry.path));
        let entries = entries.map(|entry| (entry.path, entry.proof)).collect();
        let mut manifest = Self { file, path, entries, earlier: BTreeMap::new() };
        if text.is_empty() {
            manifest.compact()?;
        }
        Ok(manifest)
    }

    /// Drops the lines that no longer count. It writes over the old ones before it cuts the rest
    /// off, so that a full disk cannot make it forget a file.
    pub(super) fn compact(&mut self) -> Result<(), Error> {
        let lines = self.earlier.iter().chain(&self.entries).map(|(path, proof)| line(path, proof));
        let text = format!("{HEADER}{}\n", String::from_iter(lines));
        let written = self.file.rewind().and_then(|()| self.file.write_all(text.as_bytes()));
        written.and_then(|()| self.file.set_len(text.len() as u64)).map_err(Error::at(&self.path))
    }

    pub(super) fn record(&mut self, path: &Path, proof: Proof) -> Result<(), Error> {
        self.file.write_all(line(path, &proof).as_bytes()).map_err(Error::at(&self.path))?;
        self.entries.insert(path.into(), proof);
        Ok(())
    }
}

/// Gives an earlier release's manifest its present name.
fn unhide(hidden: &Path, path: &Path) -> Result<(), Error> {
    let is_own = fs::symlink_metadata(hidden).is_ok_and(|found| found.is_file())
        && fs::read(hidden).is_ok_and(|bytes| bytes.starts_with(HEADER.as_bytes()));
    if is_own { fs::rename(hidden, path).map_err(Error::at(path)) } else { Ok(()) }
}

/// The line break comes first, to end a line that a full disk cut short.
fn line(path: &Path, proof: &Proof) -> String {
    let entry = Entry { path: path.into(), proof: proof.clone() };
    format!("\n{}", serde_json::to_string(&entry).expect("botnight's own names are UTF-8"))
}

/// Whether `path` can only name something below the out folder.
pub(crate) fn stays_inside(path: &Path) -> bool {
    let plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    plain && path.file_name().is_some_and(|name| name != NAME)
}
