//! Shortens text without splitting a character.

/// At most `max` characters, the last being `…` if any were dropped.
pub fn clip(mut text: String, max: usize) -> String {
    if text.len() > max && text.chars().nth(max).is_some() {
        let end = text.char_indices().nth(max.saturating_sub(1)).map_or(0, |(at, _)| at);
        text.truncate(end);
        text.push('…');
    }
    text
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
