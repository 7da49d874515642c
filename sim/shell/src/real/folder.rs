//! A node's files. Each is replaced whole or not at all.

use sim_shared::Defect;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;
use sim_server::Save;

use super::worker::Worker;

const WATCH_EVERY: Duration = Duration::from_millis(200);

type Job = (PathBuf, Save, Option<Defect>);

pub(super) struct Folder {
    root: PathBuf,
    writer: Worker<Job, io::Result<()>>,
    locks: Vec<File>,
    appeared: Arc<AtomicBool>,
}

impl Folder {
    pub(super) fn new(root: PathBuf) -> Self {
        let writer = Worker::new(|(path, save, defect): Job| match defect {
            Some(Defect::TornSave) => fs::write(path, save.to_json()),
            _ => replace(&path, save.to_json().as_bytes()),
        });
        Self { root, writer, locks: Vec::new(), appeared: Arc::default() }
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

    pub(super) fn save(&self, path: &str, save: Save, defect: Option<Defect>) {
        self.writer.give((self.root.join(path), save, defect));
    }

    pub(super) fn saved(&self) -> Option<io::Result<()>> {
        self.writer.take()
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
