//! The rules, which count streaks and give a verdict on each. They stop nothing themselves.
//!
//! A rule is one file or folder with its state, its limits and all its wording. It implements the
//! trait in `rule.rs`, and has one row in `list.rs`.

mod backstop;
mod compaction;
mod futile_fix;
mod history;
mod idle_turns;
mod list;
mod no_progress;
mod nothing_new;
mod oscillation;
mod repeat;
mod respawn;
mod retry;
mod rule;
mod same_error;
mod streak;
mod stuck_runs;
mod tally;
mod wording;

pub use list::{History, ProjectRules, RuleSet, Scope, SessionRules};
pub use retry::RETRY;
pub use rule::{Happening, SeenCall};
pub use streak::{PATIENCE, Streak, Verdict};
pub use tally::Moment;
pub use wording::{Advice, Course, Remedy, RuleInfo, Shape};
