//! From a stuck run to a clean restart: findings, recovery cards as data, and git.

mod attempt;
pub mod card;
pub mod fact;
pub mod finding;
pub mod git;
pub mod ledger;
mod narrow;
pub mod phrase;
pub mod resolution;
pub mod runs;
pub mod snapshot;
pub mod story;
