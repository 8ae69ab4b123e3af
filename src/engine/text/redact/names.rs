//! What the name of a variable, flag, header or key says of its value.

use crate::engine::text::{Lexicon, listed, opens_with};

/// Every name that is judged here holds one of these, which rules out most words at once.
const STEMS: &Lexicon = &Lexicon::new(&[
    "pass", "pw", "secret", "token", "key", "credential", "auth", "pat", "cookie", "bearer", "sig",
    "sess", "login",
]);
/// Endings in lower case, without separators.
const PASSWORD_ENDINGS: &[&str] = &["password", "passwd", "passphrase", "storepass", "keypass"];
const TOKEN_ENDINGS: &[&str] = &[
    "secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "authkey",
    "signingkey", "encryptionkey", "masterkey", "licensekey", "subscriptionkey", "credential",
    "credentials", "bearer", "jsessionid", "sessid", "sshpass",
];
/// `DB_PASS` is a password, while "pass" alone may be a test's result and `PWD` a folder.
const SHORT_FOR_PASSWORD: &[&str] = &["pass", "pwd", "pw"];
/// These mark a secret wherever they stand in a name: `db_password_prod`.
const SECRET_WORDS: &[&str] = &["password", "passwd", "secret", "token", "apikey"];
/// Last words that say which one it is.
const VARIANTS: &[&str] =
    &["prod", "production", "staging", "dev", "local", "old", "new", "value", "confirmation"];
/// Last words that say something about a secret, and are none.
const ATTRIBUTES: &[&str] = &[
    "file", "path", "dir", "name", "url", "uri", "endpoint", "type", "length", "count", "limit",
    "ttl", "expiry", "timeout", "stdin", "fd", "enabled", "required", "arn", "ref",
];
/// Words before "key" that make it one of a table or a cache, or a public one.
const OPEN_KEYS: &[&str] =
    &["primary", "foreign", "sort", "partition", "cache", "public", "idempotency", "object"];
/// Flags that say whether to ask for a secret.
const SWITCHES: &[&str] = &["--no-", "--ask-", "--with-", "--skip-"];
const HEADERS: &[&str] = &["authorization", "proxy-authorization", "cookie", "set-cookie"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    /// A value that a person chose, which may be any word.
    Password,
    /// A value that a machine made. Messages use such names too: "invalid token: expired".
    Token,
    /// A value that runs to the end of the line or quote.
    Header,
    /// "pass", "pwd" or "pw" alone.
    Abbreviation,
    /// A secret only if the value looks like one.
    Perhaps,
}

pub fn may_matter(lower: &str) -> bool {
    STEMS.occurs_in(lower)
}

pub fn judge(name: &str, lower: &str) -> Option<Names> {
    if opens_with(lower, SWITCHES) || lower == "1password" {
        return None;
    }
    let words: Vec<&str> = lower.split(['_', '-']).filter(|word| !word.is_empty()).collect();
    let (last, earlier) = words.split_last()?;
    let is_capitals = !name.bytes().any(|b| b.is_ascii_lowercase());
    let stem = match words[..] {
        [ref stem @ .., last] if listed(VARIANTS, last) => stem.concat(),
        _ => words.concat(),
    };
    let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    let is_qualified = !earlier.is_empty() && !lower.starts_with("test");
    let is_key = *last == "key" && earlier.last().is_some_and(|kind| !listed(OPEN_KEYS, kind));
    let holds_secret_word =
        earlier.iter().any(|word| listed(SECRET_WORDS, word)) && !listed(ATTRIBUTES, last);
    if listed(HEADERS, lower) {
        Some(Names::Header)
    } else if ends_in(PASSWORD_ENDINGS) || (is_qualified && listed(SHORT_FOR_PASSWORD, last)) {
        Some(Names::Password)
    } else if ends_in(TOKEN_ENDINGS) || lower == "_auth" {
        Some(Names::Token)
    } else if listed(SHORT_FOR_PASSWORD, lower.trim_start_matches('-')) {
        Some(Names::Abbreviation)
    } else if (is_qualified && listed(&["auth", "pat"], last))
        || (is_capitals && (is_key || holds_secret_word))
    {
        Some(Names::Token)
    } else if is_key
        || holds_secret_word
        || listed(&["auth", "login"], lower)
        || name.ends_with("Pass")
    {
        Some(Names::Perhaps)
    } else {
        None
    }
}
