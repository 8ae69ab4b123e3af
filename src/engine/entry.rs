//! An incident as it is logged, shown and handed to other programs.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Class, Hash};
use crate::engine::rules::{RuleInfo, Scope};

/// Trouble with a session as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alert {
    Budget,
    Stall,
    Heartbeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tripwire {
    TestTampering,
    DesperateMove,
    OutOfScope,
    ProtectedFile,
    Collision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cause {
    Loop(&'static RuleInfo),
    Session(Alert),
    Tripwire(Tripwire),
}

impl Cause {
    pub fn scope(self) -> Scope {
        match self {
            Self::Loop(rule) => rule.scope(),
            Self::Session(_) => Scope::Session,
            Self::Tripwire(_) => Scope::Agent,
        }
    }

    /// Whether it is a loop that is wider than one agent's calls.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Loop(rule) if rule.scope() != Scope::Agent)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Loop(rule) => rule.name,
            Self::Session(Alert::Budget) => "budget",
            Self::Session(Alert::Stall) => "stall",
            Self::Session(Alert::Heartbeat) => "heartbeat",
            Self::Tripwire(Tripwire::TestTampering) => "test-tampering",
            Self::Tripwire(Tripwire::DesperateMove) => "desperate-move",
            Self::Tripwire(Tripwire::OutOfScope) => "out-of-scope",
            Self::Tripwire(Tripwire::ProtectedFile) => "protected-file",
            Self::Tripwire(Tripwire::Collision) => "collision",
        }
    }
}

/// How an incident ended. A later variant outranks an earlier one: a loop that was blocked and then
/// recovered stays `blocked`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Open,
    /// A single event, with nothing to end.
    Reported,
    /// It stopped being counted without a sign of success: a prompt, idleness, a reset.
    Lapsed,
    Recovered,
    Dismissed,
    Blocked,
    Parked,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Reported => "reported",
            Self::Lapsed => "lapsed",
            Self::Recovered => "recovered",
            Self::Dismissed => "dismissed",
            Self::Blocked => "blocked",
            Self::Parked => "parked",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: Hash,
    /// Seconds since 1970.
    pub at: u64,
    pub host: String,
    pub project: String,
    /// What `run --name` calls the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    pub session_id: String,
    pub agent_id: Option<String>,
    /// Who: the main thread by its host's name for it, or the subagent.
    pub label: String,
    pub tool_use_id: Option<String>,
    pub rule: Cause,
    pub class: Class,
    pub call: String,
    pub count: u32,
    /// What happened, in a phrase that quotes no tool output.
    pub summary: String,
    pub last_error: String,
    pub ended: Ending,
}

impl Entry {
    pub fn is_a_loop(&self) -> bool {
        matches!(self.rule, Cause::Loop(_))
    }

    /// The rule, and the class of the error if there was one.
    pub fn kind(&self) -> String {
        let rule = self.rule.name();
        if self.last_error.is_empty() {
            rule.to_owned()
        } else {
            format!("{rule} ({})", self.class.name())
        }
    }

    /// Says whether that changed it.
    pub fn end(&mut self, ending: Ending) -> bool {
        let outranks = ending > self.ended;
        self.ended = self.ended.max(ending);
        outranks
    }
}
