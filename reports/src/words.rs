//! Figures in words, and users' text made harmless.

use botnight_events::Metric;

/// Longer lines are cut in views. Logs and `report.json` hold them whole.
const LONGEST_LINE: usize = 2000;

/// `text` on one line, without colour codes, and with whatever else could steer a terminal,
/// reorder a line or break XML spelled out.
pub(crate) fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in console::strip_ansi_codes(text).chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match c {
            '\t' => safe.push_str("    "),
            '\u{fffe}' | '\u{ffff}' => safe.extend(c.escape_default()),
            _ if c.is_control() || reorders => safe.extend(c.escape_default()),
            _ => safe.push(c),
        }
    }
    safe
}

/// [`harmless`], and at most `most` characters.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let text = harmless(text);
    if text.chars().count() <= most {
        return text;
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// [`harmless`], and of a length that a view can hold.
pub(crate) fn line(text: &str) -> String {
    clipped(text, LONGEST_LINE)
}

/// A figure to about three digits.
pub(crate) fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        _ if value.fract() == 0.0 => 0,
        ..0.1 => 3,
        ..1.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

pub(crate) fn ms(value: f64) -> String {
    format!("{} ms", figure(value))
}

pub(crate) fn seconds(value: f64) -> String {
    let decimals = if value < 0.995 && value > 0.0 { 2 } else { 1 };
    format!("{value:.decimals$} s")
}

/// One statistic of a metric, with its unit.
pub(crate) fn quantity(metric: Metric, stat: &str, value: f64) -> String {
    match metric {
        _ if stat == "count" => figure(value),
        Metric::BytesInPerS | Metric::BytesOutPerS => format!("{value:.0} B/s"),
        Metric::RssMb => format!("{} MB", figure(value)),
        _ => ms(value),
    }
}

/// Such as `1 run` or `3 runs`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `seeds 1..4, 9 and 200 more`.
pub(crate) fn seeds(seeds: &[u64]) -> String {
    let mut seeds = seeds.to_vec();
    seeds.sort_unstable();
    seeds.dedup();
    let ranges: Vec<_> = seeds.chunk_by(|a, b| a + 1 == *b).take(12).collect();
    let left = seeds.len() - ranges.iter().map(|range| range.len()).sum::<usize>();
    let spell = |range: &&[u64]| match range {
        [first, _, .., last] => vec![format!("{first}..{last}")],
        _ => range.iter().map(u64::to_string).collect(),
    };
    let listed = ranges.iter().flat_map(spell).collect::<Vec<_>>().join(", ");
    match (seeds.len(), left) {
        (1, _) => format!("seed {listed}"),
        (_, 0) => format!("seeds {listed}"),
        _ => format!("seeds {listed} and {left} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        let text = "\x1b[31mred\x1b[0m\r\n\0\u{202e}\u{ffff}é";
        assert_eq!(harmless(text), r"red\r\n\u{0}\u{202e}\u{ffff}é");
    }

    #[test]
    fn seeds_read_as_ranges() {
        assert_eq!(seeds(&[5, 5]), "seed 5");
        assert_eq!(
            seeds(&[9, 1, 2, 3, 6, 7, u64::MAX]),
            "seeds 1..3, 6, 7, 9, 18446744073709551615"
        );
        assert!(seeds(&(0..100).map(|n| n * 2).collect::<Vec<_>>()).ends_with("22 and 88 more"));
    }
}
