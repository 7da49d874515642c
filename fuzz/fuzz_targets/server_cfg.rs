//! `server.cfg` is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = botnight_text::decode(bytes) {
        _ = botnight_sim_shell::Config::parse(&text);
    }
});
