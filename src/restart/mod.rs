//! What a clean restart needs from git: the state of a working tree, and snapshots of it.

pub mod git;
pub mod snapshot;
