//! `nothing-new`: a stretch of calls changes nothing, and brings only what the agent has seen.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::recent::latest;
use super::seen::{LastSeen, Seen};
use super::streak::{Certainty, PATIENCE, Shape, Streak};
use super::tally::Tally;
use super::wording::{About, Advice, NOTHING_TO_LEARN, Precedence, Wording};
use crate::call::{Answer, Call, Effect, Fingerprint, Hash};

pub const ABOUT: About = About { name: "nothing-new", fixes_failed_at: None };
pub const NOTHING_NEW: Wording = Wording {
    summary: |call, count| format!("{count} calls brought nothing new, the latest being `{call}`"),
    advice: NOTHING_TO_LEARN,
    precedence: Precedence::Shape,
};
pub const NOTHING_FOUND: Wording = Wording {
    summary: |call, count| {
        format!("{count} looks for one thing came back empty, the latest being `{call}`")
    },
    advice: Advice {
        model: "Rewording this will not help. Check the call itself for a slip, and that its \
            source holds anything at all. Then look elsewhere, or take it that nothing is there.",
        person: "It keeps asking a source that gives nothing.",
    },
    precedence: Precedence::Shape,
};

/// A call takes up to three entries, so a round of 48 calls is still seen to be one.
const CALL_MEMORY: usize = 144;
const LINE_MEMORY: usize = 256;
/// Going back to something is how an agent finds its place again, so each thing that it goes back
/// to allows this many more calls.
const FREE_RETURNS: u32 = 2;
/// An answer is about the same thing as those before it if they hold one in this many of its lines.
const OVERLAP_SHARE: usize = 4;
/// An answer of no more lines than this only says that an input was made.
const RECEIPT_LINES: usize = 3;
const MAX_TOPICS: usize = 3;
/// Empty answers that are more calls apart than this are separate searches.
const NEAR: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Novelty {
    calls: Seen,
    lines: Seen,
    stretch: Stretch,
    /// The count of changes after the latest call.
    changes: u32,
    /// The file that the latest change wrote whole.
    overwritten: Option<Hash>,
    fruitless: Vec<(Hash, Tally)>,
}

/// The calls since the last news or change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stretch {
    tally: Tally,
    /// How many different things they went back to.
    subjects: u32,
    /// Some of them wrote a file anew, which may be drafting.
    drafts: bool,
}

enum Worth {
    News,
    /// It is for another rule to judge, and neither ends a stretch nor adds to it.
    Unknown,
    /// It goes back to something for the first time in this stretch.
    Return,
    Repetition,
}

impl Novelty {
    pub fn see(&mut self, call: &Call, at: Moment) {
        if self.changes != at.before.certain {
            self.end_stretch();
            self.overwritten = None;
        }
        if self.changes != at.after.certain {
            self.fruitless.clear();
        }
        self.changes = at.after.certain;
        match self.weigh(call) {
            Worth::News => self.end_stretch(),
            Worth::Unknown => {}
            Worth::Return => {
                self.stretch.subjects = self.stretch.subjects.saturating_add(1);
                self.stretch.tally.add(at);
            }
            Worth::Repetition => self.stretch.tally.add(at),
        }
        self.fruitless.retain(|(_, tally)| at.attempt.saturating_sub(tally.last) <= NEAR);
        if call.waits {
            self.fruitless.clear();
        } else if let Some(Answer::Empty(Some(topic))) = call.answer {
            let new = || (topic, Tally::default());
            latest(&mut self.fruitless, MAX_TOPICS, |(known, _)| *known == topic, new).1.add(at);
        }
    }

    fn end_stretch(&mut self) {
        self.stretch = Stretch::default();
        self.calls.mark();
        self.lines.mark();
    }

    fn weigh(&mut self, call: &Call) -> Worth {
        if call.effect == Effect::Change {
            return self.weigh_change(call);
        }
        let (lines, stands_alone): (&[Fingerprint], bool) = match &call.answer {
            // Time passing is a change, and polls have a rule of their own.
            _ if call.waits => return Worth::News,
            Some(Answer::Filler) => return Worth::Repetition,
            Some(Answer::Found(lines)) => (lines, true),
            Some(Answer::Printed(lines)) => (lines, false),
            Some(Answer::Empty(_) | Answer::Refused(_) | Answer::Overwritten) | None => {
                (&[], false)
            }
        };
        // A click's answer says nothing. The look that follows it does.
        if call.doubtful && call.check.is_none() && lines.len() <= RECEIPT_LINES {
            return Worth::Unknown;
        }
        let question = call.key.and(call.view);
        let ran = self.calls.see(call.key.fingerprint(), CALL_MEMORY);
        let asked = self.calls.see(question.fingerprint(), CALL_MEMORY);
        let answered = self.calls.see(question.and(call.with_outcome()).fingerprint(), CALL_MEMORY);
        let (mut unseen, mut in_stretch) = (0, 0);
        for line in lines {
            match self.lines.see(*line, LINE_MEMORY) {
                LastSeen::Never => unseen += 1,
                LastSeen::SinceMark => in_stretch += 1,
                LastSeen::BeforeMark => {}
            }
        }
        let known = !lines.is_empty() && unseen == 0 && (stands_alone || ran != LastSeen::Never);
        let overlaps = in_stretch > 0 && in_stretch * OVERLAP_SHARE >= lines.len();
        match (asked, answered) {
            (LastSeen::Never, _) if !known => Worth::News,
            (LastSeen::Never, _) if overlaps || ran == LastSeen::SinceMark => Worth::Repetition,
            (LastSeen::Never, _) => Worth::Return,
            // The same question has another answer, however little of it differs.
            (_, LastSeen::Never) => Worth::News,
            _ if call.doubtful || call.failure().is_some() => Worth::Unknown,
            (_, LastSeen::BeforeMark) if !overlaps => Worth::Return,
            _ => Worth::Repetition,
        }
    }

    fn weigh_change(&mut self, call: &Call) -> Worth {
        let file = match (&call.answer, &call.files[..]) {
            (Some(Answer::Overwritten), [file]) => Some(Hash::of(file)),
            _ => None,
        };
        if std::mem::replace(&mut self.overwritten, file) != file || file.is_none() {
            return Worth::News;
        }
        self.stretch.drafts = true;
        Worth::Repetition
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        let Stretch { tally, subjects, drafts } = self.stretch;
        let allowed = threshold.saturating_add(FREE_RETURNS.saturating_mul(subjects.max(1)));
        let limit = if drafts { allowed.max(PATIENCE * threshold) } else { allowed };
        let certainty = Certainty::Doubtful;
        let fruitless = self.fruitless.iter().map(move |&(_, tally)| Streak {
            shape: Shape::NothingFound,
            tally,
            limit: threshold + FREE_RETURNS,
            certainty,
        });
        fruitless.chain([Streak { shape: Shape::NothingNew, tally, limit, certainty }])
    }
}
