//! The patterns in which the table of runners is written.
//!
//! A pattern stands for a whole line, without its indentation.
//!
//! | Part | Matches |
//! |---|---|
//! | `*` | Any text, up to the first place where what follows it fits |
//! | `{n}` | A number |
//! | `{failed}`, `{passed}`, `{errors}`, `{total}` | A number, which is kept as that count |
//! | `{{` and `}}` | Nothing: the text between them is kept |
//!
//! Nothing is compiled, as the hook starts afresh for every call, and nothing is tried twice.

use std::ops::Range;

use super::counts::Counts;

/// What a pattern kept of a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Match<'a> {
    line: &'a str,
    kept: Range<usize>,
    pub counts: Counts,
}

impl<'a> Match<'a> {
    /// The text between `{{` and `}}`, or else the whole line.
    pub fn text(&self) -> &'a str {
        self.line.get(self.kept.clone()).unwrap_or_default().trim()
    }

    /// Matches a part that has no `*` at `at`, and says where it ends.
    fn advance(&mut self, mut part: &[u8], mut at: usize) -> Option<usize> {
        let line = self.line.as_bytes();
        loop {
            part = match part {
                [] => return Some(at),
                [b'{', b'{', rest @ ..] => {
                    self.kept.start = at;
                    rest
                }
                [b'}', b'}', rest @ ..] => {
                    self.kept.end = at;
                    rest
                }
                [b'{', rest @ ..] => {
                    let (name, rest) = rest.split_at(memchr::memchr(b'}', rest)?);
                    let digits = line[at..].iter().take_while(|b| b.is_ascii_digit()).count();
                    self.keep(name, self.line.get(at..at + digits)?.parse().ok()?)?;
                    at += digits;
                    &rest[1..]
                }
                [byte, rest @ ..] if line.get(at) == Some(byte) => {
                    at += 1;
                    rest
                }
                _ => return None,
            }
        }
    }

    fn keep(&mut self, name: &[u8], number: u32) -> Option<()> {
        match name {
            b"n" => {}
            b"failed" => self.counts.failed = Some(number),
            b"passed" => self.counts.passed = Some(number),
            b"errors" => self.counts.errors = Some(number),
            b"total" => self.counts.total = Some(number),
            _ => return None,
        }
        Some(())
    }
}

/// The match of the first pattern that fits the line.
pub fn first_match<'a>(patterns: &[&str], line: &'a str) -> Option<Match<'a>> {
    let mut candidates = patterns.iter().filter(|pattern| may_match(pattern, line));
    candidates.find_map(|pattern| matches(pattern, line))
}

/// The lines that fit the pattern, of lines that are sorted by their first byte.
pub fn matching<'a>(pattern: &str, lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let (lowest, highest) = match opening(pattern) {
        None | Some(b'*') => (0, u8::MAX),
        Some(b'{') => (b'0', b'9'),
        Some(byte) => (byte, byte),
    };
    let start = lines.partition_point(|line| line.bytes().next() < Some(lowest));
    let near = lines[start..].iter().take_while(move |line| line.bytes().next() <= Some(highest));
    near.copied().filter(move |line| first_match(&[pattern], line).is_some())
}

/// Nearly every line is ruled out by its first or last byte.
fn may_match(pattern: &str, line: &str) -> bool {
    let fits =
        |wanted: Option<u8>, found| matches!(wanted, Some(b'*' | b'{' | b'}')) || wanted == found;
    fits(pattern.bytes().next(), line.bytes().next())
        && fits(pattern.bytes().next_back(), line.bytes().next_back())
}

fn matches<'a>(pattern: &str, line: &'a str) -> Option<Match<'a>> {
    let mut found = Match { line, kept: 0..line.len(), counts: Counts::default() };
    let mut parts = pattern.as_bytes().split(|&byte| byte == b'*').peekable();
    let mut at = found.advance(parts.next()?, 0)?;
    while let Some(part) = parts.next() {
        let is_last = parts.peek().is_none();
        let first = part.first().filter(|byte| !b"{}".contains(byte));
        let may_start = |start: &usize| first.is_none() || first == line.as_bytes().get(*start);
        at = (at..=line.len()).filter(may_start).find_map(|start| {
            found.advance(part, start).filter(|&end| !is_last || end == line.len())
        })?;
    }
    if at == line.len() { Some(found) } else { None }
}

/// Whether the lines that the pattern matches all start with the same text.
pub fn opens_with_text(pattern: &str) -> bool {
    !matches!(opening(pattern), Some(b'*' | b'{'))
}

fn opening(pattern: &str) -> Option<u8> {
    pattern.strip_prefix("{{").unwrap_or(pattern).bytes().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_stands_for_the_whole_line() {
        for (pattern, line, kept) in [
            ("--- FAIL: {{*}} (*)", "--- FAIL: TestA (0.1s)", Some("TestA")),
            ("--- FAIL: {{*}} (*)", "--- FAIL: TestA (0.1s) again", None),
            ("✖ {{*}} ({n}*ms)", "✖ adds (all) up (1.5ms)", Some("adds (all) up")),
            ("FAILED {{*.py*}} - *", "FAILED a.py::é - x - y", Some("a.py::é")),
            ("{n}) *", "12) b", Some("12) b")),
            ("{n}) *", ") b", None),
            ("OK", "OK OK", None),
            ("{typo}", "1", None),
        ] {
            assert_eq!(matches(pattern, line).map(|found| found.text()), kept, "{line}");
        }
    }

    #[test]
    fn named_numbers_are_counts() {
        let counts = matches("*, {failed} of {total}", "33%, 12 of 30").unwrap().counts;
        assert_eq!(counts, Counts { failed: Some(12), total: Some(30), ..Counts::default() });
    }
}
