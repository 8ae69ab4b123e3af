//! Lists of words and phrases, written as one string.
//!
//! A plain `&str` serves for a short list. A list that is tried on every line or word of an output is a
//! [`Table`], which is indexed while compiling, so that the hook has nothing to build when it starts.

const BUCKETS: usize = 256;
const MAX_ENTRIES: usize = 127;
/// Entries are indexed by this many of their first bytes, or by as many as the shortest has.
const MAX_KEY: usize = 3;

pub trait List: Copy {
    /// The entries that `text` starts with, by their lengths.
    fn leads(self, separator: u8, text: &[u8]) -> impl Iterator<Item = usize>;

    fn occurs_in(self, text: &str) -> bool;
}

/// Whether `word` is in a space-separated list.
pub fn listed(list: impl List, word: &str) -> bool {
    list.leads(b' ', word.as_bytes()).any(|length| length == word.len())
}

/// Whether the text starts with any phrase of a `|`-separated list.
pub fn opens_with(text: &str, phrases: impl List) -> bool {
    phrases.leads(b'|', text.as_bytes()).next().is_some()
}

/// Whether the text holds any phrase of a `|`-separated list.
pub fn mentions(text: &str, phrases: impl List) -> bool {
    phrases.occurs_in(text)
}

impl List for &str {
    fn leads(self, separator: u8, text: &[u8]) -> impl Iterator<Item = usize> {
        let entries = self.as_bytes().split(move |&b| b == separator);
        entries
            .filter(move |entry| entry.first() == text.first() && !entry.is_empty() && text.starts_with(entry))
            .map(<[u8]>::len)
    }

    fn occurs_in(self, text: &str) -> bool {
        self.split('|').any(|phrase| text.contains(phrase))
    }
}

pub struct Table {
    text: &'static [u8],
    key: usize,
    /// Entries are numbered from 1. Each bucket names its first, and each entry the next in its bucket.
    first: [u8; BUCKETS],
    next: [u8; MAX_ENTRIES + 1],
    /// Entry `n` starts at `starts[n - 1]`, and ends just before `starts[n]`.
    starts: [u16; MAX_ENTRIES + 1],
}

const fn bucket(bytes: &[u8], at: usize, key: usize) -> usize {
    let second = if key > 1 { bytes[at + 1] as usize } else { 0 };
    let third = if key > 2 { bytes[at + 2] as usize } else { 0 };
    (bytes[at] as usize * 37 + second * 11 + third) % BUCKETS
}

impl Table {
    pub const fn words(list: &'static str) -> Self {
        Self::new(list.as_bytes(), b' ')
    }

    pub const fn phrases(list: &'static str) -> Self {
        Self::new(list.as_bytes(), b'|')
    }

    const fn new(text: &'static [u8], separator: u8) -> Self {
        let mut table =
            Self { text, key: MAX_KEY, first: [0; BUCKETS], next: [0; MAX_ENTRIES + 1], starts: [0; MAX_ENTRIES + 1] };
        let (mut at, mut entries) = (0, 0);
        while at <= text.len() {
            if at == text.len() || text[at] == separator {
                let length = at - table.starts[entries] as usize;
                assert!(length > 0, "an entry is empty");
                table.key = if length < table.key { length } else { table.key };
                entries += 1;
                table.starts[entries] = at as u16 + 1;
            }
            at += 1;
        }
        while entries > 0 {
            let bucket = bucket(text, table.starts[entries - 1] as usize, table.key);
            (table.next[entries], table.first[bucket]) = (table.first[bucket], entries as u8);
            entries -= 1;
        }
        table
    }

    /// The positions in the text at which an entry starts.
    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> {
        let (bytes, mut from) = (text.as_bytes(), 0);
        std::iter::from_fn(move || {
            loop {
                // With the key's length a constant, the scan is a few instructions a byte.
                from += match self.key {
                    1 => self.next_candidate::<1>(&bytes[from..]),
                    2 => self.next_candidate::<2>(&bytes[from..]),
                    _ => self.next_candidate::<MAX_KEY>(&bytes[from..]),
                }? + 1;
                if self.leads(0, &bytes[from - 1..]).next().is_some() {
                    return Some(from - 1);
                }
            }
        })
    }

    fn next_candidate<const KEY: usize>(&self, text: &[u8]) -> Option<usize> {
        text.windows(KEY).position(|window| self.first[bucket(window, 0, KEY)] != 0)
    }
}

impl List for &Table {
    fn leads(self, _: u8, text: &[u8]) -> impl Iterator<Item = usize> {
        let mut candidate: usize = if text.len() < self.key { 0 } else { self.first[bucket(text, 0, self.key)].into() };
        std::iter::from_fn(move || {
            while candidate != 0 {
                let entry = &self.text[self.starts[candidate - 1].into()..usize::from(self.starts[candidate]) - 1];
                candidate = self.next[candidate].into();
                if text.get(entry.len() - 1) == entry.last() && text.starts_with(entry) {
                    return Some(entry.len());
                }
            }
            None
        })
    }

    fn occurs_in(self, text: &str) -> bool {
        self.find_all(text).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lists_match_whole_entries() {
        assert!(
            listed("cat ls head", "ls") && !listed("cat lsof", "ls") && !listed("ls", "lsof") && !listed("cat", "")
        );
        assert!(opens_with("got 3", "want |got ") && !opens_with("ant 3", "want |got "));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_table_answers_as_its_plain_list_does(text in "[abcé]{0,6}") {
            prop_assert_eq!(listed(&Table::words("ab abc c éa"), &text), listed("ab abc c éa", &text));
            prop_assert_eq!(opens_with(&text, &Table::phrases("abc|abca|céb")), opens_with(&text, "abc|abca|céb"));
            prop_assert_eq!(mentions(&text, &Table::phrases("ab|bca|é")), mentions(&text, "ab|bca|é"));
        }
    }
}
