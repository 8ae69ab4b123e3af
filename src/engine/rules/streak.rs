//! What a rule reports: a streak, its form, and how sure it is that nothing is gained by it.

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::wording::Shape;

/// What may be deliberate is allowed this many times the threshold before it draws a warning.
pub const PATIENCE: u32 = 4;

/// What a streak may lead to, which the guards carry out. The surest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It has gone on for so long that the work is stopped at once, in any mode but `observe`.
    Runaway,
    /// Going round again can show nothing new, so the call may be denied.
    #[default]
    Certain,
    /// It may be deliberate. It is never denied, and parks the session only after a long time.
    Doubtful,
    /// A poll, or anything else that may rightly go on for ever. It only ever draws warnings.
    Advisory,
}

impl Verdict {
    pub fn doubtful_if(doubtful: bool) -> Self {
        if doubtful { Self::Doubtful } else { Self::Certain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Streak {
    pub shape: &'static Shape,
    pub tally: Tally,
    /// The count at which it becomes an incident.
    pub limit: u32,
    pub verdict: Verdict,
}

impl Streak {
    /// A streak of turns, subagents or runs, which has no place among an agent's calls.
    pub fn of(shape: &'static Shape, count: u32, limit: u32, verdict: Verdict) -> Self {
        Self { shape, tally: Tally { count, ..Tally::default() }, limit, verdict }
    }
}
