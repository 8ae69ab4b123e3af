//! What one model message took.

use crate::engine::call::Hash;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// Transcripts repeat a message, so its usage counts once for each of these.
    pub message: Hash,
    pub model: Option<String>,
    pub tokens: Tokens,
    /// Milliseconds since 1970, where its line says.
    pub time: Option<u64>,
}

/// No token is of two kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_written: u64,
    /// Written to a cache that lasts an hour, which costs more.
    pub hour_cache_written: u64,
    pub cache_read: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    pub fn prompt(self) -> u64 {
        [self.input, self.cache_written, self.hour_cache_written, self.cache_read]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}
