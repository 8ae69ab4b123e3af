//! What a judgement depends on besides the state, and all that follows from it.

use super::call::Call;
use super::call::agents::KnownAgents;
use super::entry::Entry;
use super::event::{Presence, Reply};
use super::record::Run;
use super::settings::Settings;

pub struct Context<'a> {
    /// Seconds since 1970.
    pub now: u64,
    pub settings: &'a Settings,
    /// The folder that `scope` and `protect` are relative to.
    pub root: &'a str,
    /// Asked only about a `git push` that names no branch.
    pub on_default_branch: &'a dyn Fn() -> bool,
    pub presence: Presence,
    /// What `run --name` calls the job.
    pub job: Option<&'a str>,
    pub agents: &'a KnownAgents,
}

/// All that follows from one event. Only the guards set `deny`, `parked` and `refusal`.
#[derive(Debug, Default)]
pub struct Decision {
    pub person: Vec<String>,
    pub model: Vec<String>,
    /// For the main thread's model, about a subagent.
    pub parent: Vec<String>,
    pub deny: Option<String>,
    /// The incident for which the session must be parked.
    pub parked: Option<Entry>,
    /// New incidents, to log and to notify of.
    pub opened: Vec<Entry>,
    /// Later states of incidents, to log.
    pub updated: Vec<Entry>,
    /// The calls whose outcomes were judged.
    pub judged: Vec<Call>,
    /// For the project's history.
    pub runs: Vec<RunUpdate>,
    /// Why the run that this prompt would start must not reach the model.
    pub refusal: Option<String>,
    pub collision: Option<Collision>,
    /// For the error log.
    pub errors: Vec<String>,
    /// What of all this, and of earlier notices, can be said in answer to the event.
    pub reply: Reply,
}

impl Decision {
    /// The incidents that opened, and an earlier one that has now parked the session.
    pub fn news(&self) -> impl Iterator<Item = &Entry> {
        let is_earlier = |parked: &&Entry| self.opened.iter().all(|opened| opened.id != parked.id);
        self.opened.iter().chain(self.parked.iter().filter(is_earlier))
    }
}

/// Another session must be told that this one has edited its file.
#[derive(Debug)]
pub struct Collision {
    pub file: String,
    /// As `Surroundings::note_edit` gave it.
    pub other_name: String,
}

/// What a session tells its project of a run.
#[derive(Clone, Debug)]
pub struct RunUpdate {
    pub run: Run,
    pub stage: RunStage,
    /// Who, where and when, for an incident that this run may open.
    pub entry: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunStage {
    Starting,
    /// It has made a commit, or its turn is over and a hook or a background task may start another.
    Underway,
    Over,
}
