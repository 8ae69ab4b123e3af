//! Short lines about a call, which are redacted before anything can show or store them.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::engine::text::{safe_window, shown, window};

const LABEL_WIDTH: usize = 120;
pub const ERROR_WIDTH: usize = 160;

/// A call in one line: `npm test`, `Edit src/a.rs`.
///
/// Few labels are ever shown, and redacting them all would slow `report` by a third. So a label
/// keeps its raw text to itself, and redacts it when asked for its [`text`](Self::text).
#[derive(Clone, Default)]
pub struct Label {
    text: String,
    is_raw: bool,
}

impl Label {
    pub fn of(text: &str) -> Self {
        Self { text: window(text, LABEL_WIDTH).to_owned(), is_raw: true }
    }

    pub fn text(&self) -> Cow<'_, str> {
        if self.is_raw { shown(&self.text, LABEL_WIDTH).into() } else { self.text.as_str().into() }
    }

    /// As much of the text as can be redacted with certainty, with its lines kept.
    pub(super) fn long_text(&self) -> String {
        safe_window(&self.text, LABEL_WIDTH)
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { text: String::deserialize(deserializer)?, is_raw: false })
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

/// A line of a failure's output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ErrorLine(String);

impl ErrorLine {
    pub fn of(text: &str) -> Self {
        Self(shown(text, ERROR_WIDTH))
    }
}

impl std::ops::Deref for ErrorLine {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ErrorLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
