//! Some edits, and what the checks that ran after them showed.

use serde::{Deserialize, Serialize};

use super::files::{FileNumber, Files};
use crate::engine::phrase::Phrase;
use crate::engine::recent::remember;

const MAX_ATTEMPTS: usize = 12;
const MAX_TITLES: usize = 60;
/// With many failing tests, fewer attempts are kept.
const MAX_TITLES_IN_ALL: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub edited: Vec<FileNumber>,
    findings: Vec<(Impact, Title)>,
    /// The number of its last edit.
    pub at: u32,
}

/// What an attempt did to one finding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    Fixed,
    Broke,
    StillFailing,
    /// Its error took the place of another, which is neither a fix nor a break.
    Changed,
    /// Its check had not run before, so nothing says that these edits caused it.
    Found,
}

/// What a finding is called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Title {
    /// Its test, or else its check's command.
    pub name: String,
    /// The start of its error, where only that tells it from another finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The latest attempts, the first first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Attempts(Vec<Attempt>);

impl Attempts {
    /// Adds to the attempt that the edits up to `last_edit` amount to.
    pub(super) fn note(&mut self, last_edit: u32, files: &Files, impact: Impact, title: Title) {
        let previous_at = self.0.last().map(|attempt| attempt.at);
        if previous_at != Some(last_edit) {
            let edited = files.since(previous_at.unwrap_or(0));
            let attempt = Attempt { edited, findings: Vec::new(), at: last_edit };
            remember(&mut self.0, MAX_ATTEMPTS, attempt);
        }
        if let Some(attempt) = self.0.last_mut() {
            remember(&mut attempt.findings, MAX_TITLES, (impact, title));
        }
        if self.iter().map(|attempt| attempt.findings.len()).sum::<usize>() > MAX_TITLES_IN_ALL {
            self.0.remove(0);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Attempt> {
        self.0.iter()
    }
}

impl Attempt {
    pub fn titles(&self, impact: Impact) -> impl Iterator<Item = &Title> {
        self.findings.iter().filter(move |(own, _)| *own == impact).map(|(_, title)| title)
    }
}

impl Title {
    pub fn phrase(&self) -> Phrase {
        match &self.error {
            Some(error) => Phrase::new("{} ({})", &[&self.name, error]),
            None => Phrase::new("{}", &[&self.name]),
        }
    }
}
