//! A scenario is read or refused, and a refusal can be shown.
#![no_main]

use botnight_bundled::Sim;
use botnight_scenarios::{Scenario, Traces};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = botnight_text::decode(bytes) else { return };
    // With its traces in memory, no input can name a file to read.
    if let Err(error) = Scenario::parse_with_traces("fuzz", &text, &Traces::new(), &Sim::default(), None)
    {
        assert!(!error.to_string().is_empty());
    }
});
