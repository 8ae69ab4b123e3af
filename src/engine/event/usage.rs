//! What one model message took.

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// The same each time that a session's files repeat the message.
    pub message: Hash,
    /// The same in a fork or a backup that has copied it, and in no other session.
    pub identity: Hash,
    /// With `FAST` at its end for a request to the model's faster and dearer tier.
    pub model: Option<String>,
    pub tokens: Tokens,
    /// Milliseconds since 1970, where its line says.
    pub time: Option<u64>,
    /// It is the sum of many requests, so its size says nothing about the length of a prompt.
    pub is_sum: bool,
}

impl Usage {
    pub const FAST: &str = "-fast";

    pub fn model(&self) -> &str {
        self.model.as_deref().unwrap_or_default()
    }
}

/// No token is of two kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_written: u64,
    /// Written to a cache that lasts an hour, which costs more.
    pub hour_cache_written: u64,
    pub cache_read: u64,
}

impl Tokens {
    /// For a client that counts what it read from the cache, and wrote to it, as input.
    pub fn with_cache_in_input(self) -> Self {
        let cached = self.cache_read.saturating_add(self.cache_written);
        Self { input: self.input.saturating_sub(cached), ..self }
    }

    pub fn beyond(self, earlier: Self) -> Self {
        Self {
            input: self.input.saturating_sub(earlier.input),
            output: self.output.saturating_sub(earlier.output),
            cache_written: self.cache_written.saturating_sub(earlier.cache_written),
            hour_cache_written: self.hour_cache_written.saturating_sub(earlier.hour_cache_written),
            cache_read: self.cache_read.saturating_sub(earlier.cache_read),
        }
    }

    pub fn total(self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    pub fn prompt(self) -> u64 {
        [self.input, self.cache_written, self.hour_cache_written, self.cache_read]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}
