//! What a step may ask of the world outside its session. It asks only when it needs the answer.

use crate::engine::call::Hash;
use crate::engine::decision::Decision;
use crate::engine::event::{Client, Usage};
use crate::engine::handover::Handover;
use crate::engine::project::ProjectHistory;
use crate::engine::quota::Quota;
use crate::engine::session::Session;
use crate::engine::spending::Reading;

/// Which session an event belongs to.
#[derive(Clone)]
pub struct Origin<'a> {
    pub session_id: &'a str,
    pub client: Client,
}

/// The defaults are the answers for a recording, around which nothing is left to ask.
pub trait Surroundings {
    fn origin(&self) -> Origin<'_>;

    /// Differs between two wirings that deliver the same event.
    fn wiring(&self) -> Hash {
        Hash::default()
    }

    /// Whether the reply to this event can add to what the model knows.
    fn can_tell_model(&self) -> bool {
        true
    }

    /// What earlier attempts of this run have left for a new session.
    fn handover(&self) -> Option<Handover> {
        None
    }

    fn client_pid(&self) -> Option<u32> {
        None
    }

    fn may_be_running(&self, _pid: u32) -> bool {
        false
    }

    fn transcript(&self) -> Option<&str> {
        None
    }

    fn is_file(&self, _path: &str) -> bool {
        false
    }

    /// What a subagent's parent wrote about it.
    fn describe_agent(&self, _agent_id: &str) -> Option<String> {
        None
    }

    /// What the session has spent, by its transcript and by what this event `reported`.
    fn spent(&mut self, _transcript: &str, _reported: Option<&Usage>) -> Option<Reading> {
        None
    }

    /// The client's latest reading of its quota, which is also kept for the account's next runs.
    fn read_quota(&mut self, _transcript: &str) -> Option<Quota> {
        None
    }

    /// The account's last reading, whichever session brought it.
    fn last_quota(&self) -> Option<Quota> {
        None
    }

    /// Records an edit. Returns another session that has just edited the file, with the name by
    /// which it can be found again.
    fn note_edit(&mut self, _file: &str) -> Option<(String, Session)> {
        None
    }

    fn has_history(&self) -> bool {
        false
    }

    /// Lends the project's history. Recordings are played side by side and cannot, so their runs
    /// stay in the decision, and go to [`super::project`] later, in order of time.
    fn change_project(
        &mut self,
        _decision: &mut Decision,
        _change: &mut dyn FnMut(&mut ProjectHistory, &mut Decision),
    ) {
    }
}

pub struct Recorded<'a>(pub Origin<'a>);

impl Surroundings for Recorded<'_> {
    fn origin(&self) -> Origin<'_> {
        self.0.clone()
    }
}
