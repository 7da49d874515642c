//! A node's files. Each is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::worker::Worker;
use crate::{Document, DocumentKind, Replace};

const WATCH_EVERY: Duration = Duration::from_millis(200);

const MAX_FILE_MIB: u64 = 256;

/// No write takes this long, so a half-written file of this age is not another process's.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

type Job = (PathBuf, Document, Replace);

pub(super) struct Folder {
    root: PathBuf,
    /// By kind of document.
    writers: [Worker<Job, io::Result<()>>; 2],
    locks: Vec<File>,
    appeared: Arc<AtomicBool>,
}

impl Folder {
    pub(super) fn new(root: PathBuf) -> Self {
        let write = |(path, document, how): Job| match how {
            Replace::InPlace => fs::write(path, document.to_json()),
            Replace::Atomically => replace(&path, document.to_json().as_bytes()),
        };
        let writers = [Worker::new(write), Worker::new(write)];
        Self { root, writers, locks: Vec::new(), appeared: Arc::default() }
    }

    pub(super) fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let (path, mut contents) = (self.root.join(path), Vec::new());
        remove_leftovers(&path);
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?.take((MAX_FILE_MIB << 20) + 1).read_to_end(&mut contents)?,
        };
        if contents.len() as u64 > MAX_FILE_MIB << 20 {
            return Err(io::Error::other(format!("it is larger than {MAX_FILE_MIB} MiB")));
        }
        Ok(Some(contents))
    }

    pub(super) fn write(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        replace(&self.root.join(path), contents)
    }

    pub(super) fn lock(&mut self, path: &str) -> io::Result<()> {
        let path = self.root.join(path);
        make_parent(&path)?;
        let file = File::options().create(true).append(true).open(path)?;
        file.try_lock()?;
        self.locks.push(file);
        Ok(())
    }

    /// On a thread, since even looking for a file can block for many frames while the disk is busy.
    pub(super) fn watch(&self, path: &str) {
        let (path, appeared) = (self.root.join(path), Arc::downgrade(&self.appeared));
        let _ = fs::remove_file(&path);
        thread::spawn(move || {
            while let Some(appeared) = appeared.upgrade() {
                appeared.fetch_or(fs::remove_file(&path).is_ok(), Ordering::Relaxed);
                thread::sleep(WATCH_EVERY);
            }
        });
    }

    pub(super) fn has_appeared(&self) -> bool {
        self.appeared.swap(false, Ordering::Relaxed)
    }

    pub(super) fn save(&self, path: &str, document: Document, how: Replace) {
        self.writers[document.kind() as usize].give((self.root.join(path), document, how));
    }

    pub(super) fn saved(&self, kind: DocumentKind) -> Option<io::Result<()>> {
        self.writers[kind as usize].take()
    }
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    make_parent(path)?;
    let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().prefix(&draft_prefix(path)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(contents)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}

/// How the name of a file that is being written begins. Nobody would give it to one of their own.
fn draft_prefix(path: &Path) -> String {
    format!(".{}.botnight-draft-", path.file_name().unwrap_or_default().display())
}

/// A write that a kill cuts short leaves its draft beside the file. It does no harm if it stays.
fn remove_leftovers(path: &Path) -> Option<()> {
    let prefix = draft_prefix(path);
    let is_leftover = |entry: &fs::DirEntry| {
        let is_draft = entry.file_name().to_str()?.starts_with(&prefix);
        Some(is_draft && entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED_AFTER)
    };
    let entries = fs::read_dir(path.parent()?).ok()?.flatten();
    entries
        .filter(|it| is_leftover(it) == Some(true))
        .for_each(|it| _ = fs::remove_file(it.path()));
    Some(())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
