//! `backstop`: every call of a long stretch repeats a recent one, with the same result. It knows
//! nothing else of the calls, and so ends the runaways that no other rule has a word for.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::Tally;
use super::wording::{NOTHING_TO_LEARN, RuleInfo, Shape, TAKE_ANOTHER_STEP};
use crate::engine::call::{Effect, Fingerprint};
use crate::engine::recent::latest;
use crate::engine::record::{experience, steady_experience};

pub const INFO: RuleInfo = RuleInfo {
    name: "backstop",
    shapes: &[&ONLY_REPEATS],
    remedy: TAKE_ANOTHER_STEP,
    ..RuleInfo::PLAIN
};
const ONLY_REPEATS: Shape = Shape {
    name: "only-repeats",
    summary: "{count} calls in a row repeated earlier ones with the same results, the latest \
        being `{call}`",
    brief: Some("{count} calls in a row repeated earlier ones"),
    advice: NOTHING_TO_LEARN,
};

/// The longest round that is seen to be one.
const MEMORY: usize = 512;
/// No real run of the five hosts has a stretch of more than 9. A higher threshold raises both.
const WARNS_AT: u32 = 20;
const PARKS_AT: u32 = 60;
const USUAL_THRESHOLD: u32 = 3;
/// Reading many files again in one message, as after a compaction, is not yet going round.
const MOST_IN_A_MESSAGE: u32 = 6;
/// With a failure and this many repeated edits in it, a stretch is no poll even though it waits.
const EDITS_OF_NO_POLL: u32 = 2;
/// A poll may write down what it saw. It does not repeat this many edits from one wait to the next.
const EDITS_BETWEEN_WAITS: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backstop {
    /// The latest different calls, each with its result.
    known: Vec<Fingerprint>,
    stretch: Stretch,
}

/// The calls since the last one that was new.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stretch {
    all: Tally,
    since_wait: Tally,
    /// `all` as it stood at the latest edit, so that a poll after that edit adds nothing.
    up_to_edit: Tally,
    edits: u32,
    edits_since_wait: u32,
    most_edits_between_waits: u32,
    has_failure: bool,
}

impl Rule for Backstop {
    fn see_call(&mut self, SeenCall { call, at, .. }: SeenCall) {
        let result = if call.shows_file { experience(call) } else { steady_experience(call) };
        let seen = result.and(call.view).fingerprint();
        let is_new = !self.known.contains(&seen);
        latest(&mut self.known, MEMORY, |known| *known == seen, || seen);
        let stretch = &mut self.stretch;
        if is_new {
            return *stretch = Stretch::default();
        }
        if at.step - at.attempt < MOST_IN_A_MESSAGE {
            stretch.all.add_call(at);
            stretch.since_wait.add_call(at);
        }
        if call.waits {
            stretch.since_wait = Tally::default();
            stretch.edits_since_wait = 0;
        }
        stretch.has_failure |= call.failure().is_some();
        if call.on_file() && call.effect == Effect::Change {
            stretch.edits = stretch.edits.saturating_add(1);
            stretch.edits_since_wait = stretch.edits_since_wait.saturating_add(1);
            stretch.most_edits_between_waits =
                stretch.most_edits_between_waits.max(stretch.edits_since_wait);
            stretch.up_to_edit = stretch.all;
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let Stretch { since_wait, up_to_edit, edits, has_failure, .. } = self.stretch;
        let is_no_poll = (has_failure && edits >= EDITS_OF_NO_POLL)
            || self.stretch.most_edits_between_waits >= EDITS_BETWEEN_WAITS;
        let tally =
            if is_no_poll && up_to_edit.count > since_wait.count { up_to_edit } else { since_wait };
        let scaled =
            |count: u32| count.saturating_mul(threshold.max(USUAL_THRESHOLD)) / USUAL_THRESHOLD;
        let verdict =
            if tally.count >= scaled(PARKS_AT) { Verdict::Runaway } else { Verdict::Doubtful };
        vec![Streak { shape: &ONLY_REPEATS, tally, limit: scaled(WARNS_AT), verdict }]
    }
}
