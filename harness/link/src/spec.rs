//! A link spec: a preset and settings for both directions, to and from text.

use std::str::FromStr;
use std::{fmt, io};

use crate::error::{excerpt, unknown};
use crate::keys::{KEYS, Key, SHAPING};
use crate::{Direction, PRESETS, Preset, Settings, SpecError};

/// Gives the bytes of the trace file at a path, as the spec wrote it. There is no need to read past
/// [`MAX_TRACE_BYTES`](crate::MAX_TRACE_BYTES) and one more.
pub type ReadTrace<'a> = &'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>;

/// How bad a link is in each direction. The default is `none`.
///
/// It displays in a form that parses back. Two specs are equal if their settings are.
#[derive(Debug, Clone)]
pub struct LinkSpec {
    base: &'static Preset,
    up: Settings,
    down: Settings,
}

/// One `key=value`, its key understood.
struct Entry<'a> {
    typed: &'a str,
    only: Option<Direction>,
    key: &'static Key,
    value: &'a str,
}

impl LinkSpec {
    /// Reads the command-line form: `wifi`, `delay=40ms,up.loss=5%` or `wifi,loss=5%`.
    pub fn parse(text: &str, read: ReadTrace) -> Result<Self, SpecError> {
        let pairs = split(text)?;
        Self::from_pairs(pairs.iter().map(|(key, value)| (*key, value.as_str())), read)
    }

    /// Reads a table, as dotted keys and the text of their values. `preset` names the starting point.
    ///
    /// Order does not matter: a key beats the preset, and `up.` or `down.` beats a plain key.
    pub fn from_pairs<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
        read: ReadTrace,
    ) -> Result<Self, SpecError> {
        let (mut preset, mut entries) = (None, Vec::<Entry>::new());
        for (typed, value) in pairs {
            if !typed.trim().eq_ignore_ascii_case("preset") {
                let entry = Entry::new(typed, value)?;
                entries.iter().try_for_each(|earlier| entry.agrees_with(earlier))?;
                entries.push(entry);
            } else if let Some(first) = preset.replace(Preset::find(typed, value.trim())?) {
                let message = format!("`{}` and `{value}` are both presets: keep one", first.name);
                return Err(SpecError::new(typed, message));
            }
        }
        let mut spec = preset.map(Preset::spec).unwrap_or_default();
        entries.sort_by_key(|entry| entry.only.is_some());
        for (direction, settings) in
            [(Direction::Up, &mut spec.up), (Direction::Down, &mut spec.down)]
        {
            let own = entries.iter().filter(|entry| entry.only.is_none_or(|it| it == direction));
            for entry in own.clone() {
                (entry.key.read)(settings, entry.value, read).map_err(|it| entry.error(&it))?;
            }
            check_outage(settings, own)?;
        }
        entries.iter().try_for_each(|entry| spec.check_effect(entry, &entries))?;
        Ok(spec)
    }

    /// One direction's settings.
    pub fn settings(&self, direction: Direction) -> &Settings {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    /// Whether nothing gets through in at least one direction.
    pub fn is_cut(&self) -> bool {
        self.up.is_cut() || self.down.is_cut()
    }

    /// Refuses a key that has nothing to shape, lest a test seem harsher than it is. If what it
    /// shapes was turned off on purpose, as in a sweep from `loss=0`, the key is ignored instead.
    fn check_effect(&mut self, entry: &Entry, all: &[Entry]) -> Result<(), SpecError> {
        let Some((_, shaped)) = SHAPING.iter().find(|(name, _)| *name == entry.key.name) else {
            return Ok(());
        };
        let mut keys = KEYS.iter().filter(|key| shaped.contains(&key.name));
        if keys.any(|key| key.is_set(&self.up) || key.is_set(&self.down)) {
            return Ok(());
        }
        if !all.iter().any(|other| shaped.contains(&other.key.name)) {
            return Err(
                entry.error(&format!("it does nothing without `{}`", shaped.join("` or `")))
            );
        }
        let base = self.base.spec();
        for (own, base) in [(&mut self.up, &base.up), (&mut self.down, &base.down)] {
            (entry.key.read)(own, &(entry.key.show)(base), &mut no_files)
                .expect("what is shown parses back");
        }
        Ok(())
    }

    pub(crate) fn named(self, base: &'static Preset) -> Self {
        Self { base, ..self }
    }
}

impl<'a> Entry<'a> {
    fn new(typed: &'a str, value: &'a str) -> Result<Self, SpecError> {
        let dotted = typed.trim().to_lowercase().replace('-', "_");
        let refuse = |message: String| Err(SpecError::new(typed, message));
        let (only, name) = match dotted.split_once('.') {
            Some(("up", name)) => (Some(Direction::Up), name),
            Some(("down", name)) => (Some(Direction::Down), name),
            Some((side, _)) => return refuse(unknown("direction", side, &["up", "down"])),
            None => (None, dotted.as_str()),
        };
        let Some(key) = KEYS.iter().find(|key| key.name == name) else {
            let names = KEYS.iter().map(|key| key.name).chain(only.is_none().then_some("preset"));
            return refuse(match name {
                "up" | "down" => format!("`{name}` holds settings, such as `{name}.loss=5%`"),
                "preset" => format!("a preset sets both directions: use `preset`, not `{dotted}`"),
                "latency" | "lag" | "ping" | "rtt" => {
                    format!("unknown link setting `{name}`: did you mean `delay`? It is one-way")
                }
                "bandwidth" => format!("unknown link setting `{name}`: did you mean `rate`?"),
                _ => unknown("link setting", name, &names.collect::<Vec<_>>()),
            });
        };
        let entry = Self { typed, only, key, value: value.trim() };
        if entry.value.is_empty() { Err(entry.error("the value is missing")) } else { Ok(entry) }
    }

    fn agrees_with(&self, earlier: &Self) -> Result<(), SpecError> {
        let limits = |entry: &Self| {
            matches!(entry.key.name, "rate" | "trace") && !entry.value.eq_ignore_ascii_case("none")
        };
        if self.only != earlier.only {
            Ok(())
        } else if self.key.name == earlier.key.name {
            Err(self.error("given twice: keep one"))
        } else if limits(self) && limits(earlier) {
            Err(self.error("a trace sets the rate: give `rate` or `trace`, not both"))
        } else {
            Ok(())
        }
    }

    fn error(&self, cause: &str) -> SpecError {
        SpecError::new(self.typed, format!("{}: {cause}", self.typed.trim()))
    }
}

fn check_outage<'a>(
    settings: &Settings,
    entries: impl DoubleEndedIterator<Item = &'a Entry<'a>>,
) -> Result<(), SpecError> {
    let cause = match (settings.outage_us, settings.outage_every_us) {
        (0, _) => return Ok(()),
        (_, 0) => "say how often too, such as `outage_every=30s`",
        (lasts, every) if lasts >= every => "it must be shorter than `outage_every`",
        _ => return Ok(()),
    };
    let outage = entries.rev().find(|entry| entry.key.name == "outage");
    Err(outage.expect("no preset has outages").error(cause))
}

/// Splits the command-line form into keys and values. Commas within double quotes are text.
fn split(text: &str) -> Result<Vec<(&str, String)>, SpecError> {
    let mut quoted = false;
    let parts = text.split(|character| {
        quoted ^= character == '"';
        character == ',' && !quoted
    });
    let pair = |part| match str::split_once(part, '=') {
        Some((key, value)) => Ok((key.trim(), unquote(value.trim()))),
        None if KEYS.iter().any(|key| names(part, key)) => {
            let message = format!("`{}` needs the form key=value, as `delay=40ms`", excerpt(part));
            Err(SpecError::new(part, message))
        }
        None => Ok(("preset", part.into())),
    };
    let parts = parts.map(str::trim).filter(|part| !part.is_empty());
    let pairs: Vec<_> = parts.map(pair).collect::<Result<_, _>>()?;
    if pairs.is_empty() {
        let message = "the link is empty: give a preset such as `none`, or settings";
        return Err(SpecError::new("preset", message));
    }
    Ok(pairs)
}

/// Whether a part without `=` was meant as this key, like `loss` or `up.delay:40ms`.
fn names(part: &str, key: &Key) -> bool {
    part.split(['.', ':', ' ']).any(|word| word.eq_ignore_ascii_case(key.name))
}

fn unquote(value: &str) -> String {
    let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| value.into(), |inner| inner.replace("\"\"", "\""))
}

fn no_files(_: &str) -> io::Result<Vec<u8>> {
    Err(io::Error::other("trace files are not available here"))
}

impl Default for LinkSpec {
    fn default() -> Self {
        Self { base: &PRESETS[0], up: Settings::default(), down: Settings::default() }
    }
}

impl PartialEq for LinkSpec {
    fn eq(&self, other: &Self) -> bool {
        (&self.up, &self.down) == (&other.up, &other.down)
    }
}

impl Eq for LinkSpec {}

/// Reads the command-line form where there are no files: a `trace` is refused.
impl FromStr for LinkSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        Self::parse(text, &mut no_files)
    }
}

impl fmt::Display for LinkSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let base = self.base.spec();
        let mut parts = Vec::new();
        for key in &KEYS {
            let sides = [("up.", &self.up, &base.up), ("down.", &self.down, &base.down)];
            let mut changed =
                sides.into_iter().filter(|(_, own, base)| (key.show)(own) != (key.show)(base));
            if (key.show)(&self.up) == (key.show)(&self.down) {
                parts.extend(changed.next().map(|(_, own, _)| key.spell("", own)));
            } else {
                parts.extend(changed.map(|(prefix, own, _)| key.spell(prefix, own)));
            }
        }
        if parts.is_empty() || self.base != &PRESETS[0] {
            parts.insert(0, self.base.name.into());
        }
        f.pad(&parts.join(","))
    }
}
