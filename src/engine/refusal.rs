//! A run that was not started. It leaves no work behind, so the project's history notes it for the
//! morning.

use serde::{Deserialize, Serialize};

use super::call::Hash;
use super::text::shown;

/// As many as a schedule starts in a day, at one run every quarter of an hour.
pub const MAX_REFUSALS: usize = 96;
const REASON_WIDTH: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// Seconds since 1970.
    pub at: u64,
    /// The key and the name of its job.
    pub job: Hash,
    pub name: Option<String>,
    /// Empty if no client was started.
    pub session_id: String,
    pub reason: String,
}

impl Refusal {
    /// Of the `message` to the person it keeps the cause, and not the ways to go on.
    pub fn new(at: u64, job: Hash, name: Option<String>, message: &str) -> Self {
        let cause = message.split(", so this ").next().unwrap_or(message);
        Self { at, job, name, session_id: String::new(), reason: shown(cause, REASON_WIDTH) }
    }
}
