//! Numbers with units, as people write them, to and from whole numbers of the smallest unit.

use crate::error::excerpt;

/// A probability of one, in parts per billion.
pub(crate) const CERTAIN: u64 = 1_000_000_000;

/// A kind of quantity.
pub(crate) struct Quantity {
    /// Smallest first: each unit's size, and its spellings. The first spelling is the one shown.
    units: &'static [(u64, &'static [&'static str])],
    /// The unit to suggest for a bare number.
    usual: &'static str,
    max: u64,
}

/// Microseconds.
pub(crate) const TIME: Quantity = Quantity {
    units: &[
        (1, &["us", "µs", "μs", "usec"]),
        (1_000, &["ms", "msec", "millis", "millisecond", "milliseconds"]),
        (1_000_000, &["s", "sec", "secs", "second", "seconds"]),
        (60_000_000, &["min", "m", "mins", "minute", "minutes"]),
        (3_600_000_000, &["h", "hr", "hour", "hours"]),
    ],
    usual: "ms",
    max: 24 * 3_600_000_000,
};

/// Parts per billion.
pub(crate) const SHARE: Quantity =
    Quantity { units: &[(CERTAIN / 100, &["%", "percent"])], usual: "%", max: CERTAIN };

/// Bits a second.
pub(crate) const RATE: Quantity = Quantity {
    units: &[
        (1, &["bit", "bit/s", "bps", "b/s"]),
        (1_000, &["kbit", "kbit/s", "kbps", "kb/s"]),
        (1_000_000, &["Mbit", "mbit/s", "mbps", "mb/s"]),
        (1_000_000_000, &["Gbit", "gbit/s", "gbps", "gb/s"]),
    ],
    usual: "kbit",
    max: 1_000_000_000_000,
};

/// Bytes.
pub(crate) const SIZE: Quantity = Quantity {
    units: &[
        (1, &["B", "byte", "bytes"]),
        (1_000, &["kB"]),
        (1 << 10, &["KiB"]),
        (1_000_000, &["MB"]),
        (1 << 20, &["MiB"]),
    ],
    usual: "kB",
    max: 32 << 20,
};

impl Quantity {
    /// Reads `40ms`, `1.5 S` or the like. Only zero needs no unit.
    pub(crate) fn parse(&self, text: &str) -> Result<u64, String> {
        let (digits, unit) = split(text);
        let number = digits.parse::<f64>().map_err(|_| {
            format!("`{}` is not a number with a unit, such as `5{}`", excerpt(text), self.usual)
        })?;
        if number < 0.0 {
            return Err(format!("`{}` is negative", excerpt(text)));
        }
        let size = match self.size_of(unit) {
            Some(size) => size,
            None if unit.is_empty() && number == 0.0 => 0,
            None if unit.is_empty() => {
                let digits = excerpt(digits);
                let hint = format!("`{digits}` needs a unit, such as `{digits}{}`", self.usual);
                return Err(match libm::round(number * CERTAIN as f64) as u64 {
                    share @ 1..CERTAIN if self.usual == SHARE.usual => {
                        format!("{hint}, or `{}` if it is a fraction", SHARE.show(share))
                    }
                    _ => hint,
                });
            }
            None => {
                let units: Vec<_> = self.units.iter().map(|(_, names)| names[0]).collect();
                return Err(format!("unknown unit `{}`: use {}", excerpt(unit), units.join(", ")));
            }
        };
        match libm::round(number * size as f64) as u64 {
            0 if number > 0.0 => Err(format!("`{}` is too small to tell from 0", excerpt(text))),
            value if value > self.max => {
                Err(format!("`{}` is over {}", excerpt(text), self.show(self.max)))
            }
            value => Ok(value),
        }
    }

    /// Whether `text` ends in one of this quantity's units.
    pub(crate) fn measures(&self, text: &str) -> bool {
        self.size_of(split(text).1).is_some()
    }

    /// Writes `value` so that it parses back exactly, in the largest unit that divides it.
    pub(crate) fn show(&self, value: u64) -> String {
        if value == 0 {
            return format!("0{}", self.usual);
        }
        let whole = self.units.iter().rfind(|(size, _)| value.is_multiple_of(*size));
        let (size, names) = whole.unwrap_or(&self.units[0]);
        format!("{}{}", value as f64 / *size as f64, names[0])
    }

    fn size_of(&self, unit: &str) -> Option<u64> {
        let spelled = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(unit));
        self.units.iter().find(|(_, names)| spelled(names)).map(|(size, _)| *size)
    }
}

/// Reads a rate. The case of one letter matters: `kB/s` is bytes, and `kb/s` is bits.
pub(crate) fn parse_rate(text: &str) -> Result<u64, String> {
    let per_second = text.rsplit_once('B').map(|(_, rest)| rest.to_ascii_lowercase());
    let bits = match per_second.as_deref() {
        Some("/s" | "ps") => 8,
        _ => 1,
    };
    match RATE.parse(text)? * bits {
        0 => Err("a rate of 0 passes nothing: use `loss=100%`, or `none` for no limit".into()),
        rate if rate > RATE.max => Err(format!("`{text}` is over {}", RATE.show(RATE.max))),
        rate => Ok(rate),
    }
}

/// Reads a whole number from 1 to `max`, which may be followed by one of `nouns`.
pub(crate) fn parse_count(text: &str, nouns: &[&str], max: u64) -> Result<u64, String> {
    let (digits, noun) = split(text);
    let known = noun.is_empty() || nouns.iter().any(|known| known.eq_ignore_ascii_case(noun));
    digits.parse().ok().filter(|count| known && (1..=max).contains(count)).ok_or_else(|| {
        format!("`{}` is not a whole number of {} from 1 to {max}", excerpt(text), nouns[0])
    })
}

fn split(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !matches!(c, '0'..='9' | '.' | '-' | '+')).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start())
}
