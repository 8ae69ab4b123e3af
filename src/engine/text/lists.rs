//! Matches text against lists of words and phrases. Most entries are ruled out by their first
//! byte, which is cheaper than comparing them whole.

/// Whether `word` is in the list.
pub fn listed(list: &[&str], word: &str) -> bool {
    let first = word.bytes().next();
    list.iter()
        .any(|each| each.len() == word.len() && each.bytes().next() == first && *each == word)
}

/// Whether the text starts with any of the phrases.
pub fn opens_with(text: &str, phrases: &[&str]) -> bool {
    let first = text.bytes().next();
    phrases.iter().any(|phrase| phrase.bytes().next() == first && text.starts_with(phrase))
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
