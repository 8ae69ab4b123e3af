//! `idle-turns`: a Stop hook, a goal or a teammate keeps forcing turns that change nothing and
//! learn nothing.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{PATIENCE, Streak, Verdict};
use super::wording::{Advice, Course, Precedence, Remedy, RuleInfo, Shape};
use crate::engine::call::{Call, Hash};
use crate::engine::event::TurnEnd;
use crate::engine::recent::latest;
use crate::engine::record::{experience, made_a_change};

pub const INFO: RuleInfo = RuleInfo {
    name: "idle-turns",
    shapes: &[&IDLE],
    remedy_without_call: Some(Remedy {
        course: Course::Reshape,
        reason: "a hook, a goal or a teammate asks for something that the agent cannot give",
        next_action: "Make the condition that sends the agent back one it can meet, or remove it.",
    }),
    ..RuleInfo::PLAIN
};
const IDLE: Shape = Shape {
    name: "idle-turns",
    summary: |_, count| {
        format!("{count} forced turns in a row changed nothing and learned nothing")
    },
    brief: None,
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
    gain: Gain,
    /// Another agent's message started the turn under way.
    messaged: bool,
    /// The idle turns in a row: all, those that were no poll, and those with no excuse at all.
    count: u32,
    without_waiting: u32,
    certain: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Gain {
    #[default]
    Nothing,
    /// It repeated a change, or only answered a new message.
    Doubtful,
    Waiting,
    Progress,
}

impl Rule for IdleTurns {
    fn see(&mut self, happening: Happening) {
        match happening {
            Happening::Call { call, .. } => self.see_work(call),
            // No rule may count that call, so its turn is not idle.
            Happening::IgnoredCall => self.gain = Gain::Progress,
            Happening::Message(digest) => self.message_arrived(digest),
            Happening::TurnEnded(end) => self.turn_ended(end),
            _ => {}
        }
    }

    fn start_afresh(&mut self) {
        *self = Self { known: std::mem::take(&mut self.known), ..Self::default() };
    }

    /// It stops as soon as it is certain: the model was trying to stop anyway, and cannot be warned
    /// at a turn's end without forcing one more.
    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let patience = threshold * PATIENCE;
        let verdict = if self.certain >= threshold || self.without_waiting >= patience * PATIENCE {
            Verdict::Runaway
        } else if self.count >= patience {
            Verdict::Advisory
        } else {
            return Vec::new();
        };
        vec![Streak::of(&IDLE, self.count, threshold, verdict)]
    }
}

impl IdleTurns {
    fn see_work(&mut self, call: &Call) {
        let gain = if self.learn(experience(call)) {
            Gain::Progress
        } else if call.waits {
            Gain::Waiting
        } else if made_a_change(call) {
            Gain::Doubtful
        } else {
            Gain::Nothing
        };
        self.gain = self.gain.max(gain);
    }

    fn message_arrived(&mut self, digest: Hash) {
        self.messaged = true;
        if self.learn(digest) {
            self.gain = self.gain.max(Gain::Doubtful);
            self.certain = 0;
        }
    }

    fn turn_ended(&mut self, end: &TurnEnd) {
        let mut gain = std::mem::take(&mut self.gain);
        // Parking would cut that work short.
        if end.background_work {
            gain = gain.max(Gain::Doubtful);
        }
        let messaged = std::mem::take(&mut self.messaged);
        if gain == Gain::Progress || !(end.forced || messaged) {
            return self.start_afresh();
        }
        self.count += 1;
        self.without_waiting += u32::from(gain < Gain::Waiting);
        self.certain += u32::from(gain == Gain::Nothing);
    }

    /// Says whether it was new.
    fn learn(&mut self, seen: Hash) -> bool {
        let is_new = !self.known.contains(&seen);
        latest(&mut self.known, MAX_KNOWN, |known| *known == seen, || seen);
        is_new
    }
}
