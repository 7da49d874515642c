//! A probe message that is read, in either direction, can be written and read again.
#![no_main]

use botnight_probe::{Down, Up};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    if let Ok(message) = Up::from_line(line) {
        serde_json::from_slice::<Up>(&serde_json::to_vec(&message).unwrap()).unwrap();
    }
    if let Ok(message) = serde_json::from_slice::<Down>(line) {
        serde_json::from_slice::<Down>(&serde_json::to_vec(&message).unwrap()).unwrap();
    }
});
