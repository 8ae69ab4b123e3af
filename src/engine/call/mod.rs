//! One tool call as the rules see it: a key, an effect and an outcome.
//!
//! `read` makes a [`Call`] of a host's [`Request`] and [`Response`], once. `shell` understands
//! command lines for it, and `failure` understands output.

pub mod agents;
mod answer;
mod check;
mod command;
mod effect;
mod failure;
mod figures;
mod hash;
mod label;
pub mod moves;
mod progress;
mod read;
mod request;
pub mod shell;

use serde::{Deserialize, Serialize};

use crate::engine::text;
pub use answer::{Answer, is_landmark};
pub use check::{Check, Rerun, Skip};
use command::RawCommands;
pub use command::{Command, GAP, terms};
pub use effect::{Change, Effect};
pub use failure::{Class, Failure, FailureKind, result_hash};
pub use figures::Figure;
pub use hash::{Fingerprint, Hash};
pub use label::{ErrorLine, Label};
use moves::Move;
pub use progress::{Milestone, Review};
pub use request::{Action, FileChange, FileEdit, Replacement, Request, Response};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// With the hash of its result.
    Passed(Hash),
    Failed(Failure),
    #[default]
    NotRun,
    Refused,
}

/// A file going from one content to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub file: Hash,
    pub before: Option<Hash>,
    pub after: Hash,
    /// Both are hashes of the replaced text only, as the file's contents were not known.
    pub partial: bool,
}

/// One tool call. All of its text is redacted and clipped, so it is safe to store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub id: Option<String>,
    pub key: Hash,
    /// Differs between two calls with one key when their output filters do.
    pub view: Hash,
    /// The file, check or program that it works on. A success there gets past a failure there.
    pub target: Hash,
    pub label: Label,
    pub effect: Effect,
    /// It sleeps, or looks at something that has not finished.
    pub waits: bool,
    /// Repeating it may be deliberate: a key press, a debugger's step, a passing check, a
    /// measurement, a retry after a wait.
    pub doubtful: bool,
    /// It passed, and printed a result to be judged that does not say all is well: it is a
    /// reproduction script, or reads off what a program made.
    pub inconclusive: bool,
    /// Its check seemed to pass, but a filter may have kept the failure out of the output.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_hide_failure: bool,
    /// The commit that it made, as git reported it or else as it was asked for.
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<Milestone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// The signature of the failure that it read in the log of a CI run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logged_failure: Option<Hash>,
    /// The length of its output, if it is a command.
    pub printed_lines: u32,
    /// How far it got, if it is a check that failed and named no test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<u32>,
    /// Those of its failure, if it is a command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<Figure>,
    /// Its result without all that changes by itself, where `outcome` keeps some of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steady_result: Option<Hash>,
    /// It is a command that shows a file, in which nothing changes unless something writes to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shows_file: bool,
    /// Not yet redacted, and never stored. See [`Self::commands`].
    #[serde(skip)]
    pub commands: RawCommands,
    /// The file that a file tool reads or writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Hash>,
    pub change: Change,
    /// It only sends another agent a message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub talks: bool,
    pub check: Option<Check>,
    /// The files that it writes.
    pub files: Vec<String>,
    /// It may have written files that are not known, as a codemod or a server's tool does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_edit: bool,
    /// The name of the file to which it sent its output, if it failed and showed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_file: Option<String>,
    /// How much longer its edit made the file, where that is known.
    pub lines_added: u32,
    pub revision: Option<Revision>,
    pub moves: Vec<Move>,
    /// The paths and names of the tests, and the folders, that it brings into being.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authored: Vec<Hash>,
    /// The folder in which a command does its work, unless its line names that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<Hash>,
    /// How many of its agent's calls ended while it was under way, where its model message is not
    /// known. The model cannot have seen their results, so it is one attempt with them.
    #[serde(skip)]
    pub overlapped: u32,
    pub outcome: Outcome,
}

impl Call {
    /// Makes one command in two folders two calls. In the project's root its key stays as it is.
    pub fn anchor(&mut self, root: &str) {
        let folder = self.folder.take();
        if let Some(folder) = folder.filter(|folder| *folder != Hash::of(text::resolve("", root))) {
            self.key = self.key.and(folder);
        }
    }

    /// The simple commands of its line, or the tool with its subject, redacted. A call that was read
    /// from the store has none.
    pub fn commands(&self) -> Vec<Command> {
        self.commands.redacted(&self.label.long_text())
    }

    pub fn on_file(&self) -> bool {
        self.file.is_some()
    }

    /// It is a file tool's call that was not meant to change its file.
    pub fn is_a_read(&self) -> bool {
        self.on_file() && self.effect == Effect::Look && self.change != Change::Failed
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// The call together with what came of it.
    pub fn with_outcome(&self) -> Hash {
        self.key.and(match &self.outcome {
            Outcome::Passed(result) => *result,
            Outcome::Failed(failure) => failure.signature,
            Outcome::NotRun | Outcome::Refused => self.view,
        })
    }

    pub fn ran(&self) -> bool {
        matches!(self.outcome, Outcome::Passed(_) | Outcome::Failed(_))
    }
}
