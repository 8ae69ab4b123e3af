//! Lists of words and phrases, written as one string.
//!
//! A plain `&str` serves for a short list. A list that is tried on every line or word of an output is a
//! [`Table`], which is indexed while compiling, so that the hook has nothing to build when it starts.

const BUCKETS: usize = 256;
const MAX_ENTRIES: usize = 127;
/// Entries are indexed by this many of their first bytes, or by as many as the shortest has.
const MAX_KEY: usize = 3;
/// A search looks at pieces of this many bytes, or of as many as the shortest entry has.
const MAX_PIECE: usize = 4;
const SIEVE_BITS: usize = 2048;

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
            .filter(move |entry| {
                entry.first() == text.first() && !entry.is_empty() && text.starts_with(entry)
            })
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
    shortest: usize,
    /// A bit for each piece that lies within the first `shortest` bytes of an entry. A search need only try
    /// one piece in every `shortest - piece + 1`, as one of those lies within any entry that the text holds.
    sieve: [u32; SIEVE_BITS / 32],
}

const fn at_most(length: usize, limit: usize) -> usize {
    if length < limit { length } else { limit }
}

const fn sieve_bit(bytes: &[u8], at: usize, piece: usize) -> usize {
    let (mut packed, mut n) = (0_u32, 0);
    while n < piece {
        packed |= (bytes[at + n] as u32) << (8 * n);
        n += 1;
    }
    (packed.wrapping_mul(0x9e37_79b1) >> (32 - SIEVE_BITS.ilog2())) as usize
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
        let mut table = Self {
            text,
            key: 0,
            first: [0; BUCKETS],
            next: [0; MAX_ENTRIES + 1],
            starts: [0; MAX_ENTRIES + 1],
            shortest: text.len(),
            sieve: [0; SIEVE_BITS / 32],
        };
        let (mut at, mut entries) = (0, 0);
        while at <= text.len() {
            if at == text.len() || text[at] == separator {
                table.shortest = at_most(at - table.starts[entries] as usize, table.shortest);
                entries += 1;
                table.starts[entries] = at as u16 + 1;
            }
            at += 1;
        }
        assert!(table.shortest > 0, "an entry is empty");
        table.key = at_most(table.shortest, MAX_KEY);
        let piece = at_most(table.shortest, MAX_PIECE);
        while entries > 0 {
            let start = table.starts[entries - 1] as usize;
            let bucket = bucket(text, start, table.key);
            (table.next[entries], table.first[bucket]) = (table.first[bucket], entries as u8);
            let mut offset = 0;
            while offset + piece <= table.shortest {
                let bit = sieve_bit(text, start + offset, piece);
                table.sieve[bit / 32] |= 1 << (bit % 32);
                offset += 1;
            }
            entries -= 1;
        }
        table
    }

    /// The positions in the text at which an entry starts.
    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> {
        let (bytes, stride) = (text.as_bytes(), self.shortest.saturating_sub(MAX_PIECE) + 1);
        // With the piece's length a constant, trying one takes a few instructions.
        let sift = move |from| match self.shortest {
            1 => self.sift::<1>(bytes, from, stride),
            2 => self.sift::<2>(bytes, from, stride),
            3 => self.sift::<3>(bytes, from, stride),
            _ => self.sift::<MAX_PIECE>(bytes, from, stride),
        };
        std::iter::successors(sift(0), move |at| sift(at + stride))
            .flat_map(move |at| (at + 1).saturating_sub(stride)..at + 1)
            .filter(move |&at| self.leads(0, &bytes[at..]).next().is_some())
    }

    fn sift<const PIECE: usize>(&self, text: &[u8], mut at: usize, stride: usize) -> Option<usize> {
        let last = text.len().checked_sub(PIECE)?;
        while at <= last {
            let bit = sieve_bit(&text[at..at + PIECE], 0, PIECE);
            if self.sieve[bit / 32] >> (bit % 32) & 1 == 1 {
                return Some(at);
            }
            at += stride;
        }
        None
    }
}

impl List for &Table {
    fn leads(self, _: u8, text: &[u8]) -> impl Iterator<Item = usize> {
        let mut candidate: usize =
            if text.len() < self.key { 0 } else { self.first[bucket(text, 0, self.key)].into() };
        std::iter::from_fn(move || {
            while candidate != 0 {
                let entry = &self.text
                    [self.starts[candidate - 1].into()..usize::from(self.starts[candidate]) - 1];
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
            listed("cat ls head", "ls")
                && !listed("cat lsof", "ls")
                && !listed("ls", "lsof")
                && !listed("cat", "")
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

        #[test]
        fn a_search_that_takes_strides_misses_nothing(text in "(a|b|c|é|abcabc|bbbbbbb){0,12}") {
            let entries = ["abcabca", "bbbbbbbé", "cabcabcé"];
            let starts = |at: &usize| entries.iter().any(|entry| text.as_bytes()[*at..].starts_with(entry.as_bytes()));
            let found: Vec<usize> = Table::phrases("abcabca|bbbbbbbé|cabcabcé").find_all(&text).collect();
            prop_assert_eq!(found, (0..text.len()).filter(starts).collect::<Vec<_>>());
        }
    }
}
