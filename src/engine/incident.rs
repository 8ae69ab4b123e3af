//! An incident from its opening to its end, whether it is an agent's, a session's or a project's.

use serde::{Deserialize, Serialize};

use super::call::{Call, Class, Hash, Label};
use super::decision::Decision;
use super::entry::{Cause, Ending, Entry};
use super::record::{Changes, Obstacle};
use super::rules::{Advice, Shape, Streak, Verdict};
use super::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub entry: Entry,
    /// The form of its streak. A stall and a spent budget have none.
    #[serde(default)]
    pub shape: Option<&'static Shape>,
    /// That of its latest round.
    #[serde(default)]
    pub verdict: Verdict,
    /// The count at which it warned, from which parking is reckoned.
    #[serde(default)]
    pub warned_at: u32,
    /// The count at which the model was last told, or 0 if nobody has been told yet.
    #[serde(default)]
    pub told_at: u32,
    #[serde(default)]
    pub dismissed: bool,
    #[serde(default)]
    pub calls: LoopCalls,
}

/// What the gate needs to know of a loop in one agent's calls. Other incidents leave it empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoopCalls {
    /// The calls that make up the loop.
    pub keys: Vec<Hash>,
    /// The step, time and count of changes when the loop last went round.
    pub step: u32,
    pub time: u64,
    pub changes: Changes,
    pub denials: u32,
    /// The last call denied. It is cleared when its model message ends.
    pub denied: Option<Hash>,
}

/// The call that the latest round of a streak was about, and how it failed if it did.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    pub call: Option<&'a Label>,
    failure: Option<(&'a str, Class)>,
}

impl<'a> From<&'a Call> for Subject<'a> {
    fn from(call: &'a Call) -> Self {
        let failure = call.failure().map(|failure| (&*failure.error, failure.class));
        Self { call: Some(&call.label), failure }
    }
}

impl<'a> From<&'a Obstacle> for Subject<'a> {
    fn from(obstacle: &'a Obstacle) -> Self {
        Self { call: Some(&obstacle.call), failure: Some((&obstacle.error, obstacle.class)) }
    }
}

/// A streak as `status` shows it.
#[derive(Clone, Debug, Serialize)]
pub struct LiveStreak {
    #[serde(flatten)]
    pub entry: Entry,
    /// It has crossed its threshold.
    pub open: bool,
    pub dismissed: bool,
    /// What happened, in few enough words for a status line.
    #[serde(skip)]
    pub brief: String,
}

impl Incident {
    /// An incident that counts nothing: a stall, or a spent budget.
    pub fn new(entry: Entry) -> Self {
        Self {
            entry,
            shape: None,
            verdict: Verdict::default(),
            warned_at: 0,
            told_at: 0,
            dismissed: false,
            calls: LoopCalls::default(),
        }
    }

    pub fn open(entry: Entry, streak: Streak, subject: Subject) -> Self {
        let mut incident = Self::new(entry);
        incident.extend(streak, subject);
        incident.warned_at = streak.tally.count;
        incident
    }

    /// Brings it up to date with its streak, and says whether that has gone round again.
    pub fn extend(&mut self, streak: Streak, subject: Subject) -> bool {
        let count = streak.tally.count;
        if self.shape.replace(streak.shape) != Some(streak.shape) {
            // Another form of streak carries the loop on, and its count has another scale.
            self.warned_at = streak.limit;
        }
        self.entry.rule = Cause::Loop(streak.shape.rule());
        self.verdict = streak.verdict;
        if streak.verdict != Verdict::Certain {
            // Rounds that may have been deliberate do not bring the early parking any nearer.
            self.warned_at = self.warned_at.max(count);
        }
        let call = subject.call.map(Label::to_string).unwrap_or_default();
        let summary = streak.shape.summary(&call, count);
        let has_grown = self.entry.summary != summary;
        self.entry.summary = summary;
        self.entry.count = count;
        self.entry.call = call;
        if let Some((error, class)) = subject.failure {
            self.entry.last_error = error.to_owned();
            self.entry.class = class;
        }
        has_grown
    }

    /// Tells the person when it opens, and the model then and each time that its count has doubled.
    /// A session that was `parked` for it tells the person itself. Says whether the model was told.
    pub fn tell(
        &mut self,
        advice: Advice,
        edited: &[&str],
        parked: bool,
        decision: &mut Decision,
    ) -> bool {
        if self.dismissed {
            return false;
        }
        let is_new = self.told_at == 0;
        let is_news = self.entry.count >= self.told_at.saturating_mul(2);
        if is_news {
            self.told_at = self.entry.count;
            decision.model.push(words::to_model_with_files(&self.entry, edited, advice));
        }
        if is_new && !parked {
            decision.person.push(words::to_person(&self.entry, advice));
        }
        if is_new {
            decision.opened.push(self.entry.clone());
        } else if is_news || parked {
            decision.updated.push(self.entry.clone());
        }
        is_news
    }

    /// Notes what became of it while it stays open, and logs that if it is news.
    pub fn mark(&mut self, ending: Ending, decision: &mut Decision) {
        if self.entry.end(ending) {
            decision.updated.push(self.entry.clone());
        }
    }

    /// Hides it, and lets nothing be stopped for it. Says whether it was in view.
    pub fn dismiss(&mut self, decision: &mut Decision) -> bool {
        self.mark(Ending::Dismissed, decision);
        !std::mem::replace(&mut self.dismissed, true)
    }

    pub fn close(mut self, ending: Ending, decision: &mut Decision) {
        self.entry.end(ending);
        decision.updated.push(self.entry);
    }

    pub fn as_streak(&self) -> LiveStreak {
        let entry = self.entry.clone();
        let brief = match self.shape {
            Some(shape) => shape.brief(&entry.call, entry.count),
            None => entry.summary.clone(),
        };
        LiveStreak { entry, open: true, dismissed: self.dismissed, brief }
    }
}
