//! What a call may have done to the project.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    Look,
    /// It may have changed something.
    Run,
    /// It was meant to change something.
    Change,
}

/// What became of the change that a call was meant to make, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// It may be a fix.
    #[default]
    Ordinary,
    /// It was made to find the cause: a debug print, a `git stash`.
    Probe,
    /// It leaves the code as the checks last saw it: a commit, a `cd`.
    Housekeeping,
    /// It did not go through: an edit that was refused, an install that broke off.
    Failed,
}
