//! `idle-turns`: a Stop hook, a goal, a plugin or a teammate keeps forcing turns that change
//! nothing and learn nothing.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{PATIENCE, Streak, Verdict};
use super::wording::{Advice, Course, Remedy, RuleInfo, Shape};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{FollowUp, TurnEnd};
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
    summary: "{count} forced turns in a row changed nothing and learned nothing",
    brief: None,
    advice: ADVICE,
};

const ADVICE: Advice = Advice {
    model: "Something keeps sending you back. Do what it asks if you can. Otherwise say plainly \
        what is in the way, and send no message that needs an answer.",
    person: "A Stop hook, a goal, a plugin or a teammate will not let it finish: check its \
        condition.",
};

/// A turn of more calls than this is real work, even if it is done again.
const MAX_KNOWN: usize = 16;
/// A model is told to be blocked for this many turns before it may give up a goal.
const GOAL_GRACE: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct IdleTurns {
    /// The latest calls with their results, and the latest messages.
    known: Vec<Hash>,
    /// The most that can be said for the turn under way.
    gain: Gain,
    /// Another agent's message started the turn under way.
    messaged: bool,
    /// That message said something new.
    heard_news: bool,
    /// No prompt has come since the last turn ended.
    unprompted: bool,
    /// A goal started the latest idle turn.
    for_a_goal: bool,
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
    /// It repeated a change, only heard a new message, or only wrote one.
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
            Happening::Prompted => self.unprompted = false,
            // Its end wakes the main thread, with no prompt on some hosts.
            Happening::AgentStopped(_) => self.excuse_turn(),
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
        let limit = if self.for_a_goal { threshold + GOAL_GRACE } else { threshold };
        let verdict = if self.certain >= limit || self.without_waiting >= patience * PATIENCE {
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
        let is_new = self.learn(experience(call));
        // Answering the same message in other words each time is no work.
        let only_answers = call.talks && self.messaged && !self.heard_news;
        let gain = if is_new && only_answers {
            Gain::Doubtful
        } else if is_new {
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
        self.unprompted = false;
        if self.learn(digest) {
            self.heard_news = true;
            self.excuse_turn();
        }
    }

    fn excuse_turn(&mut self) {
        self.gain = self.gain.max(Gain::Doubtful);
        self.certain = 0;
    }

    fn turn_ended(&mut self, end: &TurnEnd) {
        let mut gain = std::mem::take(&mut self.gain);
        // Parking would cut that work short.
        if end.background_work {
            gain = gain.max(Gain::Doubtful);
        }
        let messaged = std::mem::take(&mut self.messaged);
        let is_for_a_goal = self.unprompted && end.follow_up == Some(FollowUp::Goal);
        if gain == Gain::Progress || !(end.forced || messaged || is_for_a_goal) {
            self.start_afresh();
        } else {
            self.count += 1;
            self.without_waiting += u32::from(gain < Gain::Waiting);
            self.certain += u32::from(gain == Gain::Nothing);
            self.for_a_goal = is_for_a_goal && !end.forced;
        }
        self.heard_news = false;
        self.unprompted = true;
    }

    /// Says whether it was new.
    fn learn(&mut self, seen: Hash) -> bool {
        let is_new = !self.known.contains(&seen);
        latest(&mut self.known, MAX_KNOWN, |known| *known == seen, || seen);
        is_new
    }
}
