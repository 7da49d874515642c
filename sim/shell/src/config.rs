//! `server.cfg`.
//!
//! It is split by hand because INI libraries give no line for a bad value, and read `#`, `;` and
//! `\` inside a password as syntax.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use strum::EnumString;

use crate::Options;

const FORMAT: u32 = 1;
const MAX_PLAYERS: usize = 1000;
const MAX_TEXT: usize = 500;

/// Keys whose values may hold what would begin a comment.
const FREE_TEXT: [&str; 3] = ["name", "motd", "password"];
const COMMENT: [char; 2] = ['#', ';'];

/// What a node runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum Role {
    /// A server with no player.
    #[strum(serialize = "server", serialize = "dedicated")]
    Server,
    /// A server and a player.
    Host,
    /// A player on someone else's server.
    Client,
    /// A server and a player, and no socket.
    Solo,
}

/// A setting that cannot be used. It never quotes a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// A server's settings. [`Config::ANNOTATED`] explains each.
#[derive(Clone, PartialEq, Eq)]
pub struct Config {
    pub(crate) role: Role,
    pub(crate) name: String,
    pub(crate) world: String,
    pub(crate) bind: IpAddr,
    pub(crate) port: u16,
    pub(crate) password: String,
    pub(crate) max_players: usize,
    pub(crate) autosave: Option<Duration>,
    pub(crate) motd: String,
    /// Whether players keep their characters. None leaves it to the role.
    pub(crate) carried_characters: Option<bool>,
    pub(crate) starter_kits: bool,
    /// Lines that may not mean what their writer did.
    pub(crate) doubts: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            role: Role::Solo,
            name: "A botnight server".into(),
            world: "world".into(),
            bind: Options::SERVER.ip(),
            port: Options::SERVER.port(),
            password: String::new(),
            max_players: 16,
            autosave: Some(Duration::from_secs(60)),
            motd: String::new(),
            carried_characters: None,
            starter_kits: false,
            doubts: Vec::new(),
        }
    }
}

impl Config {
    /// The file that a missing one becomes: the defaults, explained.
    pub const ANNOTATED: &str = include_str!("server.cfg");

    const KEYS: &[&str] = &[
        "format",
        "role",
        "name",
        "world",
        "bind",
        "port",
        "password",
        "max_players",
        "autosave",
        "motd",
        "characters",
        "starter_kits",
    ];

    /// Reads a file's text. Keys that it leaves out have their defaults.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let (mut config, mut seen) = (Self::default(), Vec::new());
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            let is_heading = line.starts_with('[') && line.ends_with(']');
            if line.is_empty() || line.starts_with(COMMENT) || is_heading {
                continue;
            }
            let at_line = |problem: &str| ConfigError(format!("line {number}: {problem}"));
            let (key, value) =
                line.split_once('=').ok_or_else(|| at_line("expected `key = value`"))?;
            let key = normal_key(key);
            if let Some((_, first)) = seen.iter().find(|(earlier, _)| *earlier == key) {
                return Err(at_line(&format!("`{key}` is set on line {first} too")));
            }
            let (value, quoted) = (value.trim(), quoted(value.trim()));
            let is_free_text = FREE_TEXT.contains(&key.as_str());
            if is_free_text && quoted.is_none() && has_comment(value) {
                let doubt =
                    "runs to the end of the line. If a comment follows it, put it in quotes";
                config.doubts.push(format!("line {number}: `{key}` {doubt}"));
            }
            let bare = if is_free_text { value } else { without_comment(value) };
            config.set(&key, quoted.unwrap_or(bare)).map_err(|error| at_line(&error.0))?;
            seen.push((key, number));
        }
        Ok(config)
    }

    /// Changes one setting.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        let key = normal_key(key);
        let must_be = |what: &str| ConfigError(format!("`{key}` must be {what}, not {value:?}"));
        let (word, text) =
            (value.to_lowercase(), (value.len() <= MAX_TEXT).then(|| value.to_owned()));
        let too_long = || ConfigError(format!("`{key}` is longer than {MAX_TEXT} bytes"));
        match key.as_str() {
            "format" if value.parse() == Ok(FORMAT) => {}
            "format" => return Err(must_be("1 for this build")),
            "role" => {
                self.role = value.parse().map_err(|_| must_be("server, host, client or solo"))?
            }
            "name" => self.name = text.ok_or_else(too_long)?,
            "motd" => self.motd = text.ok_or_else(too_long)?,
            "password" => self.password = text.ok_or_else(too_long)?,
            "world" if is_file_name(value) => self.world = value.into(),
            "world" => return Err(must_be("up to 64 letters, digits, spaces, `-` and `_`")),
            "bind" if word == "localhost" => self.bind = Ipv4Addr::LOCALHOST.into(),
            "bind" => self.bind = value.parse().map_err(|_| must_be("an IP address"))?,
            "port" => self.port = value.parse().map_err(|_| must_be("from 0 to 65535"))?,
            "max_players" => {
                let count = value.parse().ok().filter(|count| (1..=MAX_PLAYERS).contains(count));
                self.max_players =
                    count.ok_or_else(|| must_be(&format!("from 1 to {MAX_PLAYERS}")))?;
            }
            "autosave" => {
                self.autosave =
                    period(&word).ok_or_else(|| must_be("a time such as 90s, or off"))?
            }
            "characters" => {
                self.carried_characters = match word.as_str() {
                    "auto" => None,
                    "client" => Some(true),
                    "server" => Some(false),
                    _ => return Err(must_be("client, server or auto")),
                }
            }
            "starter_kits" => {
                self.starter_kits = switch(&word).ok_or_else(|| must_be("true or false"))?
            }
            _ => {
                let nearest =
                    botnight_text::nearest(&key, Self::KEYS.iter().copied()).unwrap_or_default();
                return Err(ConfigError(format!("unknown key; the nearest is `{nearest}`")));
            }
        }
        Ok(())
    }
}

fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

/// What is between quotes, if no more than a comment follows them.
fn quoted(value: &str) -> Option<&str> {
    let quote = value.chars().next().filter(|first| ['"', '\''].contains(first))?;
    let inner = &value[1..];
    let (text, after) = inner.split_once(quote)?;
    if without_comment(after).is_empty() { Some(text) } else { inner.strip_suffix(quote) }
}

fn has_comment(value: &str) -> bool {
    value.split_whitespace().any(|word| word.strip_prefix(COMMENT) == Some(""))
}

fn without_comment(value: &str) -> &str {
    value.split(COMMENT).next().unwrap_or(value).trim()
}

fn is_file_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c))
}

fn switch(word: &str) -> Option<bool> {
    match word {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn period(word: &str) -> Option<Option<Duration>> {
    if switch(word) == Some(false) {
        return Some(None);
    }
    let seconds = word.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let period = seconds.or_else(|| humantime::parse_duration(&word.replace(' ', "")).ok())?;
    Some((!period.is_zero()).then_some(period))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annotated_file_is_the_defaults_and_has_every_key() {
        assert!(Config::parse(Config::ANNOTATED) == Ok(Config::default()));
        for key in Config::KEYS {
            assert!(Config::ANNOTATED.contains(&format!("\n{key} =")), "{key}");
        }
    }

    #[test]
    fn it_reads_as_people_type_it() {
        let typed = "[server]\n Max-Players=8 # friends\nROLE = Host\nautosave = 1.5 m\nname = \"Den\"\npassword = a#b;c\\d=e\n";
        let config = Config::parse(typed).unwrap();
        assert_eq!((config.max_players, config.role), (8, Role::Host));
        assert_eq!(config.autosave, Some(Duration::from_secs(90)));
        assert_eq!((&config.name[..], &config.password[..]), ("Den", "a#b;c\\d=e"));
    }

    #[test]
    fn a_comment_after_free_text_needs_quotes_and_is_doubted_without_them() {
        let config = Config::parse("name = \"Den #1\" # ours\npassword = sesame ; new\n").unwrap();
        assert_eq!((&config.name[..], &config.password[..]), ("Den #1", "sesame ; new"));
        let doubt = "runs to the end of the line. If a comment follows it, put it in quotes";
        assert_eq!(config.doubts, [format!("line 2: `password` {doubt}")]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_no_password_is_quoted() {
        let cases = [
            ("\nport = 70000", "line 2: `port` must be from 0 to 65535, not \"70000\""),
            ("pasword = sesame", "line 1: unknown key; the nearest is `password`"),
            ("password: ses=ame", "line 1: unknown key; the nearest is `password`"),
            ("password sesame", "line 1: expected `key = value`"),
            ("port = 1\nPort = 2", "line 2: `port` is set on line 1 too"),
            (
                "world = ../up",
                "line 1: `world` must be up to 64 letters, digits, spaces, `-` and `_`, not \"../up\"",
            ),
            ("format = 2", "line 1: `format` must be 1 for this build, not \"2\""),
        ];
        for (text, message) in cases {
            assert_eq!(Config::parse(text).err().unwrap().to_string(), message);
        }
    }
}
