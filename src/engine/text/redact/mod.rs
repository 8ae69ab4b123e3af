//! Finds secrets by their shape, by the name in front of them, or by the program that they go to.
//!
//! The time is linear in the text: a finder looks only a bounded way ahead unless it has found a
//! secret, and the scan then jumps over that.

mod commands;
mod names;
mod shapes;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

use commands::Command;
use value::run_end;

pub const REDACTED: &str = "[redacted]";
/// The two marker lines of a private key, and one line of its body.
const MIN_KEY_BYTES: usize = 100;
/// What marks a PuTTY key and a JSON web key, and the field that holds the private part.
const KEY_FIELDS: &[(&str, &str)] =
    &[("PuTTY-User-Key-File", "Private-Lines"), ("kty", "d"), ("kty", "k")];
const MIN_KEY_RUN: usize = 32;
const MIN_GENERATED: usize = 10;
const MIN_JUMBLED: usize = 14;
const VOWELS: [char; 5] = ['a', 'e', 'i', 'o', 'u'];
const MIN_SCATTERED_NUMBERS: usize = 3;
const PLACEHOLDER_WORDS: &[&str] =
    &["example", "xxxx", "your", "changeme", "change-me", "change_me", "placeholder", "dummy"];

pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = secrets_in(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        // A secret that is known by what follows it may reach back into the one before.
        out.push_str(&text[copied..secret.start.max(copied)]);
        out.push_str(REDACTED);
        copied = secret.end;
    }
    Cow::Owned(out + &text[copied..])
}

/// Whether a file's text holds a real secret. This asks for more than [`redact`], since a file that
/// is judged so is left out of a snapshot: `password = "hunter2"` in a test does not count.
///
/// In a file of variables any password counts, unless that `is_template`.
pub fn holds_secret(text: &str, is_template: bool) -> bool {
    let is_preamble =
        |line: &&str| line.is_empty() || super::opens_with(line, &["#", "set ", "source ", ". "]);
    let mut settings = text.lines().map(str::trim).filter(|line| !is_preamble(line));
    let is_env_file = !is_template && settings.all(assigns_variable);
    let is_real = |range: Range<usize>| {
        let secret = &text[range];
        let is_key = secret.contains("PRIVATE KEY") && secret.len() >= MIN_KEY_BYTES;
        let is_real = is_env_file || shapes::token(secret, 0).is_some() || is_generated(secret);
        is_key || (is_real && !is_placeholder(secret))
    };
    has_unmarked_key(text) || secrets_in(text).into_iter().any(is_real)
}

/// Code that reads such a key names its fields too, but has no key after them.
fn has_unmarked_key(text: &str) -> bool {
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "+/_-".contains(c);
    KEY_FIELDS.iter().filter(|(format, _)| text.contains(format)).any(|(_, field)| {
        let runs = text.split(|c| !is_in_key(c));
        let runs: Vec<_> = runs.filter(|it| !it.is_empty() && it.parse::<u8>().is_err()).collect();
        runs.windows(2).any(|pair| pair[0] == *field && pair[1].len() >= MIN_KEY_RUN)
    })
}

/// `DB_PASSWORD=x`, or `export DB_PASSWORD=x`.
fn assigns_variable(line: &str) -> bool {
    let is_in_variable = |b: u8| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_';
    let line = line.strip_prefix("export ").unwrap_or(line);
    line.split_once('=').is_some_and(|(name, _)| name.bytes().all(is_in_variable))
}

/// Digits or capitals are scattered through it. In `password123` and `sha256_digest` they stand
/// together, and in `getAccessToken` a capital is followed by a word.
fn is_generated(secret: &str) -> bool {
    let value = secret.rsplit(' ').next().unwrap_or(secret);
    let numbers = value.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    let has_scattered_digits = value.len() >= MIN_GENERATED
        && numbers.count() >= MIN_SCATTERED_NUMBERS
        && !value.contains('.');
    let is_break = |pair: &&[u8]| {
        (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            || (pair.iter().all(u8::is_ascii_alphanumeric)
                && pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
    };
    let breaks = value.as_bytes().windows(2).filter(is_break).count();
    // Words have more vowels than chance gives, and people make up passwords such as `P4ssw0rd`.
    let spelled = value.to_ascii_lowercase().replace(['4', '@'], "a");
    let is_made_up = spelled.contains("pass") || 3 * spelled.matches(VOWELS).count() >= value.len();
    let is_jumbled = value.len() >= MIN_JUMBLED && 4 * breaks > value.len() && !is_made_up;
    (has_scattered_digits || is_jumbled)
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && !value.contains(['(', '['])
}

fn is_placeholder(secret: &str) -> bool {
    super::mentions(&secret.to_ascii_lowercase(), PLACEHOLDER_WORDS)
}

fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut command = Command::default();
    let mut secrets = Vec::new();
    // What leads up to a secret can be one too, as in `https://TOKEN:x@host`, so the scan goes on
    // until it gets there.
    let mut ahead: Option<Range<usize>> = None;
    let mut at = 0;
    while at < text.len() {
        let found = secret_from(text, &lower, at, &mut command).filter(|found| !found.is_empty());
        if let Some(found) = found {
            let known = ahead.unwrap_or(found.clone());
            ahead = Some(known.start.min(found.start)..known.end.max(found.end));
        }
        if let Some(secret) = ahead.take_if(|secret| secret.start <= at) {
            at = secret.end.max(at + 1);
            secrets.push(secret);
        } else if ahead.is_none() {
            at = next_start(text, at);
        } else {
            at += 1;
        }
    }
    secrets
}

/// Nothing starts at a space, nor inside a word unless that opens with an escape: `\n`, `%20`.
fn next_start(text: &str, at: usize) -> usize {
    let bytes = text.as_bytes();
    let is_escape = matches!(bytes[..at], [.., b'\\' | b'%'] | [.., b'%', _]);
    let in_word = bytes[at].is_ascii_alphanumeric() && !is_escape;
    let end = if in_word { run_end(text, at, |b| b.is_ascii_alphanumeric()) } else { at + 1 };
    run_end(text, end, |b| b == b' ')
}

/// The secret that starts at `at`, or that what starts there points to.
fn secret_from(text: &str, lower: &str, at: usize, command: &mut Command) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    if !is_in_name(bytes[at]) {
        command.see_punctuation(bytes, at);
        return match bytes[at] {
            b':' => shapes::url_account(text, at),
            b'@' => shapes::dsn_password(text, at),
            b'<' => commands::here_string(text, at),
            _ => None,
        };
    }
    // An escape such as `\n` or `%20` ends in a letter or digit, but parts words all the same.
    let previous = match bytes[..at] {
        [] | [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', b'0'..=b'9', _] => b' ',
        [.., previous] => previous,
    };
    if previous.is_ascii_alphanumeric() {
        return None;
    }
    let token = shapes::token(text, at);
    if token.is_some() || is_in_name(previous) {
        return token;
    }
    let name = at..run_end(text, at, is_in_name);
    Some(at)
        .filter(|_| bytes[at] == b'-')
        .and_then(|at| shapes::private_key(text, at))
        .or_else(|| syntax::named_value(text, lower, name.clone()))
        .or_else(|| command.see_word(text, name))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}
