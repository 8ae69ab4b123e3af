//! The list of rules, and of the shapes that each reports.

use serde::{Deserialize, Serialize};

use super::streak::Shape;
use super::wide::{compaction, idle_turns, respawn, stuck_runs};
use super::wording::{About, Wording};
use super::{
    cycle, futile_fix, no_progress, nothing_new, oscillation, pipeline, refilter, repeat, retry,
    review, same_error,
};
use crate::engine::text::clip;

/// Leaves room for the count, even in a narrow terminal.
const BRIEF_CALL_WIDTH: usize = 60;

/// Whose loop it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Agent,
    Session,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Retry,
    FutileFix,
    SameError,
    Repeat,
    Oscillation,
    NoProgress,
    NothingNew,
    StuckRuns,
    Respawn,
    IdleTurns,
    Compaction,
}

impl Rule {
    pub const ALL: [Self; 11] = [
        Self::Retry,
        Self::FutileFix,
        Self::SameError,
        Self::Repeat,
        Self::Oscillation,
        Self::NoProgress,
        Self::NothingNew,
        Self::StuckRuns,
        Self::Respawn,
        Self::IdleTurns,
        Self::Compaction,
    ];

    fn about(self) -> About {
        match self {
            Self::Retry => retry::ABOUT,
            Self::FutileFix => futile_fix::ABOUT,
            Self::SameError => same_error::ABOUT,
            Self::Repeat => repeat::ABOUT,
            Self::Oscillation => oscillation::ABOUT,
            Self::NoProgress => no_progress::ABOUT,
            Self::NothingNew => nothing_new::ABOUT,
            Self::StuckRuns => stuck_runs::ABOUT,
            Self::Respawn => respawn::ABOUT,
            Self::IdleTurns => idle_turns::ABOUT,
            Self::Compaction => compaction::ABOUT,
        }
    }

    pub fn name(self) -> &'static str {
        self.about().name
    }

    pub fn scope(self) -> Scope {
        match self {
            Self::StuckRuns => Scope::Project,
            Self::Respawn | Self::IdleTurns | Self::Compaction => Scope::Session,
            _ => Scope::Agent,
        }
    }

    /// Whether a streak of this count means that at least two fixes have failed.
    pub fn fixes_failed(self, count: u32) -> bool {
        self.about().fixes_failed_at.is_some_and(|least| count >= least)
    }
}

impl Shape {
    fn row(self) -> (Rule, Wording) {
        match self {
            Self::FailureReturns => (Rule::Oscillation, oscillation::FAILURE_RETURNS),
            Self::FileReturns => (Rule::Oscillation, oscillation::FILE_RETURNS),
            Self::SameFailure => (Rule::FutileFix, futile_fix::SAME_FAILURE),
            Self::SameOutput => (Rule::FutileFix, futile_fix::SAME_OUTPUT),
            Self::SameLog => (Rule::FutileFix, pipeline::SAME_LOG),
            Self::Retry => (Rule::Retry, retry::RETRY),
            Self::SameError => (Rule::SameError, same_error::SAME_ERROR),
            Self::SameResult => (Rule::Repeat, repeat::SAME_RESULT),
            Self::Cycle => (Rule::Repeat, cycle::CYCLE),
            Self::Poll => (Rule::Repeat, repeat::POLL),
            Self::NoProgress => (Rule::NoProgress, no_progress::NO_PROGRESS),
            Self::EndlessReview => (Rule::NoProgress, review::ENDLESS_REVIEW),
            Self::NothingFound => (Rule::NothingNew, nothing_new::NOTHING_FOUND),
            Self::Refiltered => (Rule::NothingNew, refilter::REFILTERED),
            Self::NothingNew => (Rule::NothingNew, nothing_new::NOTHING_NEW),
            Self::FailingRuns => (Rule::StuckRuns, stuck_runs::SAME_FAILURE),
            Self::IdenticalRuns => (Rule::StuckRuns, stuck_runs::SAME_WORK),
            Self::FailingSubagents => (Rule::Respawn, respawn::SAME_FAILURE),
            Self::SubagentBurst => (Rule::Respawn, respawn::BURST),
            Self::NestedSubagents => (Rule::Respawn, respawn::NESTING),
            Self::IdleTurns => (Rule::IdleTurns, idle_turns::IDLE),
            Self::Rereading => (Rule::Compaction, compaction::REREADING),
            Self::NoChange => (Rule::Compaction, compaction::NO_CHANGE),
        }
    }

    pub fn rule(self) -> Rule {
        self.row().0
    }

    pub fn wording(self) -> Wording {
        self.row().1
    }

    pub fn summary(self, call: &str, count: u32) -> String {
        (self.wording().summary)(call, count)
    }

    pub fn brief(self, call: &str, count: u32) -> String {
        let call = clip(call.to_owned(), BRIEF_CALL_WIDTH);
        match self {
            _ if self.rule().scope() != Scope::Agent => self.summary(&call, count),
            Self::SameError => format!("{count} attempts hit the same error"),
            Self::FileReturns => format!("{call} flipped back {count}×"),
            Self::Retry | Self::SameFailure | Self::NoProgress | Self::FailureReturns => {
                format!("{call} failed {count}×")
            }
            _ => format!("{call} repeated {count}×"),
        }
    }
}
