//! What a session remembers of an event until a later one completes or repeats it.

use serde::{Deserialize, Serialize};

use super::call::{Call, Hash};
use super::record::Changes;

/// Outcomes whose model message has not ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
    /// The session reports the ends of messages.
    pub batched: bool,
    /// Each with its agent's id.
    pub calls: Vec<(Option<String>, Call)>,
    /// While it reports none: the calls that have been announced and have no result yet, each with
    /// the number of steps that its agent had made by then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub announced: Vec<(Hash, u32)>,
}

/// An event that is counted although it has no id: a prompt, a turn's end or a compaction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub what: Hash,
    pub wiring: Hash,
    pub at: u64,
}

/// A call that has started, on a host that would not report its failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unanswered {
    /// As it will have failed if no end of it is reported.
    pub call: Call,
    /// The session's changes, and the time, when it started.
    pub changes: Changes,
    pub at: u64,
}
