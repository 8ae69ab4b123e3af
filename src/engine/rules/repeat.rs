//! `repeat`: one call, or a short cycle of calls, keeps giving the same results.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{PATIENCE, Streak, Verdict};
use super::tally::{Moment, Tally};
use super::wording::{Advice, NOTHING_TO_LEARN, RuleInfo, Shape, TAKE_ANOTHER_STEP};
use crate::engine::call::{Call, Effect, Hash, Milestone};
use crate::engine::recent::{latest, remember};

pub const INFO: RuleInfo = RuleInfo {
    name: "repeat",
    shapes: &[&SAME_RESULT, &CYCLE, &POLL],
    advises_by_class: true,
    remedy: TAKE_ANOTHER_STEP,
    ..RuleInfo::PLAIN
};
const SAME_RESULT: Shape = Shape {
    name: "same-result",
    summary: "`{call}` gave the same result {times}",
    brief: Some("{call} repeated {count}×"),
    advice: NOTHING_TO_LEARN,
};
const CYCLE: Shape = Shape {
    name: "cycle",
    summary: "a cycle of calls with `{call}` went round {times} with the same results",
    brief: Some("a cycle with {call} went round {count}×"),
    advice: NOTHING_TO_LEARN,
};
const POLL: Shape = Shape {
    name: "poll",
    summary: "`{call}` showed no change in {count} rounds of waiting",
    brief: Some("{call} showed no change {count}×"),
    advice: Advice {
        model: "Check that what you are waiting for is still alive. Wait longer between looks, or \
            tell the user what is holding you up.",
        person: "What it is waiting for may be stuck.",
    },
};

/// A result is news unless it is among this many recent ones.
const MAX_RESULTS: usize = 12;
/// A longer round is the backstop's.
const MAX_CYCLE: usize = 8;
/// Work in batches goes round in few calls: the next batch, and a look at how it went.
const MAX_BATCH_CYCLE: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeat {
    known: Vec<Hash>,
    /// The successes seen since the last news or change.
    stale: Vec<Stale>,
    changes: u32,
    /// The call before this one was a wait, which makes this one a poll.
    waited: bool,
    cycle: Cycle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stale {
    id: Hash,
    polled: bool,
    doubtful: bool,
    /// Other calls in the same messages have brought news.
    beside_news: bool,
    acts: bool,
    tally: Tally,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Cycle {
    recent: Vec<Hash>,
    /// At index `n`: for how many calls running each has equalled the one `n + 1` before it.
    matches: [u32; MAX_CYCLE],
    step: u32,
    /// The steps of the latest call that may have done new work, and of the latest that failed.
    acted_at: Option<u32>,
    failed_at: Option<u32>,
}

/// It is a command that does more than look, and may do new work under the same answer.
fn acts(call: &Call) -> bool {
    call.effect > Effect::Look && !call.on_file()
}

impl Rule for Repeat {
    fn see_call(&mut self, SeenCall { call, siblings, at, .. }: SeenCall) {
        self.cycle.see(call, at);
        let id = call.with_outcome();
        if self.changes != at.before.certain {
            self.stale.clear();
        } else if !self.known.contains(&id) {
            // What is asked for beside a call was no reason to make that call again.
            self.stale.retain(|stale| siblings.iter().any(|it| it.with_outcome() == stale.id));
            self.stale.iter_mut().for_each(|stale| stale.beside_news = true);
        } else if at.after.certain != at.before.certain {
            self.stale.retain(|stale| stale.id == id);
        }
        latest(&mut self.known, MAX_RESULTS, |known| *known == id, || id);
        if call.failure().is_none() {
            let new = || Stale { id, ..Stale::default() };
            let stale = latest(&mut self.stale, MAX_RESULTS, |stale| stale.id == id, new);
            stale.polled |= call.waits || (self.waited && stale.tally.count > 0);
            stale.doubtful = call.doubtful;
            stale.acts = acts(call);
            stale.tally.add(at);
        }
        self.changes = at.after.certain;
        self.waited = call.waits;
    }

    fn see_milestone(&mut self, _: Milestone) {
        self.cycle = Cycle::default();
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        // Looks that share a stretch with a wait are part of the same poll.
        let waiting = self.stale.iter().any(|stale| stale.polled && stale.tally.count > 1);
        let doubtful = self.stale.iter().any(|stale| stale.doubtful && stale.tally.count > 1);
        let streak = |stale: &Stale| {
            let (shape, limit, verdict) = if waiting {
                (&POLL, PATIENCE * threshold, Verdict::Advisory)
            } else if doubtful {
                (&SAME_RESULT, PATIENCE * threshold, Verdict::Doubtful)
            } else {
                (&SAME_RESULT, threshold + 1, Verdict::doubtful_if(stale.beside_news || stale.acts))
            };
            Streak { shape, tally: stale.tally, limit, verdict }
        };
        self.stale.iter().map(streak).chain(self.cycle.streak(threshold)).collect()
    }
}

impl Cycle {
    fn see(&mut self, call: &Call, at: Moment) {
        // A round that may be deliberate is a poll, or the backstop's.
        if call.doubtful || call.waits {
            return *self = Self::default();
        }
        let id = call.with_outcome();
        let siblings = at.step.saturating_sub(at.attempt) as usize;
        if self.recent.iter().rev().take(siblings).any(|sibling| *sibling == id) {
            return;
        }
        for (back, run) in self.matches.iter_mut().enumerate() {
            let is_same = self.recent.iter().rev().nth(back) == Some(&id);
            *run = if is_same { run.saturating_add(1) } else { 0 };
        }
        remember(&mut self.recent, MAX_CYCLE, id);
        self.step = at.step;
        if call.failure().is_some() {
            self.failed_at = Some(at.step);
        } else if acts(call) {
            self.acted_at = Some(at.step);
        }
    }

    fn streak(&self, threshold: u32) -> Option<Streak> {
        // The length that explains the most calls. One call on its own is for the other rules.
        let lengths = (1..).zip(self.matches).filter(|(length, run)| run >= length);
        let (length, run): (u32, u32) = lengths
            .max_by_key(|&(length, run)| (run + length, std::cmp::Reverse(length)))
            .filter(|(length, _)| *length > 1)?;
        let tally = Tally {
            count: run / length + 1,
            first: (self.step + 1).saturating_sub(run + length),
            last: self.step,
        };
        let has = |step: Option<u32>| step >= Some(tally.first);
        let verdict = Verdict::doubtful_if(
            length <= MAX_BATCH_CYCLE && has(self.acted_at) && !has(self.failed_at),
        );
        Some(Streak { shape: &CYCLE, tally, limit: threshold, verdict })
    }
}
