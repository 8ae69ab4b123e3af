//! `nothing-new`: a stretch of calls changes nothing, and brings only what the agent has seen.

mod fruitless;
mod seen;

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{PATIENCE, Streak, Verdict};
use super::tally::Tally;
use super::wording::{NOTHING_TO_LEARN, RuleInfo, Shape, TAKE_ANOTHER_STEP};
use crate::engine::call::{Answer, Call, Effect, Fingerprint, Hash, is_landmark};
use fruitless::Fruitless;
use seen::{LastSeen, Seen};

pub const INFO: RuleInfo = RuleInfo {
    name: "nothing-new",
    shapes: &[&fruitless::NOTHING_FOUND, &fruitless::REFILTERED, &NOTHING_NEW],
    remedy: TAKE_ANOTHER_STEP,
    ..RuleInfo::PLAIN
};
const NOTHING_NEW: Shape = Shape {
    name: "nothing-new",
    summary: "{count} calls brought nothing new, the latest being `{call}`",
    brief: Some("{count} calls brought nothing new"),
    advice: NOTHING_TO_LEARN,
};

/// A call takes up to three entries, so a round of 48 calls is still seen to be one.
const CALL_MEMORY: usize = 144;
const LINE_MEMORY: usize = 384;
/// Going back to something is how an agent finds its place again, so each thing that it goes back
/// to allows this many more calls.
const FREE_RETURNS: u32 = 2;
/// An answer is about the same thing as those before it if they hold one in this many of its lines.
const OVERLAP_SHARE: usize = 4;
/// A long file is remembered by its landmarks alone. This many of them vouch for an excerpt.
const VOUCHING_LANDMARKS: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NothingNew {
    calls: Seen,
    lines: Seen,
    stretch: Stretch,
    /// The count of changes after the latest call.
    changes: u32,
    /// The file that the latest change wrote whole, or the page that the latest click showed.
    last_act: Option<Hash>,
    /// Such a file, until the agent has read it back once.
    unread_draft: Option<Hash>,
    fruitless: Fruitless,
}

/// The calls since the last news or change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stretch {
    tally: Tally,
    /// How many different things they went back to.
    subjects: u32,
    /// Some of them wrote a file anew or gave input, which may do more than the answers show.
    acts: bool,
}

/// What a call adds to what the agent knows.
enum Gain {
    News,
    /// It is for another rule to judge, and neither ends a stretch nor adds to it.
    Unknown,
    /// It goes back to something for the first time in this stretch.
    Return,
    Repetition,
}

impl Rule for NothingNew {
    fn see_call(&mut self, SeenCall { call, at, .. }: SeenCall) {
        if self.changes != at.before.certain {
            self.end_stretch();
            self.last_act = None;
        }
        // After a change, a commit or a wait, the same question may have another answer.
        if self.changes != at.after.certain || call.milestone.is_some() || call.waits {
            self.fruitless = Fruitless::default();
        } else {
            self.fruitless.see(call, at, || self.lines.is_news(call));
        }
        self.changes = at.after.certain;
        match self.weigh(call) {
            Gain::News => self.end_stretch(),
            Gain::Unknown => {}
            Gain::Return => {
                self.stretch.subjects = self.stretch.subjects.saturating_add(1);
                self.stretch.tally.add(at);
            }
            Gain::Repetition => self.stretch.tally.add(at),
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let Stretch { tally, subjects, acts } = self.stretch;
        let allowed = threshold.saturating_add(FREE_RETURNS.saturating_mul(subjects.max(1)));
        let limit = if acts { allowed.max(PATIENCE * threshold) } else { allowed };
        let stretch = Streak { shape: &NOTHING_NEW, tally, limit, verdict: Verdict::Doubtful };
        self.fruitless.streaks(threshold).chain([stretch]).collect()
    }
}

impl NothingNew {
    pub fn shows_news(&self, call: &Call) -> bool {
        self.lines.is_news(call)
    }

    fn end_stretch(&mut self) {
        self.stretch = Stretch::default();
        self.calls.mark();
        self.lines.mark();
    }

    fn weigh(&mut self, call: &Call) -> Gain {
        if call.effect == Effect::Change {
            let is_whole = call.answer == Some(Answer::Overwritten) && call.files.len() == 1;
            self.unread_draft = call.files.first().filter(|_| is_whole).map(Hash::of);
            return self.weigh_act(self.unread_draft);
        }
        let lines: &[Fingerprint] = match &call.answer {
            // Time passing is a change, and polls have a rule of their own.
            _ if call.waits => return Gain::News,
            Some(Answer::Filler) => return Gain::Repetition,
            // A click's answer says nothing. The look that follows it does.
            Some(Answer::Receipt(None)) => return Gain::Unknown,
            Some(Answer::Receipt(page)) => return self.weigh_act(*page),
            // Reading a draft back is part of drafting.
            _ if call.file.is_some() && call.file == self.unread_draft.take() => {
                return Gain::Unknown;
            }
            Some(Answer::Found(lines) | Answer::Excerpt(lines) | Answer::Printed(lines)) => lines,
            _ => &[],
        };
        let question = call.key.and(call.view);
        let asked = self.calls.see(question.fingerprint(), CALL_MEMORY);
        let answered = self.calls.see(question.and(call.with_outcome()).fingerprint(), CALL_MEMORY);
        let mut seen = self.lines.see_all(lines, LINE_MEMORY);
        let landmarks = lines.partition_point(|line| is_landmark(*line));
        if matches!(call.answer, Some(Answer::Excerpt(_))) && landmarks >= VOUCHING_LANDMARKS {
            seen.truncate(landmarks);
        }
        // What an action printed says something only of the call that gave it.
        let stands_alone = !matches!(call.answer, Some(Answer::Printed(_)));
        let known = stands_alone && !seen.is_empty() && !seen.contains(&LastSeen::Never);
        let in_stretch = seen.iter().filter(|last| **last == LastSeen::SinceMark).count();
        let overlaps = in_stretch > 0 && in_stretch * OVERLAP_SHARE >= seen.len();
        // Another window on a file that the stretch has been to is the same subject.
        let revisits = call.file.is_some_and(|file| {
            self.calls.see(file.fingerprint(), CALL_MEMORY) == LastSeen::SinceMark
        });
        let overlaps = overlaps || revisits;
        match (asked, answered) {
            (LastSeen::Never, _) if !known => Gain::News,
            (LastSeen::Never, _) if overlaps => Gain::Repetition,
            (LastSeen::Never, _) => Gain::Return,
            // The same question has another answer, however little of it differs.
            (_, LastSeen::Never) => Gain::News,
            // A read that the host declines to repeat is still a read.
            _ if call.doubtful || (call.failure().is_some() && !call.is_a_read()) => Gain::Unknown,
            (_, LastSeen::BeforeMark) if !overlaps => Gain::Return,
            _ => Gain::Repetition,
        }
    }

    fn weigh_act(&mut self, subject: Option<Hash>) -> Gain {
        if std::mem::replace(&mut self.last_act, subject) != subject || subject.is_none() {
            return Gain::News;
        }
        self.stretch.acts = true;
        Gain::Repetition
    }
}
