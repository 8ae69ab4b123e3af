//! A list of phrases that is tried on every line or word of an output. Trying each phrase in turn
//! would slow `report` by a seventh, so it is indexed, and while compiling, so that the hook has
//! nothing to build.

/// Phrases are told apart by this many of their first bytes, each by its lowest five bits.
const INDEXED_BYTES: usize = 3;
const BUCKETS: usize = 32;

pub struct Lexicon {
    phrases: &'static [&'static str],
    /// For each position and byte, a bit for each phrase that may have that byte there.
    candidates: [[u64; BUCKETS]; INDEXED_BYTES],
}

impl Lexicon {
    /// At most 64 phrases.
    pub const fn new(phrases: &'static [&'static str]) -> Self {
        let mut candidates = [[0; BUCKETS]; INDEXED_BYTES];
        let mut cell = 0;
        while cell < phrases.len() * INDEXED_BYTES * BUCKETS {
            let number = cell / BUCKETS / INDEXED_BYTES;
            let (at, bucket) = (cell / BUCKETS % INDEXED_BYTES, cell % BUCKETS);
            let phrase = phrases[number].as_bytes();
            if at >= phrase.len() || phrase[at] as usize % BUCKETS == bucket {
                candidates[at][bucket] |= 1 << number;
            }
            cell += 1;
        }
        Self { phrases, candidates }
    }

    /// The phrases that the text starts with, in the list's order.
    pub fn openings(&self, text: &[u8]) -> impl Iterator<Item = &'static str> {
        let mut left = self.candidates_for(text);
        let candidates = std::iter::from_fn(move || {
            let phrase = self.phrases.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(*phrase)
        });
        candidates.filter(|phrase| text.starts_with(phrase.as_bytes()))
    }

    fn candidates_for(&self, text: &[u8]) -> u64 {
        let Some(bytes) = text.first_chunk::<INDEXED_BYTES>() else {
            return text.first().map_or(0, |&byte| self.candidates[0][usize::from(byte) % BUCKETS]);
        };
        let rows = self.candidates.iter().zip(bytes);
        rows.fold(!0, |all, (row, &byte)| all & row[usize::from(byte) % BUCKETS])
    }

    pub fn opens(&self, text: &str) -> bool {
        self.openings(text.as_bytes()).next().is_some()
    }

    pub fn has(&self, word: &str) -> bool {
        self.openings(word.as_bytes()).any(|phrase| phrase.len() == word.len())
    }

    /// Every position in the text at which a phrase starts.
    pub fn positions_in(&self, text: &str) -> impl Iterator<Item = usize> {
        let text = text.as_bytes();
        let likely = (0..text.len()).filter(|&at| self.candidates_for(&text[at..]) != 0);
        likely.filter(|&at| self.openings(&text[at..]).next().is_some())
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        self.positions_in(text).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::text::{listed, mentions, opens_with};

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn it_agrees_with_trying_each_phrase(text in "[abAé !]{0,5}") {
            const PHRASES: &[&str] = &["!", "ab", "aba", "abab", "A b", "éa"];
            let lexicon = Lexicon::new(PHRASES);
            prop_assert_eq!(lexicon.has(&text), listed(PHRASES, &text));
            prop_assert_eq!(lexicon.opens(&text), opens_with(&text, PHRASES));
            prop_assert_eq!(lexicon.occurs_in(&text), mentions(&text, PHRASES));
        }
    }
}
