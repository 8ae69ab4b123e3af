//! Each run of a night: what it was asked, how it ended, what it committed and what it cost.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::fields::{text_or_null, time};
use super::messages::SessionMessages;
use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::record::Obstacle;
use crate::engine::{Alert, Cause, Ending, Entry, Refusal, Scope, Session};
use crate::replay::{Applied, Effort};

/// A run every minute for three days. Older ones still count in the totals.
pub const MAX_RUNS: usize = 5000;
/// A run that has not answered, and was active this recently, may still be at work.
const ALIVE_SECONDS: u64 = 15 * 60;

/// How a run ended. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunOutcome {
    #[default]
    NoChange,
    Uncommitted,
    Committed,
    CutOff,
    /// A check has failed since the last edit and not passed again, or else the last call failed.
    Failing,
    ApiError,
    Looped,
    Running,
    OverBudget,
    Parked,
    Stalled,
    Refused,
}

#[derive(Default, Serialize)]
pub struct PastRun {
    pub session_id: String,
    pub project: String,
    #[serde(serialize_with = "text_or_null")]
    pub task: String,
    #[serde(serialize_with = "time")]
    pub started: u64,
    #[serde(serialize_with = "time")]
    pub ended: u64,
    #[serde(flatten)]
    pub effort: Effort,
    pub failed: u64,
    pub commits: Vec<String>,
    pub outcome: RunOutcome,
    /// The error or the incident behind a bad outcome.
    #[serde(serialize_with = "text_or_null")]
    pub reason: String,
    /// Under `run --attempts`, the sessions before this one. Their work and cost are included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<String>,
    /// Its agent has not answered.
    #[serde(skip)]
    is_open: bool,
}

/// Runs that were asked the same and ended alike, the earliest first.
pub struct RunGroup<'a>(pub Vec<&'a PastRun>);

/// A session's runs, as the engine cut them.
#[derive(Default)]
pub struct RunDrafts(Vec<Draft>);

#[derive(Default)]
struct Draft {
    id: Hash,
    first_message: usize,
    task: String,
    /// Each with the index of its message.
    commits: Vec<(usize, String)>,
    has_uncommitted: bool,
    failing: Option<Obstacle>,
    api_failure: Option<Obstacle>,
    /// The recording would show the agent's answer, and has not.
    awaits_answer: bool,
}

#[derive(Default)]
pub struct PastRuns(VecDeque<PastRun>);

impl RunOutcome {
    pub fn name(self) -> &'static str {
        self.name_and_meaning().0
    }

    pub fn name_and_meaning(self) -> (&'static str, &'static str) {
        match self {
            Self::NoChange => ("no-change", "it changed no file"),
            Self::Uncommitted => ("uncommitted", "it left changes that are in no commit"),
            Self::Committed => ("committed", "it committed its changes"),
            Self::CutOff => ("cut-off", "the transcript ends before the agent's answer"),
            Self::Failing => ("failing", "it ended on a failed check or call"),
            Self::ApiError => ("api-error", "the model's API ended it"),
            Self::Looped => ("looped", "it did not recover from a loop"),
            Self::Running => ("running", "it may still be at work"),
            Self::OverBudget => ("over-budget", "it spent a budget"),
            Self::Parked => ("parked", "the hook paused the session"),
            Self::Stalled => ("stalled", "it was silent for too long"),
            Self::Refused => ("refused", "it was not started"),
        }
    }

    pub fn is_bad(self) -> bool {
        self >= Self::CutOff && self != Self::Running
    }

    fn of_incident(entry: &Entry) -> Option<Self> {
        match (entry.rule, entry.ended) {
            (Cause::Session(Alert::Stall), Ending::Recovered) => None,
            (Cause::Session(Alert::Stall), _) => Some(Self::Stalled),
            (Cause::Session(Alert::Budget), _) => Some(Self::OverBudget),
            (_, Ending::Parked) => Some(Self::Parked),
            // Each of those runs has its own outcome, and none of them need have looped.
            (cause, _) if cause.scope() == Scope::Project => None,
            (Cause::Loop(_), Ending::Recovered | Ending::Dismissed) => None,
            (Cause::Loop(_), _) => Some(Self::Looped),
            _ => None,
        }
    }
}

impl RunDrafts {
    /// `message` is the index that the event has, or that the next message will have.
    pub fn see(&mut self, applied: &Applied, message: usize) {
        let Some(run) = &applied.session.runs.current else { return };
        let goes_on = self.0.last().is_some_and(|draft| draft.id == run.id || run.took_over);
        if !goes_on {
            self.0.push(Draft {
                id: run.id,
                first_message: message,
                awaits_answer: applied.shows_answers,
                ..Draft::default()
            });
        }
        let Some(draft) = self.0.last_mut() else { return };
        if draft.task.is_empty() {
            applied.task.clone_into(&mut draft.task);
        }
        match &applied.event.kind {
            Kind::TurnEnded(_) => draft.awaits_answer = false,
            _ if !applied.calls.is_empty() && applied.event.agent_id.is_none() => {
                draft.awaits_answer = applied.shows_answers;
            }
            _ => {}
        }
        let commits = applied.calls.iter().filter_map(|call| call.commit.clone());
        draft.commits.extend(commits.map(|commit| (message, commit)));
        draft.api_failure.clone_from(&run.api_failure);
        draft.has_uncommitted = run.uncommitted;
        draft.failing = run.obstacles.standing().cloned();
    }
}

impl Draft {
    fn outcome(&self, has_commits: bool) -> (RunOutcome, String) {
        if let Some(failure) = &self.api_failure {
            let reason = format!("the model's API gave up with {}", failure.error);
            return (RunOutcome::ApiError, reason);
        }
        let outcome = match &self.failing {
            Some(met) => return (RunOutcome::Failing, format!("{}: {}", met.call, met.error)),
            None if self.awaits_answer => RunOutcome::CutOff,
            None if self.has_uncommitted => RunOutcome::Uncommitted,
            None if has_commits => RunOutcome::Committed,
            None => RunOutcome::NoChange,
        };
        (outcome, String::new())
    }
}

impl PastRuns {
    pub fn add(&mut self, session: &SessionMessages, RunDrafts(drafts): &RunDrafts) {
        let ends = drafts.iter().skip(1).map(|next| next.first_message);
        for (draft, end) in drafts.iter().zip(ends.chain([session.messages.len()])) {
            let messages = &session.messages[draft.first_message..end];
            // A fork's own part of a run starts after the last message that it copied.
            let own = messages.rsplit(|message| message.is_copy).next().unwrap_or_default();
            // A subagent's messages may be read after later ones of its parent.
            let times = own.iter().map(|message| message.at);
            let (Some(started), Some(ended)) = (times.clone().min(), times.max()) else { continue };
            let commits = draft.commits.iter().filter(|(at, _)| *at >= end - own.len());
            let commits: Vec<String> = commits.map(|(_, commit)| commit.clone()).collect();
            let (outcome, reason) = draft.outcome(!commits.is_empty());
            self.push(PastRun {
                session_id: session.id.clone(),
                project: session.project.clone(),
                task: draft.task.clone(),
                started,
                ended,
                effort: own.iter().map(|message| message.effort).sum(),
                failed: own.iter().map(|message| message.failed).sum(),
                commits,
                outcome,
                reason,
                earlier_attempts: Vec::new(),
                is_open: draft.awaits_answer && end == session.messages.len(),
            });
        }
    }

    /// A run that kept no transcript shows only in the log, and only if it went wrong.
    pub fn add_unread(&mut self, entry: &Entry, project: String) {
        let is_known = self.0.iter().any(|run| run.session_id == entry.session_id);
        if !is_known && RunOutcome::of_incident(entry).is_some() {
            let session_id = entry.session_id.clone();
            let (started, ended) = (entry.at, entry.at);
            self.push(PastRun { session_id, project, started, ended, ..PastRun::default() });
        }
    }

    /// Where the hook refused it, its transcript may have shown its prompt already.
    pub fn add_refused(&mut self, refusal: &Refusal, project: String) {
        let is_unanswered = |run: &PastRun| {
            run.session_id == refusal.session_id
                && run.effort == Effort::default()
                && run.outcome != RunOutcome::Refused
        };
        let candidates = self.0.iter().enumerate().filter(|(_, run)| is_unanswered(run));
        let nearest = candidates.min_by_key(|(_, run)| run.started.abs_diff(refusal.at));
        let shown = nearest.map(|(index, _)| index).and_then(|index| self.0.remove(index));
        let named = refusal.name.as_ref().map(|name| format!("job {name}"));
        self.push(PastRun {
            session_id: refusal.session_id.clone(),
            project,
            task: shown.map(|run| run.task).or(named).unwrap_or_default(),
            started: refusal.at,
            ended: refusal.at,
            outcome: RunOutcome::Refused,
            reason: refusal.reason.clone(),
            ..PastRun::default()
        });
    }

    /// Charges it to the latest run of its session that had started by then.
    pub fn note_incident(&mut self, entry: &Entry) {
        let Some(outcome) = RunOutcome::of_incident(entry) else { return };
        let own = self.0.iter_mut().filter(|run| run.session_id == entry.session_id);
        let Some(run) =
            own.reduce(|chosen, next| if next.started <= entry.at { next } else { chosen })
        else {
            return;
        };
        let got_past_it = outcome == RunOutcome::Looped && run.outcome == RunOutcome::Committed;
        if outcome > run.outcome && !got_past_it {
            run.outcome = outcome;
            run.reason = match entry.last_error.as_str() {
                "" => entry.summary.clone(),
                error => format!("{}: {error}", entry.summary),
            };
        }
    }

    pub fn finish(self, now: u64) -> Vec<PastRun> {
        let mut runs = Vec::from(self.0);
        for run in &mut runs {
            let is_alive = run.is_open && now.saturating_sub(run.ended) < ALIVE_SECONDS;
            if is_alive && run.outcome < RunOutcome::Running {
                run.outcome = RunOutcome::Running;
                run.reason.clear();
            }
        }
        runs.sort_by_key(|run| run.started);
        runs
    }

    fn push(&mut self, run: PastRun) {
        if self.0.len() == MAX_RUNS {
            self.0.pop_front();
        }
        self.0.push_back(run);
    }
}

/// Makes one run of a session and the attempts before it, which ended as that session did.
pub fn join_attempts(runs: &mut Vec<PastRun>, session: &Session) {
    let attempts = &session.runs.earlier_attempts;
    if attempts.is_empty() || runs.iter().all(|run| run.session_id != session.id) {
        return;
    }
    let earlier: Vec<PastRun> =
        runs.extract_if(.., |run| attempts.contains(&run.session_id)).collect();
    let Some(last) = runs.iter_mut().find(|run| run.session_id == session.id) else { return };
    last.earlier_attempts.clone_from(attempts);
    for attempt in earlier.into_iter().rev() {
        last.started = last.started.min(attempt.started);
        last.effort += attempt.effort;
        last.failed += attempt.failed;
        last.commits.splice(..0, attempt.commits);
    }
    if last.outcome == RunOutcome::NoChange && !last.commits.is_empty() {
        last.outcome = RunOutcome::Committed;
    }
    runs.sort_by_key(|run| run.started);
}

impl PastRun {
    /// A schedule's prompts and errors differ in their dates and numbers.
    fn likeness(&self) -> Hash {
        let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        Hash::of(&self.project)
            .then(without_digits(&self.task))
            .then(self.outcome.name())
            .then(without_digits(&self.reason))
    }
}

impl<'a> RunGroup<'a> {
    /// Those that need the person first, and otherwise in the order of their first runs.
    pub fn all(runs: &'a [PastRun]) -> Vec<Self> {
        let mut places = FxHashMap::default();
        let mut groups: Vec<Self> = Vec::new();
        for run in runs {
            let place = *places.entry(run.likeness()).or_insert(groups.len());
            match groups.get_mut(place) {
                Some(group) => group.0.push(run),
                None => groups.push(Self(vec![run])),
            }
        }
        groups.sort_by_key(|group| !group.latest().outcome.is_bad());
        groups
    }

    pub fn first(&self) -> &'a PastRun {
        self.0[0]
    }

    pub fn latest(&self) -> &'a PastRun {
        self.0[self.0.len() - 1]
    }

    pub fn effort(&self) -> Effort {
        self.0.iter().map(|run| run.effort).sum()
    }

    pub fn commits(&self) -> Vec<&'a String> {
        self.0.iter().flat_map(|run| &run.commits).collect()
    }
}
