//! Each peer's output as `PEER.log`, with the run's time on every line.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;

use botnight_events::{Event, What};
use indexmap::IndexMap;

use crate::Error;
use crate::out::names;
use crate::record::to_seconds;
use crate::reporter::Folder;
use crate::words::harmless;

/// How much of a log waits in memory while its run may still turn out not to be kept.
const HELD_BYTES: usize = 256 * 1024;

#[derive(Debug)]
pub(crate) struct Logs {
    peers: IndexMap<String, Log>,
    held_bytes: usize,
    error: Option<Error>,
}

#[derive(Debug, Default)]
struct Log {
    held: String,
    file: Option<File>,
}

impl Logs {
    /// Logs that are `surely_kept` are written line by line, so they can be followed as they grow.
    pub(crate) fn new(surely_kept: bool) -> Self {
        let held_bytes = if surely_kept { 0 } else { HELD_BYTES };
        Self { peers: IndexMap::new(), held_bytes, error: None }
    }

    pub(crate) fn add(&mut self, event: &Event, folder: &mut Folder) {
        let (peer, line) = match &event.what {
            What::Log { peer, line, .. } => (peer, harmless(line)),
            What::PeerStarted { peer, pid: None } => (peer, "-- started".into()),
            What::PeerStarted { peer, pid: Some(pid) } => (peer, format!("-- started, pid {pid}")),
            What::PeerReady { peer } => (peer, "-- ready".into()),
            What::PeerExited { peer, how } => (peer, format!("-- ended: {}", harmless(how))),
            What::LinkSet { peer, spec } => (peer, format!("-- link: {}", harmless(spec))),
            _ => return,
        };
        if self.error.is_some() {
            return;
        }
        let log = self.peers.entry(peer.clone()).or_default();
        writeln!(log.held, "[{:9.3}] {line}", to_seconds(event.at_us)).expect("strings grow");
        if log.held.len() > self.held_bytes {
            self.error = log.flush(peer, folder).err();
        }
    }

    /// Writes what is still held, or gives the first error that was met.
    pub(crate) fn finish(mut self, folder: &mut Folder) -> Result<(), Error> {
        self.error.map_or(Ok(()), Err)?;
        self.peers.iter_mut().try_for_each(|(peer, log)| log.flush(peer, folder))
    }
}

impl Log {
    fn flush(&mut self, peer: &str, folder: &mut Folder) -> Result<(), Error> {
        let name = names::log(peer);
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(folder.create(&name)?),
        };
        file.write_all(self.held.as_bytes()).map_err(|cause| folder.error(&name, cause))?;
        self.held.clear();
        Ok(())
    }
}
