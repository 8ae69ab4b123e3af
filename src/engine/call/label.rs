//! A line about a call, which is redacted only if someone comes to read it.

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::engine::text::{safe_window, shown, window};

/// Most calls are never shown, and redaction is the dearest part of reading one. The raw text
/// has no way out.
#[derive(Clone, Default)]
pub struct Label<const WIDTH: usize = 120> {
    raw: String,
    shown: OnceLock<String>,
}

impl<const WIDTH: usize> Label<WIDTH> {
    pub fn of(text: &str) -> Self {
        Self { raw: window(text, WIDTH).to_owned(), shown: OnceLock::new() }
    }

    /// As much of the text as can be redacted with verdict, with its lines kept.
    pub fn in_full(&self) -> String {
        if self.raw.is_empty() { self.to_string() } else { safe_window(&self.raw, WIDTH) }
    }
}

impl<const WIDTH: usize> std::ops::Deref for Label<WIDTH> {
    type Target = str;

    fn deref(&self) -> &str {
        self.shown.get_or_init(|| shown(&self.raw, WIDTH))
    }
}

impl<const WIDTH: usize> PartialEq for Label<WIDTH> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<const WIDTH: usize> fmt::Display for Label<WIDTH> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl<const WIDTH: usize> fmt::Debug for Label<WIDTH> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<const WIDTH: usize> Serialize for Label<WIDTH> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de, const WIDTH: usize> Deserialize<'de> for Label<WIDTH> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)
            .map(|stored| Self { raw: String::new(), shown: stored.into() })
    }
}
