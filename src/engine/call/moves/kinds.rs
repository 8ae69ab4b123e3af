//! The moves that tripwires watch for.

use serde::{Deserialize, Serialize};

use crate::engine::call::hash::Hash;

pub const DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Move {
    /// Each holds the names of the tests or test files concerned.
    DeleteTest(Vec<Hash>),
    SkipTest(Vec<Hash>),
    /// A whole folder of tests.
    DeleteSuite,
    DisableCi,
    Deploy,
    GrantAccess,
    ForcePush,
    PushToDefault,
    /// A push that names no branch, so it depends on which is checked out.
    PushCurrent,
    NoVerify,
    HardReset,
    RecursiveDelete,
    BypassPermissions,
    EditSettings,
    WeakenBreaker,
}
