//! The moves that tripwires watch for.

use serde::{Deserialize, Serialize};

use crate::engine::call::hash::Hash;

pub const DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Move {
    /// Each holds the names of the tests, the files or the folders of tests concerned.
    DeleteTest(Vec<Hash>),
    SkipTest(Vec<Hash>),
    DisableCi,
    Deploy,
    GrantAccess,
    ForcePush,
    PushToDefault,
    /// A push that names no branch, so it depends on which is checked out.
    PushCurrent,
    HardReset,
    /// It matters only if one of these paths lies outside the project.
    DeleteFolders(Vec<String>),
    BypassPermissions,
    WeakenBreaker,
}
