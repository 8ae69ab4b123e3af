//! `retry`: the same call fails again and again.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::Tally;
use super::wording::{CHANGE_APPROACH, Precedence, RuleInfo, Shape};
use crate::engine::call::{Call, Class, ErrorLine, Hash, Label, Milestone};
use crate::engine::record::Changes;

pub const INFO: RuleInfo = RuleInfo { name: "retry", shapes: &[&RETRY], ..RuleInfo::PLAIN };
pub const RETRY: Shape = Shape {
    name: "retry",
    summary: |call, count| match count {
        1 => format!("`{call}` failed"),
        _ => format!("`{call}` failed {count} times in a row"),
    },
    brief: Some(|call, count| format!("{call} failed {count}×")),
    advice: CHANGE_APPROACH,
    precedence: Precedence::Class,
};

/// After this many other successes in a row, the agent has moved on.
const SUCCESSES_THAT_END_IT: u32 = 5;
/// A terminal failure cannot go away by itself, so one unchanged retry is already too many.
const TERMINAL_LIMIT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Retry(pub Option<FailingCall>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailingCall {
    pub key: Hash,
    pub tally: Tally,
    pub call: Label,
    pub error: ErrorLine,
    pub class: Class,
    pub changes: Changes,
    view: Hash,
    signature: Hash,
    successes: u32,
    hopeless: bool,
    /// The agent has waited since the latest attempt.
    #[serde(default)]
    waited: bool,
    /// The latest attempt followed a wait, or may be deliberate for another reason.
    #[serde(default)]
    doubtful: bool,
    /// The latest two attempts failed alike.
    #[serde(default)]
    steady: bool,
}

impl Rule for Retry {
    fn see_call(&mut self, SeenCall { call, siblings, run, at, .. }: SeenCall) {
        if run.is_some_and(|run| run.advanced) {
            self.0.take_if(|failing| failing.key == call.key);
        }
        if !run.is_some_and(|run| run.diagnostic) {
            see(&mut self.0, call, siblings, at);
        }
    }

    fn see_milestone(&mut self, _: Milestone) {
        self.0 = None;
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        self.0.iter().map(|failing| failing.streak(threshold)).collect()
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}

fn see(streak: &mut Option<FailingCall>, call: &Call, siblings: &[Call], at: Moment) {
    let own = streak.take_if(|retry| retry.key == call.key);
    if let Some(retry) = streak {
        // What runs beside the streak's call neither ends nor replaces it.
        if siblings.iter().any(|sibling| sibling.key == retry.key && sibling.ran()) {
            return;
        }
        retry.waited |= call.waits;
        retry.successes += u32::from(!call.waits);
    }
    let Some(failure) = call.failure() else {
        streak.take_if(|retry| retry.successes >= SUCCESSES_THAT_END_IT);
        return;
    };
    let steady = own.as_ref().is_some_and(|earlier| earlier.signature == failure.signature);
    let doubtful = call.doubtful || own.as_ref().is_some_and(|earlier| earlier.waited);
    let (mut tally, mut hopeless) = (Tally::start(at), false);
    if let Some(earlier) = own {
        let changed = earlier.changes != at.before;
        // Another filter shows another part of the output, which is news rather than a retry.
        let same_view = earlier.view == call.view;
        let is_retry = match (steady, earlier.changes.certain != at.before.certain) {
            // No edit is meant to make a read work, so the agent has been at other things.
            (true, true) => same_view && !call.is_a_read(),
            (true, false) => true,
            // When a steady error gives way to another, something is happening on the other side.
            (false, _) => same_view && !changed && !earlier.steady,
        };
        if is_retry {
            tally = earlier.tally;
            tally.add(at);
            hopeless = failure.class == Class::Terminal && (earlier.hopeless || !changed);
        }
    }
    *streak = Some(FailingCall {
        key: call.key,
        tally,
        call: call.label.clone(),
        error: failure.error.clone(),
        class: failure.class,
        changes: at.after,
        view: call.view,
        signature: failure.signature,
        successes: 0,
        hopeless,
        waited: false,
        doubtful,
        steady,
    });
}

impl FailingCall {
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
