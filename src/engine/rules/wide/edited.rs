//! The files that a run or a subagent changed, which tell different jobs from attempts at one.

use serde::{Deserialize, Serialize};

use super::made_a_change;
use crate::engine::call::{Call, Hash};
use crate::engine::rules::latest;

const MAX_FILES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Edited(Vec<Hash>);

impl Edited {
    pub fn see(&mut self, call: &Call) {
        for file in call.files.iter().filter(|_| made_a_change(call)).map(Hash::of) {
            latest(&mut self.0, MAX_FILES, |known| *known == file, || file);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it changed files, and none that the other did.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        !self.is_empty() && self.0.iter().all(|file| !other.0.contains(file))
    }
}
