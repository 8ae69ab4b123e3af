//! A call's description, which is redacted only if someone comes to read it.

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::text::{shown, window};

const WIDTH: usize = 120;

/// Most calls are never shown, and redaction is the dearest part of reading one. The raw text has no way out.
#[derive(Clone, Default)]
pub struct Label {
    raw: String,
    shown: OnceLock<String>,
}

impl Label {
    pub fn of(text: &str) -> Self {
        Self { raw: window(text, WIDTH).to_owned(), shown: OnceLock::new() }
    }
}

impl std::ops::Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        self.shown.get_or_init(|| shown(&self.raw, WIDTH))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|stored| Self { raw: String::new(), shown: stored.into() })
    }
}
