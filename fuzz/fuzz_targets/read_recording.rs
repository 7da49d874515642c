//! What both targets on recordings do with a file.

use botnight_recording::Recording;

pub(crate) fn read(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(recording) = Recording::open(file.path()) else { return };
    recording.events().map_while(Result::ok).for_each(drop);
    _ = recording.at(recording.end_us());
}
