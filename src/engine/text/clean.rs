//! The one way in which untrusted text becomes fit to store or show.

use std::borrow::Cow;

use super::cut::{clip, prefix};
use super::redact::redact;

/// How far past the clip point redaction looks, so that a secret across it is still seen whole.
const REDACTION_MARGIN: usize = 400;
const MAX_CHAR_BYTES: usize = 4;

/// One line of at most `max` characters, free of secrets and control characters.
pub fn shown(text: &str, max: usize) -> String {
    let window = plain(window(text, max));
    clip(redact(&window).split_whitespace().collect::<Vec<_>>().join(" "), max)
}

/// The part of a text that is redacted so as to show `max` characters of it.
pub fn window(text: &str, max: usize) -> &str {
    prefix(text.trim_start(), window_bytes(max))
}

fn window_bytes(max: usize) -> usize {
    max.saturating_mul(MAX_CHAR_BYTES).saturating_add(REDACTION_MARGIN)
}

/// As [`safe`], for a [`window`]. If that was cut, its margin is dropped too, since it may hold the
/// start of a secret that was not recognised.
pub fn safe_window(window: &str, max: usize) -> String {
    let text = safe(window);
    if window.len() + MAX_CHAR_BYTES <= window_bytes(max) {
        return text;
    }
    format!("{}…", prefix(&text, text.len().saturating_sub(REDACTION_MARGIN)))
}

/// The whole text with its lines kept, free of secrets and control characters.
pub fn safe(text: &str) -> String {
    redact(&plain(text)).into_owned()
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
}
