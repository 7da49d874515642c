//! Link specs and traces as people write them.

use std::io;

use botnight_link::{Direction, LinkSpec, PRESETS, SpecError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn with_trace(text: &str, file: &[u8]) -> Result<LinkSpec, SpecError> {
    LinkSpec::parse(text, &mut |path| match path {
        "missing" => Err(io::ErrorKind::NotFound.into()),
        _ => Ok(file.to_vec()),
    })
}

fn parse(text: &str) -> Result<LinkSpec, SpecError> {
    with_trace(text, b"1\n5\n")
}

#[test]
fn every_way_of_writing_reads_alike() {
    for (typed, shown) in [
        (" WiFi ", "wifi"),
        ("Wi-Fi", "wifi"),
        ("4G", "4g"),
        ("delay=0,loss=0", "none"),
        ("delay=2 s", "delay=2s"),
        ("Delay = 2000MS,", "delay=2s"),
        ("delay=1.5s", "delay=1500ms"),
        ("jitter=.25ms", "jitter=250us"),
        ("loss=0.1 %", "loss=0.1%"),
        ("loss=5%,wifi", "wifi,loss=5%"),
        ("preset=wifi,loss=1%", "wifi"),
        ("up.loss=5%,loss=1%", "up.loss=5%,down.loss=1%"),
        ("up.delay=4ms,down.delay=4ms", "delay=4ms"),
        ("rate=1.5Mbps", "rate=1500kbit"),
        ("rate=100KB/S", "rate=800kbit"),
        ("rate=1MBPS", "rate=8Mbit"),
        ("rate=1MbPS", "rate=1Mbit"),
        ("rate=1MBIT/S", "rate=1Mbit"),
        ("rate=100kB/s,queue=200ms", "rate=800kbit,queue=200ms"),
        ("rate=100kb/s,queue=32 KiB", "rate=100kbit,queue=32KiB"),
        ("3g,rate=none", "3g,rate=none"),
        ("3g,down.trace=t", "3g,down.rate=none,down.trace=t"),
        ("trace=\"a, \"\"b\"\".txt\"", "trace=\"a, \"\"b\"\".txt\""),
        ("4g,distribution=Long_Tail,mtu=1200 bytes", "4g,distribution=long-tail,mtu=1200"),
        ("loss=0,burst=3", "none"),
        ("outage-every=1min,outage=2s", "outage=2s,outage_every=1min"),
    ] {
        assert_eq!(parse(typed).unwrap().to_string(), shown, "{typed}");
    }
}

#[test]
fn a_refusal_names_the_key_and_the_cause() {
    for (typed, key, cause) in [
        ("", "preset", "the link is empty"),
        ("wfii", "preset", "unknown link preset `wfii`: did you mean `wifi`?"),
        ("wifi,4g", "preset", "`wifi` and `4g` are both presets"),
        ("loss=2", "loss", "loss: `2` needs a unit, such as `2%`"),
        (
            "loss=0.02",
            "loss",
            "loss: `0.02` needs a unit, such as `0.02%`, or `2%` if it is a fraction",
        ),
        ("up.delay=40", "up.delay", "up.delay: `40` needs a unit, such as `40ms`"),
        ("delay=-5ms", "delay", "`-5ms` is negative"),
        ("loss=101%", "loss", "`101%` is over 100%"),
        ("loss=5%,up.loss=1%,down.loss=nan", "down.loss", "not a number"),
        ("delay=9999h", "delay", "is over 24h"),
        ("delay=0.1us", "delay", "too small"),
        ("delay=5%", "delay", "unknown unit `%`: use us, ms, s"),
        ("delay=", "delay", "the value is missing"),
        ("delay:40ms", "delay:40ms", "needs the form key=value"),
        ("jiter=1ms", "jiter", "did you mean `jitter`?"),
        ("latency=1ms", "latency", "did you mean `delay`?"),
        ("dwon.loss=1%", "dwon.loss", "did you mean `down`?"),
        ("up=wifi", "up", "such as `up.loss=5%`"),
        ("loss=1%,Loss=2%", "Loss", "given twice"),
        ("distribution=nromal", "distribution", "did you mean `normal`?"),
        ("rate=0", "rate", "passes nothing"),
        ("rate=1Mbit,trace=t", "trace", "not both"),
        ("queue=100", "queue", "such as `100kB` (or a time"),
        ("queue=1kB", "queue", "does nothing without `rate` or `trace`"),
        ("cable,up.burst=3", "up.burst", "does nothing without `loss`"),
        ("burst=0", "burst", "whole number of packets"),
        ("outage=2s", "outage", "such as `outage_every=30s`"),
        ("outage=2s,up.outage_every=2s", "outage", "shorter than"),
        ("trace=missing", "trace", "cannot read `missing`"),
        ("\u{1b}[2J", "preset", "`\\u{1b}[2J`"),
    ] {
        let error = parse(typed).unwrap_err();
        assert!(error.key == key && error.message.contains(cause), "{typed}: {error:?}");
    }
}

#[test]
fn a_table_reads_like_the_command_line() {
    let pairs = [("up.loss", "5%"), ("preset", "Cable"), ("delay", "40ms")];
    let spec = LinkSpec::from_pairs(pairs, &mut |_| unreachable!()).unwrap();
    assert_eq!(spec.to_string(), "cable,delay=40ms,up.loss=5%");
    assert_eq!(spec.settings(Direction::Up).to_string(), "delay=40ms,jitter=5ms,loss=5%");
    assert_eq!(spec.settings(Direction::Down).to_string(), "delay=40ms,jitter=5ms");
}

#[test]
fn each_preset_is_its_settings_and_shows_as_its_name() {
    for preset in PRESETS {
        assert_eq!(parse(preset.name), parse(preset.settings));
        assert_eq!(preset.spec().to_string(), preset.name);
        assert_eq!(preset.spec().is_cut(), preset.name == "cut");
    }
}

#[test]
fn a_trace_reads_alike_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}1\r\n5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [b"\xef\xbb\xbf1\r\n5", &b"# by hand\n 1 \n\n5\n\n"[..], &utf16] {
        assert_eq!(with_trace("trace=t", file), parse("trace=t"));
    }
}

#[test]
fn a_bad_trace_is_refused_with_its_line() {
    for (file, cause) in [
        (&b""[..], "`t` is empty"),
        (b"\n \n", "`t` is empty"),
        (b"1\n9\n4\n", "`t` is not sorted: line 3 has 4, after 9"),
        (b"1\n-2\n", "line 2: `-2` is not a whole number"),
        (b"0\n0\n", "lasts no time"),
        (b"1\n\xe9\n", "line 2 is not UTF-8"),
    ] {
        let error = with_trace("trace=t", file).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

const SETTING: &str = "(up\\.|down\\.)?(\
    (delay|jitter|bunch|queue|outage_every)=[0-9]{1,4}(\\.[0-9]{1,3})?(ms|s)|\
    (loss|duplicate|reorder|corrupt)=[0-9]{1,2}(\\.[0-9]{1,7})?%|\
    rate=(none|[1-9][0-9]{0,3}(kbit|Mbit|kB/s))|queue=[0-9]{1,4}(B|kB|KiB)|\
    (burst|mtu)=[1-9][0-9]{0,3}|distribution=(normal|long-tail)|trace=(none|t|\"a,b\"))";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_shown_parses_back(
        preset in 0..PRESETS.len(),
        settings in prop::collection::vec(SETTING, 0..5),
    ) {
        let spec = parse(&format!("{},{}", PRESETS[preset].name, settings.join(",")));
        prop_assume!(spec.is_ok());
        let spec = spec?;
        prop_assert_eq!(&parse(&spec.to_string())?, &spec);
    }

    #[test]
    fn any_text_is_a_spec_or_one_short_printable_line(
        text in "((up\\.)?(delay|rate|queue|trace|mtu)=)?[-+.0-9]{0,400}(?s:.){0,60}",
        file in prop::collection::vec(any::<u8>(), 0..20),
    ) {
        if let Err(error) = with_trace(&text, &file) {
            prop_assert!(!error.message.contains(char::is_control));
            prop_assert!(error.message.chars().count() < 400 || text.contains("trace="));
        }
    }
}
