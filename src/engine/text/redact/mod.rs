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
            b':' => shapes::url_password(text, at),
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
