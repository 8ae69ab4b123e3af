//! `retry`: the same call fails again and again.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::{Moment, Tally};
use super::wording::{CHANGE_APPROACH, RuleInfo, Shape};
use crate::engine::call::{Call, Class, ErrorLine, Hash, Label, Milestone};
use crate::engine::record::{Changes, Progress};

pub const INFO: RuleInfo =
    RuleInfo { name: "retry", shapes: &[&RETRY], advises_by_class: true, ..RuleInfo::PLAIN };
pub const RETRY: Shape = Shape {
    name: "retry",
    summary: "`{call}` failed{in a row}",
    brief: Some("{call} failed {count}×"),
    advice: CHANGE_APPROACH,
};

/// After this many other successes in a row, the agent has moved on.
const SUCCESSES_THAT_END_IT: u32 = 5;
/// A terminal failure cannot go away by itself, so one unchanged retry is already too many.
const TERMINAL_LIMIT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Retry(pub Option<FailingCall>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailingCall {
    pub key: Hash,
    pub tally: Tally,
    pub call: Label,
    pub error: ErrorLine,
    pub class: Class,
    pub changes: Changes,
    view: Hash,
    signature: Hash,
    /// The length of the shortest output in this streak, through these filters.
    fewest_lines: u32,
    successes: u32,
    hopeless: bool,
    /// The agent has waited since the latest attempt.
    waited: bool,
    /// The latest attempt followed a wait, or may be deliberate for another reason.
    doubtful: bool,
    /// The latest two attempts failed alike.
    steady: bool,
}

impl Rule for Retry {
    fn see_call(&mut self, SeenCall { call, siblings, progress, at, .. }: SeenCall) {
        if progress == Progress::NotSought {
            return;
        }
        let own = self.0.take_if(|failing| failing.key == call.key);
        if let Some(other) = &mut self.0 {
            // What runs beside the streak's call neither ends nor replaces it.
            let is_its_call = |sibling: &Call| sibling.key == other.key && sibling.ran();
            if other.tally.last >= at.attempt || siblings.iter().any(is_its_call) {
                return;
            }
            other.waited |= call.waits;
            other.successes += u32::from(!call.waits);
        }
        self.0.take_if(|other| other.successes >= SUCCESSES_THAT_END_IT);
        let Some(failure) = call.failure() else { return };
        let mut failing = FailingCall {
            key: call.key,
            call: call.label.clone(),
            error: failure.error.clone(),
            class: failure.class,
            changes: at.after,
            view: call.view,
            signature: failure.signature,
            fewest_lines: call.printed_lines,
            doubtful: call.doubtful,
            ..FailingCall::default()
        };
        if let Some(earlier) = own.filter(|_| progress == Progress::None) {
            failing.follow(&earlier, call, at);
        }
        failing.tally.add(at);
        self.0 = Some(failing);
    }

    fn see_milestone(&mut self, _: Milestone) {
        self.0 = None;
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        self.0.iter().map(|failing| failing.streak(threshold)).collect()
    }
}

impl FailingCall {
    /// What the output of a rerun shows, which the signature of its failure does not.
    pub fn progress_in(&self, rerun: &Call, at: Moment, shows_news: impl Fn() -> bool) -> Progress {
        let Some(failure) = rerun.failure() else { return Progress::None };
        // Less output beside one stated error is only a shorter way to it.
        let is_a_list = !failure.tests.is_empty() || failure.root == failure.signature;
        let has_shrunk = is_a_list
            && failure.signature == self.signature
            && rerun.printed_lines < self.fewest_lines;
        match (self.changes.certain != at.before.certain, self.view == rerun.view) {
            // A diff or a list of errors is being worked down.
            (true, true) if has_shrunk => Progress::Made,
            // The agent is reading another part of the output. One part that is shown again, with
            // other timings, keeps its length.
            (false, false) if rerun.printed_lines != self.fewest_lines && shows_news() => {
                Progress::NotSought
            }
            _ => Progress::None,
        }
    }

    /// Carries on the count of the attempt before, if this one is a retry of it.
    fn follow(&mut self, earlier: &Self, call: &Call, at: Moment) {
        self.steady = earlier.signature == self.signature;
        self.doubtful |= earlier.waited;
        let changed = earlier.changes != at.before;
        let same_view = earlier.view == call.view;
        let is_retry = match (self.steady, earlier.changes.certain != at.before.certain) {
            // No edit is meant to make a read work, so the agent has been at other things.
            (true, true) => same_view && !call.is_a_read(),
            (true, false) => true,
            // When a steady error gives way to another, something is happening on the other side.
            (false, _) => same_view && !changed && !earlier.steady,
        };
        if is_retry {
            self.tally = earlier.tally;
            if same_view {
                self.fewest_lines = self.fewest_lines.min(earlier.fewest_lines);
            }
            self.hopeless = self.class == Class::Terminal && !changed;
        }
    }

    fn streak(&self, threshold: u32) -> Streak {
        Streak {
            shape: &RETRY,
            tally: self.tally,
            limit: if self.hopeless { TERMINAL_LIMIT } else { threshold },
            verdict: Verdict::doubtful_if(self.doubtful),
        }
    }

    /// The streak as an incident now, for a retry that is refused before it has run.
    pub fn as_crossed(&self) -> Streak {
        Streak { limit: self.tally.count, verdict: Verdict::Certain, ..self.streak(0) }
    }
}
