//! The file that `--pcap` names.

use std::fs::File;
use std::io::{BufWriter, Read};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use botnight_proxy::{Capture, Crossing};

use crate::exit::Failure;

const MAGIC: u32 = 0xa1b2_c3d4;

pub(super) struct Pcap {
    path: PathBuf,
    /// The open file, or why writing it stopped.
    capture: Result<Capture<BufWriter<File>>, String>,
}

impl Pcap {
    /// Starts the file. It may replace an earlier capture, but nothing else.
    pub(super) fn create(path: &Path, epoch: Instant, server: SocketAddr) -> Result<Self, Failure> {
        let refuse = |cause| Failure::usage(format!("cannot write {}: {cause}", path.display()));
        if holds_something_else(path) {
            return Err(refuse("it exists, and is not a pcap file".into()));
        }
        let capture = File::create(path)
            .and_then(|file| Capture::new(BufWriter::new(file), epoch, server))
            .map_err(|cause| refuse(cause.to_string()))?;
        Ok(Self { path: path.into(), capture: Ok(capture) })
    }

    /// Writes more. The first failure is returned, and ends the file.
    pub(super) fn add(&mut self, crossings: &[Crossing]) -> Result<(), String> {
        let Ok(capture) = &mut self.capture else { return Ok(()) };
        let Err(cause) = capture.add(crossings) else { return Ok(()) };
        let problem = format!("{} is incomplete: {cause}", self.path.display());
        self.capture = Err(problem.clone());
        Err(problem)
    }

    /// Fails if writing ever did.
    pub(super) fn finish(self) -> Result<(), Failure> {
        self.capture.map(drop).map_err(Failure::unable)
    }
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = [0; 4];
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        && !(File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].contains(&start))
}
