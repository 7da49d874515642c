//! Links that have a name.

use crate::error::unknown;
use crate::{LinkSpec, SpecError};

/// A named link.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// What a spec calls it.
    pub name: &'static str,
    /// What it stands for, in one line.
    pub description: &'static str,
    /// Its settings, as the command line takes them.
    pub settings: &'static str,
}

const fn preset(name: &'static str, description: &'static str, settings: &'static str) -> Preset {
    Preset { name, description, settings }
}

/// Every preset, roughly from best to worst.
pub static PRESETS: &[Preset] = &[
    preset("none", "a perfect link", "delay=0ms"),
    preset("lan", "a wire in the same building", "delay=500us,jitter=200us"),
    preset("fiber", "good home broadband", "delay=10ms,jitter=1ms"),
    preset("cable", "ordinary home broadband", "delay=25ms,jitter=5ms"),
    preset(
        "wifi",
        "busy Wi-Fi: packets come in bunches and are lost in bursts",
        "delay=10ms,jitter=3ms,loss=1%,burst=3,bunch=80ms",
    ),
    preset("4g", "a phone with a weak signal", "delay=100ms,jitter=20ms,loss=4%"),
    preset(
        "3g",
        "an old mobile network: slow, lossy and narrow",
        "delay=360ms,jitter=30ms,loss=7%,up.rate=750kbit,down.rate=2Mbit",
    ),
    preset("satellite", "a dish: far away, but clean", "delay=100ms,jitter=10ms"),
    preset(
        "awful",
        "the worst that a game should survive: half a second's round trip, and a tenth lost",
        "delay=250ms,jitter=50ms,loss=10%,burst=2,duplicate=2%,reorder=2%",
    ),
    preset("cut", "a pulled cable: nothing passes", "loss=100%"),
];

impl Preset {
    /// The link that it names.
    pub fn spec(&'static self) -> LinkSpec {
        let spec: LinkSpec = self.settings.parse().expect("a preset's settings are valid");
        spec.named(self)
    }

    /// Looks a preset up by the value of `key`, in any letter case, and with `Wi-Fi` for `wifi`.
    pub(crate) fn find(key: &str, typed: &str) -> Result<&'static Self, SpecError> {
        let name = typed.to_lowercase().replace('-', "");
        PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
            SpecError::new(key, unknown("link preset", typed, &names))
        })
    }
}
