//! The runs of a stuck schedule, as a card lists them.

use serde::Serialize;

use crate::engine::record::Run;

#[derive(Debug, Serialize)]
pub struct RunRow {
    pub session_id: String,
    /// When it started, in seconds since 1970.
    pub at: u64,
    pub calls: u32,
    /// Its latest edits and commands, other than checks.
    pub tried: Vec<String>,
    pub last_error: Option<String>,
}

impl RunRow {
    pub fn of(run: &Run) -> Self {
        Self {
            session_id: run.session_id.clone(),
            at: run.at,
            calls: run.calls,
            tried: run.tried().map(str::to_owned).collect(),
            last_error: run.ended_on().map(|obstacle| obstacle.error.to_string()),
        }
    }
}
