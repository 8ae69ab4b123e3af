//! One short line about a call, which is safe to store and to show.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::text::{one_line, shown};

/// The most characters in a label, unless its type says otherwise.
pub const WIDTH: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Label<const MAX: usize = WIDTH>(String);

impl<const MAX: usize> Label<MAX> {
    pub fn of(text: &str) -> Self {
        Self(shown(text, MAX))
    }

    /// For a text that has been redacted already.
    pub(super) fn of_safe(text: &str) -> Self {
        Self(one_line(text, MAX))
    }
}

impl<const MAX: usize> std::ops::Deref for Label<MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> fmt::Display for Label<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
