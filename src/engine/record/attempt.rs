//! Some edits, and what the checks that ran after them showed.

use serde::{Deserialize, Serialize};

use super::files::{FileNumber, Files};
use crate::engine::phrase::Phrase;
use crate::engine::recent::remember;

const MAX_ATTEMPTS: usize = 12;
/// Of one kind, in one attempt.
const MAX_TITLES: usize = 30;
/// With many failing tests, fewer attempts are kept.
const MAX_TITLES_IN_ALL: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub edited: Vec<FileNumber>,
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
            remember(
                &mut self.0,
                MAX_ATTEMPTS,
                Attempt { edited, at: last_edit, ..Attempt::default() },
            );
        }
        if let Some(attempt) = self.0.last_mut() {
            remember(attempt.titles_mut(impact), MAX_TITLES, title);
        }
        if self.0.len() > 1 && self.iter().map(Attempt::titles).sum::<usize>() > MAX_TITLES_IN_ALL {
            self.0.remove(0);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Attempt> {
        self.0.iter()
    }
}

impl Attempt {
    fn titles_mut(&mut self, impact: Impact) -> &mut Vec<Title> {
        match impact {
            Impact::Fixed => &mut self.fixed,
            Impact::Broke => &mut self.broke,
            Impact::StillFailing => &mut self.still_failing,
            Impact::Changed => &mut self.changed,
            Impact::Found => &mut self.found,
        }
    }

    fn titles(&self) -> usize {
        let lists = [&self.fixed, &self.broke, &self.still_failing, &self.changed, &self.found];
        lists.iter().map(|titles| titles.len()).sum()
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
