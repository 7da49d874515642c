//! A node's files. Each is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;
use sim_shared::Defect;

use super::worker::Worker;
use crate::{Document, Shelf};

const WATCH_EVERY: Duration = Duration::from_millis(200);

type Job = (PathBuf, Document, Option<Defect>);

pub(super) struct Folder {
    root: PathBuf,
    /// By shelf.
    writers: [Worker<Job, io::Result<()>>; 2],
    locks: Vec<File>,
    appeared: Arc<AtomicBool>,
}

impl Folder {
    pub(super) fn new(root: PathBuf) -> Self {
        let write = |(path, document, defect): Job| match defect {
            Some(Defect::TornSave) => fs::write(path, document.to_json()),
            _ => replace(&path, document.to_json().as_bytes()),
        };
        let writers = [Worker::new(write), Worker::new(write)];
        Self { root, writers, locks: Vec::new(), appeared: Arc::default() }
    }

    pub(super) fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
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

    pub(super) fn save(&self, path: &str, document: Document, defect: Option<Defect>) {
        self.writers[document.shelf() as usize].give((self.root.join(path), document, defect));
    }

    pub(super) fn saved(&self, shelf: Shelf) -> Option<io::Result<()>> {
        self.writers[shelf as usize].take()
    }
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    make_parent(path)?;
    let mut file = AtomicWriteFile::options().mode(0o600).open(path)?;
    file.write_all(contents)?;
    file.commit()
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
