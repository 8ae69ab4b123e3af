//! `idle-turns`: a Stop hook, a goal or a teammate keeps forcing turns that change nothing and
//! learn nothing.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::event::TurnEnd;
use crate::engine::recent::latest;
use crate::engine::record::{experience, made_a_change};
use crate::engine::rules::Advice;
use crate::engine::rules::streak::PATIENCE;
use crate::engine::rules::streak::{Shape, Streak, Verdict};
use crate::engine::rules::wording::{About, Precedence, Wording};

pub const ABOUT: About = About { name: "idle-turns", fixes_failed_at: None };
pub const IDLE: Wording = Wording {
    summary: |_, count| {
        format!("{count} forced turns in a row changed nothing and learned nothing")
    },
    advice: ADVICE,
    precedence: Precedence::Shape,
};

const ADVICE: Advice = Advice {
    model: "Something keeps sending you back. Do what it asks if you can. Otherwise say plainly \
        what is in the way, and send no message that needs an answer.",
    person: "A Stop hook, a goal or a teammate will not let it finish: check its condition.",
};

/// A turn of more calls than this is real work, even if it is done again.
const MAX_KNOWN: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct IdleTurns {
    /// The latest calls with their results, and the latest messages.
    known: Vec<Hash>,
    /// The most that can be said for the turn under way.
    worth: Worth,
    /// Another agent's message started the turn under way.
    messaged: bool,
    /// The idle turns in a row: all, those that were no poll, and those with no excuse at all.
    count: u32,
    without_waiting: u32,
    certain: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Worth {
    #[default]
    Nothing,
    /// It repeated a change, or only answered a new message.
    Doubtful,
    Waiting,
    Progress,
}

impl IdleTurns {
    pub fn see(&mut self, call: &Call) {
        let worth = if self.learn(experience(call)) {
            Worth::Progress
        } else if call.waits {
            Worth::Waiting
        } else if made_a_change(call) {
            Worth::Doubtful
        } else {
            Worth::Nothing
        };
        self.worth = self.worth.max(worth);
    }

    /// The turn made a call that no rule may count.
    pub fn excuse(&mut self) {
        self.worth = Worth::Progress;
    }

    pub fn message_arrived(&mut self, digest: Hash) {
        self.messaged = true;
        if self.learn(digest) {
            self.worth = self.worth.max(Worth::Doubtful);
            self.certain = 0;
        }
    }

    pub fn turn_ended(&mut self, end: &TurnEnd) {
        let mut worth = std::mem::take(&mut self.worth);
        // Parking would cut that work short.
        if end.background_work {
            worth = worth.max(Worth::Doubtful);
        }
        let messaged = std::mem::take(&mut self.messaged);
        if worth == Worth::Progress || !(end.forced || messaged) {
            return self.start_afresh();
        }
        self.count += 1;
        self.without_waiting += u32::from(worth < Worth::Waiting);
        self.certain += u32::from(worth == Worth::Nothing);
    }

    pub fn start_afresh(&mut self) {
        *self = Self { known: std::mem::take(&mut self.known), ..Self::default() };
    }

    /// It stops as soon as it is certain: the model was trying to stop anyway, and cannot be warned
    /// at a turn's end without forcing one more.
    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        let patience = threshold * PATIENCE;
        let verdict = if self.certain >= threshold || self.without_waiting >= patience * PATIENCE {
            Verdict::Runaway
        } else if self.count >= patience {
            Verdict::Advisory
        } else {
            return None;
        };
        Some(Streak::of(Shape::IdleTurns, self.count, threshold, verdict))
    }

    /// Says whether it was new.
    fn learn(&mut self, seen: Hash) -> bool {
        let is_new = !self.known.contains(&seen);
        latest(&mut self.known, MAX_KNOWN, |known| *known == seen, || seen);
        is_new
    }
}
