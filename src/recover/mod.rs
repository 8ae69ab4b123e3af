//! From a stuck run to a clean restart: findings, recovery cards and git.

pub mod card;
pub mod fact;
pub mod git;
pub mod ledger;
pub mod markdown;
mod resolution;
pub mod snapshot;
pub mod story;
