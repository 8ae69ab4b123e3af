//! Some edits, and what the checks that ran after them showed. Pure.

use serde::{Deserialize, Serialize};

use super::phrase::Phrase;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub edited: Vec<String>,
    pub fixed: Vec<Title>,
    pub broke: Vec<Title>,
    pub still_failing: Vec<Title>,
    pub changed: Vec<Title>,
    pub found: Vec<Title>,
    /// The number of its last edit.
    pub at: u32,
}

/// What an attempt did to one finding.
#[derive(Clone, Copy)]
pub enum Impact {
    Fixed,
    Broke,
    StillFailing,
    /// Its error took the place of another, which is neither a fix nor a break.
    Changed,
    /// Its check had not run before, so nothing says that these edits caused it.
    Found,
}

impl Attempt {
    pub fn titles_mut(&mut self, impact: Impact) -> &mut Vec<Title> {
        match impact {
            Impact::Fixed => &mut self.fixed,
            Impact::Broke => &mut self.broke,
            Impact::StillFailing => &mut self.still_failing,
            Impact::Changed => &mut self.changed,
            Impact::Found => &mut self.found,
        }
    }
}

/// What a finding is called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredTitle")]
pub struct Title {
    /// Its test, or else its check's command.
    pub name: String,
    /// The start of its error, where only that tells it from another finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Title {
    pub fn phrase(&self) -> Phrase {
        match &self.error {
            Some(error) => Phrase::new("{} ({})", &[&self.name, error]),
            None => Phrase::new("{}", &[&self.name]),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredTitle {
    Fields {
        name: String,
        error: Option<String>,
    },
    /// As 0.1.0 stored it: the name as a code span, then any error in brackets.
    Markdown(String),
}

impl From<StoredTitle> for Title {
    fn from(stored: StoredTitle) -> Self {
        match stored {
            StoredTitle::Fields { name, error } => Self { name, error },
            StoredTitle::Markdown(text) => {
                let inside = text.trim_start_matches('`');
                let backticks = &text[..text.len() - inside.len()];
                let (name, rest) = inside.split_once(backticks).unwrap_or((inside, ""));
                let error = rest.strip_prefix(" (").and_then(|rest| rest.strip_suffix(')'));
                Self { name: name.trim().to_owned(), error: error.map(str::to_owned) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_stored_as_markdown_is_read_as_data() {
        for (stored, name, error) in [
            ("`t.py::test_a`", "t.py::test_a", None),
            ("`make` (error: no `x` (yet))", "make", Some("error: no `x` (yet)")),
            ("`` node -e `a` `` (Error: x)", "node -e `a`", Some("Error: x")),
        ] {
            let title: Title = serde_json::from_value(stored.into()).unwrap();
            assert_eq!((title.name.as_str(), title.error.as_deref()), (name, error));
            let stored_again = serde_json::to_value(&title).unwrap();
            assert_eq!(serde_json::from_value::<Title>(stored_again).unwrap(), title);
        }
    }
}
