//! What a clean restart needs: the state of a working tree, snapshots of it, and the checks that
//! are safe to run again.

pub mod backup;
pub mod git;
pub mod rerun;
pub mod snapshot;
pub mod verify;
