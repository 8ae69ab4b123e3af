//! Short, stable hashes: what the store keeps in place of text.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// 48 bits of XXH3, which any JSON reader holds exactly as a number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Hash(u64);

/// A hash so short that a state can hold hundreds. A chance match never makes a streak on its own.
pub type Fingerprint = u16;

impl Hash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::default().then(bytes)
    }

    /// Extends this hash with more bytes. Order matters.
    pub fn then(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0) >> 16)
    }

    pub fn and(self, other: Self) -> Self {
        self.then(other.0.to_le_bytes())
    }

    /// One hash for a set: neither order nor repetition matters.
    pub fn of_set(mut members: Vec<Self>) -> Self {
        members.sort_unstable();
        members.dedup();
        members.into_iter().fold(Self::default(), Self::and)
    }

    /// As JSON spells it.
    pub fn number(self) -> u64 {
        self.0
    }

    pub fn fingerprint(self) -> Fingerprint {
        self.0 as Fingerprint
    }

    pub fn bucket(self, buckets: u64) -> u64 {
        self.0 % buckets
    }
}

impl std::fmt::Display for Hash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}
