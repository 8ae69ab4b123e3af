//! Makes the host's JSON safe to parse: bounded in size, valid UTF-8, and free of lone surrogates.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// A larger event is not counted.
pub const MAX_EVENT_BYTES: usize = 64 << 20;

pub struct Intake {
    pub bytes: Vec<u8>,
    /// `bytes` holds only the first `MAX_EVENT_BYTES` of the input.
    pub oversized: bool,
}

/// Reads to the end even of an oversized event, so that the host never meets a closed pipe.
pub fn read(mut input: impl Read) -> io::Result<Intake> {
    let mut bytes = Vec::new();
    input.by_ref().take(MAX_EVENT_BYTES as u64).read_to_end(&mut bytes)?;
    let oversized = io::copy(&mut input, &mut io::sink())? > 0;
    Ok(Intake { bytes, oversized })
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

/// The next escape that starts with `\ud`, as those of all surrogates do.
fn next_surrogate_like(bytes: &[u8], from: usize) -> Option<usize> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\\u"));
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

#[cfg(test)]
mod tests {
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
}
