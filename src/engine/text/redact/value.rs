//! Where a value starts and ends, and whether it looks like a secret.

use std::ops::Range;

use crate::engine::text::cut::prefix;
use crate::engine::text::{listed, opens_with};

/// A value is judged by this many of its first bytes.
const JUDGED_BYTES: usize = 128;
const MIN_PASSWORD: usize = 6;
const MIN_RANDOM: usize = 8;

/// How messages, types and empty settings go on after a secret's name.
const PROSE: &[&str] = &[
    "access", "an", "and", "argument", "authentication", "bad", "bool", "boolean", "bytes", "can",
    "cannot", "command", "connection", "could", "denied", "does", "empty", "error", "expected",
    "expects", "expired", "failed", "false", "fatal", "field", "flag", "for", "from", "got", "has",
    "in", "incorrect", "input", "instead", "int", "invalid", "is", "may", "missing", "must",
    "needs", "nil", "no", "none", "not", "null", "number", "on", "option", "optional", "or",
    "parameter", "permission", "please", "required", "requires", "should", "sorry", "str",
    "string", "the", "this", "to", "too", "true", "unable", "unbound", "undefined", "unexpected",
    "unknown", "unset", "value", "variable", "warning", "was", "when", "with", "wrong", "yes",
];
/// How code starts that fetches a secret from somewhere else.
const LOOKUPS: &[&str] = &["$(", "${{", "process.env", "os.environ", "os.getenv", "self.", "this."];

#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    Bare,
    Quote(u8),
    /// `\"`, as in JSON inside a string.
    EscapedQuote,
    /// A header's value, which has spaces in it.
    RestOfLine,
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    text: &'a str,
    start: usize,
    bounds: Bounds,
    /// Its first bytes, without quotes.
    pub judged: &'a str,
}

impl<'a> Value<'a> {
    /// A quoted value without its quotes, or a bare one up to the next separator.
    pub fn at(text: &'a str, at: usize) -> Self {
        match text.as_bytes()[at..] {
            [b'\\', b'"', ..] => Self::new(text, at + 2, Bounds::EscapedQuote),
            [quote @ (b'"' | b'\''), ..] => Self::new(text, at + 1, Bounds::Quote(quote)),
            _ => Self::new(text, at, Bounds::Bare),
        }
    }

    pub fn rest_of_line(text: &'a str, at: usize) -> Self {
        Self::new(text, run_end(text, at, is_quoting), Bounds::RestOfLine)
    }

    /// The argument after a flag that ends at `end`: on a command line, or in a list of quoted
    /// arguments as programs print them.
    pub fn argument_after(text: &'a str, end: usize) -> Option<Self> {
        let closed = run_end(text, end, is_quoting);
        let in_list = closed > end;
        let gap = closed + usize::from(in_list && text[closed..].starts_with(','));
        let start = skip_spaces(text, gap);
        let value = Self::at(text, start);
        let is_next = start > closed && (value.is_quoted() || !in_list);
        let is_flag = value.judged.starts_with('-') && (in_list || !value.is_quoted());
        if is_next && !is_flag { Some(value) } else { None }
    }

    fn new(text: &'a str, start: usize, bounds: Bounds) -> Self {
        let window = prefix(&text[start..], JUDGED_BYTES);
        Self { text, start, bounds, judged: &window[..length(window, bounds)] }
    }

    /// All of it. This has no bound, so it is for a value that is going to be redacted.
    pub fn range(self) -> Range<usize> {
        self.start..self.start + length(&self.text[self.start..], self.bounds)
    }

    /// What follows its first `bytes` bytes.
    pub fn after(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, judged: &self.judged[bytes..], ..self }
    }

    /// Where the part that is judged ends.
    pub fn judged_end(self) -> usize {
        self.start + self.judged.len()
    }

    pub fn is_quoted(self) -> bool {
        matches!(self.bounds, Bounds::Quote(_) | Bounds::EscapedQuote)
    }

    /// Its range, unless it only stands for a secret or is the rest of a sentence.
    pub fn secret(self) -> Option<Range<usize>> {
        if is_reference(self.judged) || self.is_prose() { None } else { Some(self.range()) }
    }

    pub fn is_prose(self) -> bool {
        let word = self.judged.trim_end_matches([',', '.', ':', ')', '}']);
        !self.is_quoted() && listed(PROSE, &word.to_ascii_lowercase())
    }

    /// Like a password: no plain word, number, path or place in a source file.
    pub fn looks_made_up(self) -> bool {
        let value = self.judged.trim_end_matches(['.', ',', '!', '?']).trim_matches('*');
        value.len() >= MIN_PASSWORD
            && value.bytes().any(|b| b.is_ascii_alphabetic())
            && value.bytes().any(|b| b.is_ascii_digit() || b"!@#$%^*+".contains(&b))
            && !value.starts_with(['/', '.', '~'])
            && !value.ends_with(':')
            && !value.contains(' ')
    }

    /// Like a key that a machine made.
    pub fn looks_random(self) -> bool {
        let value = self.judged.trim_end_matches(['.', ',']);
        value.len() >= MIN_RANDOM && self.looks_made_up() && !value.contains(['.', ':', '_'])
    }
}

/// `$TOKEN`, `${TOKEN}`, `<token>`, `process.env.TOKEN`, `***`.
pub fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
    };
    value.strip_prefix('$').is_some_and(|name| is_variable(name.trim_matches(['{', '}'])))
        || (value.starts_with('<') && value.ends_with('>'))
        || value.bytes().all(|b| b"*<>|".contains(&b))
        || opens_with(value, LOOKUPS)
}

fn length(text: &str, bounds: Bounds) -> usize {
    let bytes = text.as_bytes();
    let ends_at = |at: &usize| match (bounds, bytes[*at]) {
        (_, b'\n') => true,
        (Bounds::Bare, byte) => byte.is_ascii_whitespace() || b"\"'`;&".contains(&byte),
        (Bounds::Quote(quote), byte) => byte == quote && !bytes[..*at].ends_with(b"\\"),
        (Bounds::EscapedQuote, byte) => byte == b'\\',
        (Bounds::RestOfLine, byte) => is_quoting(byte),
    };
    (0..bytes.len()).find(ends_at).unwrap_or(bytes.len())
}

pub fn is_quoting(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\')
}

pub fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&b| belongs(b)).count()
}

pub fn skip_spaces(text: &str, from: usize) -> usize {
    run_end(text, from, |b| b == b' ' || b == b'\t')
}
