//! `nothing-new`: a stretch of calls changes nothing, and brings only what the agent has seen.

use serde::{Deserialize, Serialize};

use super::seen::{LastSeen, Seen};
use crate::engine::call::{Answer, Call, Change, Effect, Fingerprint, Hash, is_landmark};
use crate::engine::recent::latest;
use crate::engine::rules::moment::Moment;
use crate::engine::rules::streak::{PATIENCE, Streak, Verdict};
use crate::engine::rules::tally::Tally;
use crate::engine::rules::wording::{Advice, NOTHING_TO_LEARN, Precedence, Shape};

pub const NOTHING_NEW: Shape = Shape {
    name: "nothing-new",
    summary: |call, count| format!("{count} calls brought nothing new, the latest being `{call}`"),
    brief: Some(|_, count| format!("{count} calls brought nothing new")),
    advice: NOTHING_TO_LEARN,
    precedence: Precedence::Shape,
};
pub const NOTHING_FOUND: Shape = Shape {
    name: "nothing-found",
    summary: |call, count| {
        format!("{count} looks for one thing came back empty, the latest being `{call}`")
    },
    brief: Some(|_, count| format!("{count} looks for one thing came back empty")),
    advice: Advice {
        model: "Rewording this will not help. Check the call itself for a slip, and that its \
            source holds anything at all. Then look elsewhere, or take it that nothing is there.",
        person: "It keeps asking a source that gives nothing.",
    },
    precedence: Precedence::Shape,
};

/// A call takes up to four entries, so a round of 48 calls is still seen to be one.
const CALL_MEMORY: usize = 192;
const LINE_MEMORY: usize = 384;
/// Going back to something is how an agent finds its place again, so each thing that it goes back
/// to allows this many more calls.
const FREE_RETURNS: u32 = 2;
/// An answer is about the same thing as those before it if they hold one in this many of its lines.
const OVERLAP_SHARE: usize = 4;
/// A long file is remembered by its landmarks alone. This many of them vouch for an excerpt.
const VOUCHING_LANDMARKS: usize = 2;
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
    /// That file too, but only until the agent has read it back once.
    unread_draft: Option<Hash>,
    /// The page that the latest click or key press showed.
    page: Option<Hash>,
    /// The empty answers about each topic.
    fruitless: Vec<(Hash, Tally)>,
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
            Gain::News => self.end_stretch(),
            Gain::Unknown => {}
            Gain::Return => {
                self.stretch.subjects = self.stretch.subjects.saturating_add(1);
                self.stretch.tally.add(at);
            }
            Gain::Repetition => self.stretch.tally.add(at),
        }
        self.fruitless.retain(|(_, tally)| at.attempt.saturating_sub(tally.last) <= NEAR);
        if call.waits {
            self.fruitless.clear();
        } else if let Some(Answer::Empty(Some(topic))) = call.answer {
            let new = || (topic, Tally::default());
            latest(&mut self.fruitless, MAX_TOPICS, |(known, _)| *known == topic, new).1.add(at);
        }
    }

    /// After a commit, an empty `git status` is an answer about another tree.
    pub fn forget_empty_answers(&mut self) {
        self.fruitless.clear();
    }

    fn end_stretch(&mut self) {
        self.stretch = Stretch::default();
        self.calls.mark();
        self.lines.mark();
    }

    fn weigh(&mut self, call: &Call) -> Gain {
        if call.effect == Effect::Change {
            return self.weigh_change(call);
        }
        let (lines, stands_alone): (&[Fingerprint], bool) = match &call.answer {
            // Time passing is a change, and polls have a rule of their own.
            _ if call.waits => return Gain::News,
            Some(Answer::Filler) => return Gain::Repetition,
            // A click's answer says nothing. The look that follows it does.
            Some(Answer::Receipt(None)) => return Gain::Unknown,
            Some(Answer::Receipt(page)) => return self.weigh_page(*page),
            // Reading a draft back is part of drafting.
            _ if call.file.is_some() && call.file == self.unread_draft.take() => {
                return Gain::Unknown;
            }
            Some(Answer::Found(lines) | Answer::Excerpt(lines)) => (lines, true),
            Some(Answer::Printed(lines)) => (lines, false),
            Some(Answer::Empty(_) | Answer::Refused(_) | Answer::Overwritten) | None => {
                (&[], false)
            }
        };
        let question = call.key.and(call.view);
        let ran = self.calls.see(call.key.fingerprint(), CALL_MEMORY);
        let asked = self.calls.see(question.fingerprint(), CALL_MEMORY);
        let answered = self.calls.see(question.and(call.with_outcome()).fingerprint(), CALL_MEMORY);
        let mut seen = self.lines.see_all(lines, LINE_MEMORY);
        let landmarks = lines.partition_point(|line| is_landmark(*line));
        if matches!(call.answer, Some(Answer::Excerpt(_))) && landmarks >= VOUCHING_LANDMARKS {
            seen.truncate(landmarks);
        }
        let known = !seen.is_empty()
            && !seen.contains(&LastSeen::Never)
            && (stands_alone || ran != LastSeen::Never);
        let in_stretch = seen.iter().filter(|last| **last == LastSeen::SinceMark).count();
        let overlaps = in_stretch > 0 && in_stretch * OVERLAP_SHARE >= seen.len();
        // Another window on a file that the stretch has been to is the same subject.
        let revisits = call.file.is_some_and(|file| {
            self.calls.see(file.fingerprint(), CALL_MEMORY) == LastSeen::SinceMark
        });
        let overlaps = overlaps || revisits;
        let is_read = call.on_file() && call.change != Change::Failed;
        match (asked, answered) {
            (LastSeen::Never, _) if !known => Gain::News,
            (LastSeen::Never, _) if overlaps || ran == LastSeen::SinceMark => Gain::Repetition,
            (LastSeen::Never, _) => Gain::Return,
            // The same question has another answer, however little of it differs.
            (_, LastSeen::Never) => Gain::News,
            // A read that the host declines to repeat is still a read.
            _ if call.doubtful || (call.failure().is_some() && !is_read) => Gain::Unknown,
            (_, LastSeen::BeforeMark) if !overlaps => Gain::Return,
            _ => Gain::Repetition,
        }
    }

    fn weigh_page(&mut self, page: Option<Hash>) -> Gain {
        if std::mem::replace(&mut self.page, page) != page {
            return Gain::News;
        }
        self.stretch.acts = true;
        Gain::Repetition
    }

    fn weigh_change(&mut self, call: &Call) -> Gain {
        let file = match (&call.answer, &call.files[..]) {
            (Some(Answer::Overwritten), [file]) => Some(Hash::of(file)),
            _ => None,
        };
        self.unread_draft = file;
        if std::mem::replace(&mut self.overwritten, file) != file || file.is_none() {
            return Gain::News;
        }
        self.stretch.acts = true;
        Gain::Repetition
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        let Stretch { tally, subjects, acts } = self.stretch;
        let allowed = threshold.saturating_add(FREE_RETURNS.saturating_mul(subjects.max(1)));
        let limit = if acts { allowed.max(PATIENCE * threshold) } else { allowed };
        let verdict = Verdict::Doubtful;
        let fruitless = self.fruitless.iter().map(move |&(_, tally)| Streak {
            shape: &NOTHING_FOUND,
            tally,
            limit: threshold + FREE_RETURNS,
            verdict,
        });
        fruitless.chain([Streak { shape: &NOTHING_NEW, tally, limit, verdict }])
    }
}
