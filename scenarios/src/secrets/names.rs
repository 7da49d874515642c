//! Which keys, flags and variables say that their value is a secret.

/// No name is longer, which bounds the work on a text that is one long word.
pub(super) const LONGEST: usize = 64;

/// These announce a secret anywhere in a name, as in `PASSWORD_ADMIN`.
const PASSWORDS: &[&str] = &["password", "passwords", "passwd", "passphrase", "passcode"];

/// These do only at its end: `secret_door` and `token_limit` hold none.
const ENDINGS: &[&str] = &[
    "secret",
    "secrets",
    "token",
    "credential",
    "credentials",
    "accesskey",
    "adminkey",
    "apikey",
    "appkey",
    "authkey",
    "authticket",
    "encryptionkey",
    "licensekey",
    "privatekey",
    "secretkey",
    "serverkey",
    "sessionkey",
    "sessionticket",
    "signingkey",
    "steamticket",
];

/// These do only as its whole last word: `bypass` holds none.
const LAST_WORDS: &[&str] = &["pass", "pas", "pw", "pwd", "psk", "pswd", "passw", "auth"];

/// A first word that makes it something else, as in `--no-password` and `render_pass`.
const OTHER_BEGINNINGS: &[&str] =
    &["no", "use", "ask", "has", "need", "require", "skip", "show", "min", "max", "num", "render"];

/// A later word that makes it a fact about a password, as in `PASSWORD_FILE`.
const ATTRIBUTES: &[&str] = &[
    "attempts",
    "dir",
    "enabled",
    "env",
    "field",
    "file",
    "label",
    "len",
    "length",
    "max",
    "min",
    "mode",
    "path",
    "policy",
    "prompt",
    "protected",
    "required",
    "retries",
    "stdin",
    "timeout",
    "type",
    "url",
    "visible",
];

/// Whether the value of a key, flag or variable of this name is a secret.
pub(crate) fn announces(name: &str) -> bool {
    if name.len() > LONGEST || matches!(name, "PWD" | "OLDPWD") {
        return false;
    }
    let words = words(name);
    let is_among = |word: &String, list: &[&str]| list.contains(&word.as_str());
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return false };
    if is_among(first, OTHER_BEGINNINGS) {
        return false;
    }
    let joined = words.concat();
    let password = words.iter().rposition(|word| is_password(word));
    is_among(last, LAST_WORDS)
        || ENDINGS.iter().chain(PASSWORDS).any(|ending| joined.ends_with(ending))
        || password.is_some_and(|at| !words[at..].iter().any(|word| is_among(word, ATTRIBUTES)))
}

/// Whether a method of this name is most likely given a password, after any name.
pub(super) fn logs_in(method: &str) -> bool {
    let joined = words(method).concat();
    ["login", "logon", "signin", "signup", "authenticate"].iter().any(|verb| joined.contains(verb))
}

/// Even if it is misspelt.
fn is_password(word: &str) -> bool {
    PASSWORDS.iter().any(|it| word.ends_with(it))
        || ((6..=10).contains(&word.len())
            && word != "passport"
            && word.contains('p')
            && strsim::osa_distance(word, "password") <= 2)
}

/// The words of `rconPassword2` or `--rcon-password`, in lower case.
fn words(name: &str) -> Vec<String> {
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let words = name.as_bytes().chunk_by(is_one_word).filter(|it| it[0].is_ascii_alphabetic());
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

/// Whether a byte can be part of a name.
pub(super) fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+".contains(&byte)
}
