//! `repeat`, for several calls: a short cycle goes round with every result unchanged.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::recent::remember;
use crate::engine::rules::moment::Moment;
use crate::engine::rules::streak::{Streak, Verdict};
use crate::engine::rules::tally::Tally;
use crate::engine::rules::wording::{NOTHING_TO_LEARN, Precedence, Shape};
use crate::engine::text::counted;

pub const CYCLE: Shape = Shape {
    name: "cycle",
    summary: |call, count| {
        let times = counted(count, "time");
        format!("a cycle of calls with `{call}` went round {times} with the same results")
    },
    brief: Some(|call, count| format!("a cycle with {call} went round {count}×")),
    advice: NOTHING_TO_LEARN,
    precedence: Precedence::Class,
};

const MAX_LENGTH: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycle {
    recent: Vec<Hash>,
    /// At index `n`: for how many calls running each has equalled the one `n + 1` before it.
    matches: [u32; MAX_LENGTH],
    step: u32,
    last_failure: Option<u32>,
    last_doubt: Option<u32>,
}

impl Cycle {
    pub fn see(&mut self, call: &Call, at: Moment) {
        let id = call.with_outcome();
        let siblings = at.step.saturating_sub(at.attempt) as usize;
        if self.recent.iter().rev().take(siblings).any(|sibling| *sibling == id) {
            return;
        }
        for (back, run) in self.matches.iter_mut().enumerate() {
            *run = if self.recent.iter().rev().nth(back) == Some(&id) {
                run.saturating_add(1)
            } else {
                0
            };
        }
        remember(&mut self.recent, MAX_LENGTH, id);
        self.step = at.step;
        if call.doubtful || call.waits {
            self.last_doubt = Some(at.step);
        }
        if call.failure().is_some() {
            self.last_failure = Some(at.step);
        }
    }

    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        // The length that explains the most calls. One call on its own is for the other rules.
        let lengths = (1..).zip(self.matches).filter(|(length, run)| run >= length);
        let (length, run): (u32, u32) = lengths
            .max_by_key(|&(length, run)| (run + length, std::cmp::Reverse(length)))
            .filter(|(length, _)| *length > 1)?;
        let within =
            |step: Option<u32>| step.is_some_and(|step| self.step.saturating_sub(step) < length);
        let doubtful = within(self.last_doubt);
        // A round that may be deliberate and has no failure in it is a poll, or the backstop's.
        if doubtful && !within(self.last_failure) {
            return None;
        }
        let tally = Tally {
            count: run / length + 1,
            first: (self.step + 1).saturating_sub(run + length),
            last: self.step,
        };
        Some(Streak {
            shape: &CYCLE,
            tally,
            limit: threshold,
            verdict: Verdict::doubtful_if(doubtful),
        })
    }
}
