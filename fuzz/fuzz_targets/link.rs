//! A link's spec on the first line, and its trace on the rest. What is read can be shown, read
//! again and sent through.
#![no_main]

use botnight_link::{Direction, Link, LinkSpec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (spec, trace) = bytes.split_at(bytes.iter().take_while(|byte| **byte != b'\n').count());
    let parse = |text: &str| LinkSpec::parse(text, &mut |_| Ok(trace.into()));
    let Ok(spec) = parse(&String::from_utf8_lossy(spec)) else { return };
    assert_eq!(parse(&spec.to_string()).ok().as_ref(), Some(&spec), "{spec}");

    let mut link = Link::new(0, &spec, 1, 0);
    for turn in 0..8 {
        link.send(
            [Direction::Up, Direction::Down][turn % 2],
            turn as u64 * 999,
            vec![0; turn * 300],
        );
    }
    while let Some(due_us) = link.next_due_us() {
        link.poll(due_us);
    }
    assert_eq!(link.held_bytes(), 0);
});
