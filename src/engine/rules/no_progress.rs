//! `no-progress`: a check keeps failing, in changing ways, and gets no further.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::streak::{PATIENCE, Shape, Streak, Verdict};
use super::tally::Tally;
use super::wording::{About, Advice, Precedence, Wording};
use crate::engine::call::Call;
use crate::engine::record::CheckRun;
use crate::engine::text::counted;

pub const ABOUT: About = About { name: "no-progress", fixes_failed_at: Some(1) };
pub const NO_PROGRESS: Wording = Wording {
    summary: |call, count| {
        let times = counted(count, "time");
        format!("`{call}` failed {times} running with no fall in the number of errors")
    },
    advice: Advice {
        model: "The repair is not converging. Stop patching single errors, work out what they \
            have in common, or tell the user where you are stuck.",
        person: "The repair is not converging.",
    },
    precedence: Precedence::Class,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plateau {
    /// The number of failures in the last run.
    failures: u32,
    most_passes: u32,
    #[serde(default)]
    furthest: u32,
    varied: bool,
    tally: Tally,
}

impl Plateau {
    pub fn see(&mut self, call: &Call, run: CheckRun, at: Moment) {
        if run.diagnostic {
            return;
        }
        let Some(failure) = call.failure() else { return *self = Self::default() };
        let failures = failure.count.unwrap_or(1);
        // A runner that stops at its first failure shows progress only in how far it got.
        let passes = failure.passes.unwrap_or(0);
        let reach = call.reach.unwrap_or(0);
        let further =
            passes > self.most_passes || (failures == self.failures && reach > self.furthest);
        if failures < self.failures || further || run.advanced {
            *self = Self::default();
        }
        self.varied |= self.tally.count > 0 && run.failed_before != Some(failure.signature);
        (self.failures, self.most_passes) = (failures, self.most_passes.max(passes));
        self.furthest = self.furthest.max(reach);
        self.tally.add(at);
    }

    pub fn streak(&self, threshold: u32) -> Streak {
        Streak {
            shape: Shape::NoProgress,
            tally: if self.varied { self.tally } else { Tally::default() },
            limit: PATIENCE * threshold,
            verdict: Verdict::Certain,
        }
    }
}
