//! An incident that a replay found, with the calls around it.

use std::path::{Path, PathBuf};

use super::effort::Effort;
use crate::engine::call::{Call, ErrorLine, Hash, Label};
use crate::engine::{Decision, Entry, Mark};

#[derive(Debug)]
pub struct Found {
    pub entry: Entry,
    pub file: PathBuf,
    /// Its session's main file, if that is a transcript.
    pub transcript: Option<PathBuf>,
    /// Empty where no prompt was recorded.
    pub task: String,
    /// The same in a fork that copied the incident's calls.
    pub identity: Hash,
    /// The calls up to and including the one at which it fired, and those after it.
    pub before: Vec<Step>,
    pub after: Vec<Step>,
    /// The index of its first round among `before`, where that is known.
    pub began: Option<usize>,
    /// The call after which it no longer stood.
    pub ended_by: Option<Step>,
    /// From the first of the repeated calls among `before` to the alarm.
    pub spent_before: Effort,
    /// From the alarm to the last time that the loop went round.
    pub spent_after: Effort,
    pub last_round_at: u64,
    /// All that was said for the event at which it opened, and to the model as it went on.
    pub told_person: Vec<String>,
    pub told_model: Vec<String>,
}

/// A call near an alarm, or the end of a turn that the person did not ask for.
#[derive(Clone, Debug)]
pub struct Step {
    pub mark: Mark,
    pub is_forced_turn: bool,
    pub label: Label,
    pub error: Option<ErrorLine>,
    key: Hash,
    root_error: Option<Hash>,
    /// What it took, until an incident has been charged with that.
    pub(super) uncharged: Effort,
}

impl Step {
    pub(super) fn of(call: &Call, uncharged: Effort) -> Self {
        Self {
            mark: Mark::of(call),
            is_forced_turn: false,
            label: call.label.clone(),
            error: call.failure().map(|failure| failure.error.clone()),
            key: call.key,
            root_error: call.failure().map(|failure| failure.root),
            uncharged,
        }
    }

    pub(super) fn of_forced_turn(reason: Label) -> Self {
        Self {
            mark: Mark::Waited,
            is_forced_turn: true,
            label: reason,
            error: None,
            key: Hash::default(),
            root_error: None,
            uncharged: Effort::default(),
        }
    }

    pub(super) fn repeats(&self, other: &Self) -> bool {
        self.key == other.key || (self.root_error.is_some() && self.root_error == other.root_error)
    }
}

impl Found {
    pub(super) fn new(entry: Entry, file: &Path, task: &str, decision: &Decision) -> Self {
        Self {
            file: file.to_owned(),
            transcript: None,
            task: task.to_owned(),
            identity: entry.id,
            before: Vec::new(),
            after: Vec::new(),
            began: None,
            ended_by: None,
            spent_before: Effort::default(),
            spent_after: Effort::default(),
            last_round_at: entry.at,
            told_person: decision.person.clone(),
            told_model: decision.model.clone(),
            entry,
        }
    }
}
