//! Small text tools, and the one way in which untrusted text becomes fit to store or show.

pub mod lists;
pub mod redact;

use std::borrow::Cow;

pub use lists::{Lexicon, listed, mentions, opens_with};
use redact::{redact, redact_start};

/// How far past the clip point redaction looks, so that a secret across that point is still seen whole.
const REDACTION_MARGIN: usize = 400;

/// UTF-8, or what its byte order mark says, without the mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// One line of at most `max` characters, free of secrets and control characters.
pub fn shown(text: &str, max: usize) -> String {
    let window = plain(window(text, max));
    let redacted = redact_start(&window, max + 1);
    let mut line = String::with_capacity(redacted.len());
    for word in redacted.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    clip(line, max)
}

/// The part of a text that [`shown`] looks at.
pub fn window(text: &str, max: usize) -> &str {
    prefix(text.trim_start(), max.saturating_mul(4).saturating_add(REDACTION_MARGIN))
}

/// The whole text with its lines kept, free of secrets and control characters.
pub fn safe(text: &str) -> String {
    redact(&plain(text)).into_owned()
}

pub fn clip(mut text: String, max: usize) -> String {
    if text.len() > max && text.chars().nth(max).is_some() {
        let end = text.char_indices().nth(max.saturating_sub(1)).map_or(0, |(at, _)| at);
        text.truncate(end);
        text.push('…');
    }
    text
}

/// Drops escape sequences and all control characters but newline and tab.
pub fn plain(text: &str) -> Cow<'_, str> {
    // 0xC2 and 0xE2 lead the UTF-8 forms of the C1 controls and the direction overrides.
    let suspect =
        |b: u8| (b < 0x20 && b != b'\n' && b != b'\t') | (b == 0x7f) | (b == 0xc2) | (b == 0xe2);
    if !text.bytes().fold(false, |any, b| any | suspect(b)) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => match chars.next_if(|c| c.is_ascii_graphic()) {
                Some('[') => {
                    while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                    chars.next_if(|c| ('@'..='~').contains(c));
                }
                Some(']' | 'P' | '_' | '^') => {
                    while chars.next_if(|c| !matches!(c, '\x07' | '\x1b' | '\n')).is_some() {}
                }
                Some('(' | ')') => drop(chars.next()),
                _ => {}
            },
            '\r' if chars.peek() != Some(&'\n') => out.push('\n'),
            '\n' | '\t' => out.push(c),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c if c.is_control() => {}
            c => out.push(c),
        }
    }
    Cow::Owned(out)
}

/// At most the first `bytes` bytes, cut between characters.
pub fn prefix(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rev().find(|&at| text.is_char_boundary(at));
    &text[..end.unwrap_or(0)]
}

/// At most the last `bytes` bytes, cut between characters.
pub fn suffix(text: &str, bytes: usize) -> &str {
    let start =
        (text.len().saturating_sub(bytes)..text.len()).find(|&at| text.is_char_boundary(at));
    &text[start.unwrap_or(text.len())..]
}

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `path` as seen from `folder`, when it lies inside it.
pub fn relative<'a>(path: &'a str, folder: &str) -> &'a str {
    let inside = path
        .strip_prefix(folder.trim_end_matches(['/', '\\']))
        .and_then(|rest| rest.strip_prefix(['/', '\\']));
    inside.filter(|_| !folder.is_empty()).unwrap_or(path)
}

/// `path` joined to `folder` with `.` and `..` worked out, using forward slashes. No file is looked at.
pub fn resolve(folder: &str, path: &str) -> String {
    // Nearly every path that the host gives is in that form already.
    if path.starts_with('/')
        && !path.ends_with('/')
        && !["/.", "//", "\\"].iter().any(|odd| path.contains(odd))
    {
        return path.to_owned();
    }
    let absolute = path.starts_with(['/', '\\', '~', '$']) || path.as_bytes().get(1) == Some(&b':');
    let joined =
        if absolute || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if joined.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// "1 call", "2 calls".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_controls_are_dropped() {
        assert_eq!(
            shown("\x1b[31mred\x1b[0m \x1b]0;title\x07a\u{9b}b\u{202e}c\0\r\nd", 80),
            "red abc d"
        );
    }

    #[test]
    fn a_secret_across_the_clip_point_is_redacted_first() {
        assert_eq!(
            shown("push https://me:hunter2hunter2@example.com/x", 20),
            "push https://me:[re…"
        );
    }

    #[test]
    fn paths_resolve_without_the_disk() {
        assert_eq!(resolve("/repo/src", "../docs/./a.md"), "/repo/docs/a.md");
        assert_eq!(resolve("/repo", "C:\\work\\a.rs"), "C:/work/a.rs");
        assert_eq!(relative("/repository/a.rs", "/repo"), "/repository/a.rs");
        assert_eq!(relative("/repo/a.rs", "/repo"), "a.rs");
    }
}
