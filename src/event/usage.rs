//! What one model message took.

use crate::call::Hash;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// Transcripts repeat a message, so its usage counts once for each of these.
    pub message: Hash,
    pub model: Option<String>,
    pub tokens: Tokens,
}

/// No token is of two kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_written: u64,
    pub cache_read: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.input, self.output, self.cache_written, self.cache_read]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}
