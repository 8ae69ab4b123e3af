//! Whether work moves on to other files from one round to the next, or keeps coming back to the same
//! ones. A round is the edits between two runs of a check, or one run of a job.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::recent::latest;

/// A file that none of this many rounds has edited is another file again, as in a second pass.
pub const RECENT_ROUNDS: usize = 6;
const MAX_FILES: usize = 8;
const NOTE_ENDINGS: &[&str] = &[".md", ".txt", ".rst", ".log"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Movement {
    /// It edited nothing, or only files that recent rounds did.
    #[default]
    None,
    Partly,
    Wholly,
}

/// The latest files that one round changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edited {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    code: Vec<Hash>,
    /// A plan that is ticked off each time, or a new scratch file, says nothing of where the work is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Hash>,
    /// The calls that may have changed files which are not known. Another call may change others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unseen: Vec<Hash>,
}

impl Edited {
    pub fn add(&mut self, path: &str) {
        let is_a_note =
            path.starts_with("/tmp/") || NOTE_ENDINGS.iter().any(|ending| path.ends_with(ending));
        let files = if is_a_note { &mut self.notes } else { &mut self.code };
        let file = Hash::of(path);
        latest(files, MAX_FILES, |known| *known == file, || file);
    }

    pub fn add_unseen(&mut self, call: &Call) {
        if call.may_edit {
            latest(&mut self.unseen, MAX_FILES, |known| *known == call.key, || call.key);
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.is_certain() && self.unseen.is_empty()
    }

    /// Whether it is known to have changed a file.
    pub fn is_certain(&self) -> bool {
        !self.code.is_empty() || !self.notes.is_empty()
    }

    /// How this round moved on from `recent`. Its notes count only if it edited nothing else, and
    /// what it may have changed unseen only if it has no notes either.
    pub fn movement_from<'a>(&self, recent: impl IntoIterator<Item = &'a Self>) -> Movement {
        let recent: Vec<&Hash> = recent.into_iter().flat_map(Self::lists).flatten().collect();
        let files = self.lists().into_iter().find(|list| !list.is_empty()).unwrap_or_default();
        let new = files.iter().filter(|file| !recent.contains(file)).count();
        if new == 0 || recent.is_empty() {
            Movement::None
        } else if !self.is_certain() || (new < files.len() && !self.code.is_empty()) {
            Movement::Partly
        } else {
            Movement::Wholly
        }
    }

    fn lists(&self) -> [&[Hash]; 3] {
        [&self.code, &self.notes, &self.unseen]
    }
}
