//! Matches text against lists of words and phrases.

/// Whether `word` is in the list.
pub fn listed(list: &[&str], word: &str) -> bool {
    list.contains(&word)
}

/// The first of the phrases that the text starts with.
pub fn opening<'a>(text: &[u8], phrases: &[&'a str]) -> Option<&'a str> {
    // Most phrases are ruled out by their first byte, which is cheaper than comparing them whole.
    let fits = |phrase: &[u8]| phrase.first() == text.first() && text.starts_with(phrase);
    phrases.iter().copied().find(|phrase| fits(phrase.as_bytes()))
}

/// Whether the text starts with any of the phrases.
pub fn opens_with(text: &str, phrases: &[&str]) -> bool {
    opening(text.as_bytes(), phrases).is_some()
}

/// Whether the text holds any of the phrases.
pub fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Every place where the text holds one of the phrases: its position, and the phrase.
pub fn find_all<'a>(text: &'a str, phrases: &'a [&str]) -> impl Iterator<Item = (usize, &'a str)> {
    let held = phrases.iter().filter(|phrase| text.contains(**phrase));
    held.flat_map(|phrase| text.match_indices(*phrase))
}
