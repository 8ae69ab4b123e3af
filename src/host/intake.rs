//! Makes the host's JSON safe to parse: bounded in size, valid UTF-8, and free of lone surrogates.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use xxhash_rust::xxh3::Xxh3Default;

/// A larger event is not counted.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// A longer string keeps only its two ends and a hash of the whole, so that it costs little to
/// parse and still differs from every other string.
const LONG_STRING: usize = 128 << 10;
const KEPT_END: usize = 32 << 10;
const CHUNK: usize = 64 << 10;
const USUAL_EVENT: usize = 2 << 10;
/// Stands between the kept ends, before the hash.
pub const CUT_MARK: &str = "\n... [truncated by retry-breaker] ";

pub struct Intake {
    pub bytes: Vec<u8>,
    pub oversized: bool,
}

/// Reads to the end, so that the host never meets a closed pipe, while holding little in memory.
pub fn read(mut input: impl Read) -> io::Result<Intake> {
    let mut chunk = Vec::with_capacity(USUAL_EVENT);
    let (mut shrinker, mut total) = (Shrinker::default(), 0_usize);
    loop {
        chunk.clear();
        let read = input.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)?;
        if total == 0 && read < CHUNK {
            return Ok(Intake { bytes: chunk, oversized: false });
        }
        total = total.saturating_add(read);
        if shrinker.out.len() < MAX_EVENT_BYTES {
            shrinker.feed(&chunk);
        }
        if read < CHUNK {
            return Ok(Intake { bytes: shrinker.out, oversized: total > MAX_EVENT_BYTES });
        }
    }
}

/// One JSON document as text that serde accepts.
pub fn repair(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = crate::engine::text::decode(bytes);
    let surrogate = |text: &str, at: usize| {
        let unit = u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit < 0xdc00)
    };
    let mut from = 0;
    while let Some(at) = next_surrogate_like(text.as_bytes(), from) {
        from = at + 2;
        match surrogate(&text, at).filter(|_| !is_escaped(text.as_bytes(), at)) {
            Some(true) if surrogate(&text, at + 6) == Some(false) => from = at + 12,
            Some(_) => text.to_mut().replace_range(at..at + 6, "\\ufffd"),
            None => {}
        }
    }
    text
}

/// Enough of an event that was cut short to stop it while paused: the fields before its first
/// object or list.
pub fn opening_fields(json: &str) -> Option<String> {
    let mut at = json.find('{')? + 1;
    loop {
        at += json[at..].find(['"', '{', '['])?;
        if !json[at..].starts_with('"') {
            return Some(format!("{}null}}", &json[..at]));
        }
        at += closing_quote(&json.as_bytes()[at + 1..])? + 2;
    }
}

/// The next escape that starts as a surrogate does. An event with no backslash is spared setting up
/// the search.
fn next_surrogate_like(bytes: &[u8], from: usize) -> Option<usize> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\\u"));
    let from = from + memchr::memchr(b'\\', &bytes[from..])?;
    FINDER
        .find_iter(&bytes[from..])
        .map(|at| from + at)
        .find(|at| matches!(bytes.get(at + 2), Some(b'd' | b'D')))
}

/// Where a string ends, in bytes that start inside it.
fn closing_quote(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'"', bytes).find(|&at| !is_escaped(bytes, at))
}

fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&b| b == b'\\').count() % 2 == 1
}

#[derive(Default)]
struct Shrinker {
    out: Vec<u8>,
    /// Where in `out` the open string's contents start.
    string: Option<usize>,
    /// The chunk before ended on a backslash that escapes this one's first byte.
    escaped: bool,
    /// The hash of what was dropped from the open string.
    dropped: Option<Box<Xxh3Default>>,
}

impl Shrinker {
    fn feed(&mut self, mut chunk: &[u8]) {
        while !chunk.is_empty() {
            if std::mem::take(&mut self.escaped) {
                self.out.push(chunk[0]);
                chunk = &chunk[1..];
                continue;
            }
            let quote = if self.string.is_some() {
                closing_quote(chunk)
            } else {
                memchr::memchr(b'"', chunk)
            };
            self.out.extend_from_slice(&chunk[..quote.unwrap_or(chunk.len())]);
            self.drop_middle();
            let Some(quote) = quote else {
                self.escaped = self.string.is_some() && is_escaped(chunk, chunk.len());
                return;
            };
            match self.string.take() {
                Some(start) => self.close(start),
                None => self.string = Some(self.out.len() + 1),
            }
            self.out.push(b'"');
            chunk = &chunk[quote + 1..];
        }
    }

    fn drop_middle(&mut self) {
        let Some(start) = self
            .string
            .filter(|start| self.dropped.is_some() || self.out.len() - start > LONG_STRING)
        else {
            return;
        };
        let middle = start + KEPT_END..self.out.len() - KEPT_END;
        self.dropped.get_or_insert_default().update(&self.out[middle.clone()]);
        self.out.drain(middle);
    }

    fn close(&mut self, start: usize) {
        let Some(mut hash) = self.dropped.take() else { return };
        hash.update(&self.out[start..]);
        // Neither end may be cut inside an escape or a character.
        let out = &self.out;
        let clean = |&at: &usize| {
            (out[at] == b'\\' && out[at - 1] != b'\\')
                || (out[at] & 0xc0 != 0x80 && !out[at - 6..at].contains(&b'\\'))
        };
        let head_end = (start + 6..start + KEPT_END).rev().find(clean).unwrap_or(start);
        let tail_start = (start + KEPT_END + 6..out.len()).find(clean).unwrap_or(out.len());
        let mark = format!("{}{:016x}\\n", CUT_MARK.replace('\n', "\\n"), hash.digest());
        self.out.splice(head_end..tail_start, mark.into_bytes());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn through(json: &str) -> Vec<String> {
        serde_json::from_str(&repair(&read(json.as_bytes()).unwrap().bytes)).unwrap()
    }

    #[test]
    fn lone_surrogates_are_replaced_and_pairs_kept() {
        assert_eq!(
            through(r#"["a\ud83d", "\ude00\ud83d\ude00", "\\ud83d"]"#),
            ["a\u{fffd}", "\u{fffd}😀", "\\ud83d"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::seeded() })]

        #[test]
        fn a_long_string_stays_valid_and_distinct(unit in "[a\\\\\"\né😀\u{1}]{1,7}", padding in 0..9_usize) {
            let half = unit.repeat(LONG_STRING / unit.len());
            let json = |lead: usize, middle: &str| serde_json::json!(["x".repeat(lead), format!("{half}{middle}{half}"), "end"]).to_string();
            let shrunk = through(&json(padding, "a"));
            prop_assert!(shrunk[1].len() < LONG_STRING && shrunk[2] == "end");
            prop_assert_eq!(&shrunk[1], &through(&json(0, "a"))[1]);
            prop_assert_ne!(&shrunk[1], &through(&json(padding, "b"))[1]);
        }
    }
}
