//! The files that a session has edited.

use serde::{Deserialize, Serialize};

use crate::engine::recent::latest;

const MAX_FILES: usize = 100;
/// More files than this say nothing of a cause.
pub const MAX_EDITED: usize = 20;

/// Findings and attempts name a file by number, so that each path is stored once.
pub type FileNumber = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct File {
    number: FileNumber,
    path: String,
    last_edit: u32,
}

/// The most recently edited comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Files(Vec<File>);

impl Files {
    pub(super) fn note(&mut self, path: &str, edit: u32) {
        let number = self.0.iter().map(|file| file.number + 1).max().unwrap_or(0);
        let new = || File { number, path: path.to_owned(), last_edit: edit };
        latest(&mut self.0, MAX_FILES, |file| file.path == path, new).last_edit = edit;
    }

    /// Those edited after the edit with this number, the latest first.
    pub(super) fn since(&self, edit: u32) -> Vec<FileNumber> {
        let since = self.0.iter().rev().take_while(|file| file.last_edit > edit);
        since.take(MAX_EDITED).map(|file| file.number).collect()
    }

    /// The same, by their paths.
    pub fn paths_since(&self, edit: u32) -> impl Iterator<Item = &str> {
        self.0.iter().rev().take_while(move |it| it.last_edit > edit).map(|it| it.path.as_str())
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|file| file.path.as_str())
    }

    pub fn paths(&self, numbers: &[FileNumber]) -> impl Iterator<Item = &str> {
        let find = |number| self.0.iter().find(|file| file.number == number);
        numbers.iter().copied().filter_map(find).map(|file| file.path.as_str())
    }
}
