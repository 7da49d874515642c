//! A world or a character that opens is written back as a file that opens the same.
#![no_main]

use botnight_sim_server::{CharacterFile, JournalFrame, Save};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = JournalFrame::decode(bytes);
    let Ok(json) = botnight_text::decode(bytes) else { return };
    if let Ok(save) = Save::from_json(&json) {
        assert_eq!(Save::from_json(&save.to_json()).unwrap(), save);
    }
    if let Ok(file) = CharacterFile::from_json(&json) {
        assert_eq!(CharacterFile::from_json(&file.to_json()).unwrap(), file);
    }
});
