//! The keys of a link spec: how each is read and written.

use std::sync::Arc;

use crate::error::unknown;
use crate::settings::{Distribution, Queue, Settings};
use crate::spec::ReadTrace;
use crate::trace::Trace;
use crate::units::{RATE, SHARE, SIZE, TIME, parse_count, parse_rate};

/// One setting's name and text form.
pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) read: fn(&mut Settings, &str, ReadTrace) -> Result<(), String>,
    pub(crate) show: fn(&Settings) -> String,
}

/// A key whose value is one quantity in one field.
macro_rules! quantity {
    ($name:literal, $field:ident, $quantity:ident) => {
        Key {
            name: $name,
            read: |to, text, _| $quantity.parse(text).map(|value| to.$field = value),
            show: |from| $quantity.show(from.$field),
        }
    };
}

/// Every key, in the order that they are shown.
pub(crate) static KEYS: [Key; 15] = [
    quantity!("delay", delay_us, TIME),
    quantity!("jitter", jitter_us, TIME),
    Key { name: "distribution", read: read_distribution, show: show_distribution },
    quantity!("loss", loss, SHARE),
    Key {
        name: "burst",
        read: |to, text, _| parse_count(text, &["packets"], 10_000).map(|burst| to.burst = burst),
        show: |from| from.burst.to_string(),
    },
    quantity!("duplicate", duplicate, SHARE),
    quantity!("reorder", reorder, SHARE),
    quantity!("corrupt", corrupt, SHARE),
    Key {
        name: "rate",
        read: read_rate,
        show: |from| or_none(from.bits_per_s.map(|rate| RATE.show(rate))),
    },
    Key {
        name: "trace",
        read: read_trace,
        show: |from| or_none(from.trace.as_ref().map(|trace| trace.path.clone())),
    },
    Key { name: "queue", read: read_queue, show: show_queue },
    quantity!("bunch", bunch_us, TIME),
    Key { name: "mtu", read: read_mtu, show: |from| or_none(from.mtu.map(|mtu| mtu.to_string())) },
    quantity!("outage", outage_us, TIME),
    quantity!("outage_every", outage_every_us, TIME),
];

/// The name of every setting of a link.
pub fn setting_names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|key| key.name)
}

/// Keys that only shape another's effect, each with the keys that it can shape.
pub(crate) const SHAPING: [(&str, &[&str]); 4] = [
    ("distribution", &["jitter"]),
    ("burst", &["loss"]),
    ("queue", &["rate", "trace"]),
    ("outage_every", &["outage"]),
];

const DISTRIBUTIONS: [(&str, Distribution); 3] = [
    ("uniform", Distribution::Uniform),
    ("normal", Distribution::Normal),
    ("long-tail", Distribution::LongTail),
];

impl Key {
    /// Whether `settings` differ from a perfect link's in this key.
    pub(crate) fn is_set(&self, settings: &Settings) -> bool {
        (self.show)(settings) != (self.show)(&Settings::default())
    }

    /// `key=value` as the command line takes it.
    pub(crate) fn spell(&self, prefix: &str, settings: &Settings) -> String {
        let value = (self.show)(settings);
        if value.contains([',', '"']) {
            format!("{prefix}{}=\"{}\"", self.name, value.replace('"', "\"\""))
        } else {
            format!("{prefix}{}={value}", self.name)
        }
    }
}

fn read_distribution(to: &mut Settings, text: &str, _: ReadTrace) -> Result<(), String> {
    let typed = text.to_lowercase().replace(['_', ' '], "-");
    let typed = if matches!(&*typed, "long-tailed" | "pareto") { "long-tail" } else { &typed };
    let found = DISTRIBUTIONS.iter().find(|(name, _)| *name == typed);
    let names = DISTRIBUTIONS.map(|(name, _)| name);
    to.distribution = found.ok_or_else(|| unknown("distribution", text, &names))?.1;
    Ok(())
}

fn show_distribution(from: &Settings) -> String {
    let found = DISTRIBUTIONS.iter().find(|(_, shape)| *shape == from.distribution);
    found.expect("every distribution has a name").0.into()
}

fn read_rate(to: &mut Settings, text: &str, _: ReadTrace) -> Result<(), String> {
    to.bits_per_s = unless_none(text).map(parse_rate).transpose()?;
    if to.bits_per_s.is_some() {
        to.trace = None;
    }
    Ok(())
}

fn read_trace(to: &mut Settings, text: &str, read: ReadTrace) -> Result<(), String> {
    to.trace = unless_none(text).map(|path| Trace::load(path, read)).transpose()?.map(Arc::new);
    if to.trace.is_some() {
        to.bits_per_s = None;
    }
    Ok(())
}

fn read_queue(to: &mut Settings, text: &str, _: ReadTrace) -> Result<(), String> {
    to.queue = if TIME.measures(text) {
        Queue::WaitUs(TIME.parse(text)?)
    } else {
        Queue::Bytes(SIZE.parse(text).map_err(|cause| format!("{cause} (or a time, as `200ms`)"))?)
    };
    Ok(())
}

fn show_queue(from: &Settings) -> String {
    match from.queue {
        Queue::Bytes(bytes) => SIZE.show(bytes),
        Queue::WaitUs(wait_us) => TIME.show(wait_us),
    }
}

fn read_mtu(to: &mut Settings, text: &str, _: ReadTrace) -> Result<(), String> {
    let bytes = |text| parse_count(text, &["bytes", "b"], 65_535);
    to.mtu = unless_none(text).map(bytes).transpose()?;
    Ok(())
}

fn unless_none(text: &str) -> Option<&str> {
    (!text.eq_ignore_ascii_case("none")).then_some(text)
}

fn or_none(value: Option<String>) -> String {
    value.unwrap_or_else(|| "none".into())
}
