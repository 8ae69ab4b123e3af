//! One agent's bounded history, and the rules that count streaks in it. Pure.
//!
//! Each rule's file holds its state, its limits and its wording. `history` shows every call to
//! the rules, and `rule` lists them.

mod checks;
mod cycle;
mod futile_fix;
mod history;
mod moment;
mod no_progress;
mod nothing_new;
mod oscillation;
mod pipeline;
mod refilter;
mod repeat;
mod retry;
mod review;
mod rule;
mod same_error;
mod seen;
mod streak;
mod tally;
pub mod wide;
mod wording;

pub use history::History;
pub use moment::Moment;
pub use retry::Retry;
pub use rule::{Rule, Scope};
pub use streak::{PATIENCE, Shape, Streak, Verdict};
pub use tally::Tally;
pub use wording::{Advice, Precedence};
