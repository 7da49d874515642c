//! Any file opens as a recording or is refused. Checksums keep this target to the container.
#![no_main]

mod read_recording;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_recording::read(bytes));
