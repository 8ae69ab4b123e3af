//! Matches text against lists of words and phrases.
//!
//! A slice serves for a short list. A list that is tried on every line or word of an output is a
//! [`Lexicon`], which is indexed while compiling, so that the hook has nothing to build.

const BUCKETS: usize = 256;
/// Entries are numbered in a byte, from 1.
const MAX_ENTRIES: usize = 255;
/// Entries are indexed by this many of their first bytes, or by as many as the shortest has.
const MAX_KEY: usize = 3;
/// A search looks at pieces of this many bytes, or of as many as the shortest entry has.
const MAX_PIECE: usize = 4;
const SIEVE_BITS: usize = 2048;

pub trait List: Copy {
    /// The entries that `text` starts with, by their lengths.
    fn leads(self, text: &[u8]) -> impl Iterator<Item = usize>;

    fn occurs_in(self, text: &str) -> bool;

    fn has(self, word: &str) -> bool {
        self.leads(word.as_bytes()).any(|length| length == word.len())
    }
}

/// Whether `word` is in the list.
pub fn listed(list: impl List, word: &str) -> bool {
    list.has(word)
}

/// Whether the text starts with any of the phrases.
pub fn opens_with(text: &str, phrases: impl List) -> bool {
    phrases.leads(text.as_bytes()).next().is_some()
}

/// Whether the text holds any of the phrases.
pub fn mentions(text: &str, phrases: impl List) -> bool {
    phrases.occurs_in(text)
}

impl List for &[&str] {
    fn leads(self, text: &[u8]) -> impl Iterator<Item = usize> {
        self.iter().filter(|entry| text.starts_with(entry.as_bytes())).map(|entry| entry.len())
    }

    fn occurs_in(self, text: &str) -> bool {
        self.iter().any(|phrase| text.contains(phrase))
    }

    /// Comparing whole words rules out most by their length alone.
    fn has(self, word: &str) -> bool {
        self.contains(&word)
    }
}

impl<const N: usize> List for &[&str; N] {
    fn leads(self, text: &[u8]) -> impl Iterator<Item = usize> {
        self.as_slice().leads(text)
    }

    fn occurs_in(self, text: &str) -> bool {
        self.as_slice().occurs_in(text)
    }

    fn has(self, word: &str) -> bool {
        self.as_slice().has(word)
    }
}

pub struct Lexicon {
    entries: &'static [&'static str],
    key: usize,
    /// Each bucket names its first entry, and each entry the next in its bucket.
    first: [u8; BUCKETS],
    next: [u8; MAX_ENTRIES + 1],
    shortest: usize,
    /// A bit for each piece that lies within the first `shortest` bytes of an entry. A search need
    /// only try one piece in every `shortest - piece + 1`, as one of those lies within any entry
    /// that the text holds.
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

const fn bucket(bytes: &[u8], key: usize) -> usize {
    let second = if key > 1 { bytes[1] as usize } else { 0 };
    let third = if key > 2 { bytes[2] as usize } else { 0 };
    (bytes[0] as usize * 37 + second * 11 + third) % BUCKETS
}

impl Lexicon {
    pub const fn new(entries: &'static [&'static str]) -> Self {
        let mut shortest = usize::MAX;
        let mut number = 0;
        while number < entries.len() {
            shortest = at_most(entries[number].len(), shortest);
            number += 1;
        }
        assert!(shortest > 0, "an entry is empty");
        let mut lexicon = Self {
            entries,
            key: at_most(shortest, MAX_KEY),
            first: [0; BUCKETS],
            next: [0; MAX_ENTRIES + 1],
            shortest,
            sieve: [0; SIEVE_BITS / 32],
        };
        let piece = at_most(shortest, MAX_PIECE);
        while number > 0 {
            let entry = entries[number - 1].as_bytes();
            let bucket = bucket(entry, lexicon.key);
            lexicon.next[number] = lexicon.first[bucket];
            lexicon.first[bucket] = number as u8;
            let mut offset = 0;
            while offset + piece <= shortest {
                let bit = sieve_bit(entry, offset, piece);
                lexicon.sieve[bit / 32] |= 1 << (bit % 32);
                offset += 1;
            }
            number -= 1;
        }
        lexicon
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
            .filter(move |&at| self.leads(&bytes[at..]).next().is_some())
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

impl List for &Lexicon {
    fn leads(self, text: &[u8]) -> impl Iterator<Item = usize> {
        let mut candidate: usize =
            if text.len() < self.key { 0 } else { self.first[bucket(text, self.key)].into() };
        std::iter::from_fn(move || {
            while candidate != 0 {
                let entry = self.entries[candidate - 1].as_bytes();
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
        assert!(listed(&["cat", "ls", "head"], "ls"));
        assert!(!listed(&["cat", "lsof"], "ls"));
        assert!(!listed(&["ls"], "lsof"));
        assert!(!listed(&["cat"], ""));
        assert!(opens_with("got 3", &["want ", "got "]));
        assert!(!opens_with("ant 3", &["want ", "got "]));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_lexicon_answers_as_its_slice_does(text in "[abcé]{0,6}") {
            let words = &["ab", "abc", "c", "éa"];
            prop_assert_eq!(listed(&Lexicon::new(words), &text), listed(words, &text));
            let openings = &["abc", "abca", "céb"];
            prop_assert_eq!(
                opens_with(&text, &Lexicon::new(openings)),
                opens_with(&text, openings)
            );
            let phrases = &["ab", "bca", "é"];
            prop_assert_eq!(mentions(&text, &Lexicon::new(phrases)), mentions(&text, phrases));
        }

        #[test]
        fn a_search_that_takes_strides_misses_nothing(text in "(a|b|c|é|abcabc|bbbbbbb){0,12}") {
            let entries = &["abcabca", "bbbbbbbé", "cabcabcé"];
            let starts = |at: &usize| entries.leads(&text.as_bytes()[*at..]).next().is_some();
            let found: Vec<usize> = Lexicon::new(entries).find_all(&text).collect();
            prop_assert_eq!(found, (0..text.len()).filter(starts).collect::<Vec<_>>());
        }
    }
}
