//! Turns one tool call into what the rules need: a key, an effect and an outcome. Pure.

pub mod agents;
mod answer;
mod command;
mod doubt;
mod failure;
mod hash;
mod housekeeping;
mod label;
pub mod moves;
mod patch;
mod pending;
mod probe;
mod progress;
pub mod shell;
mod tool;

use serde::{Deserialize, Serialize};

use crate::engine::text;
pub use answer::{Answer, is_landmark};
pub use failure::{Class, ErrorLine, Failure};
pub use hash::{Fingerprint, Hash};
pub use label::Label;
use moves::Move;
pub use patch::{FileChange, FileEdit};
pub use progress::{Milestone, Review};

/// The most characters kept of an id, a path or a commit's subject.
const TEXT_WIDTH: usize = 120;

/// What a tool is asked to do, in terms that no host owns.
pub enum Action<'a> {
    Shell(&'a str),
    /// Replacements in one file.
    Edit {
        path: &'a str,
        changes: Vec<Replacement<'a>>,
    },
    Write {
        path: &'a str,
        content: &'a str,
    },
    Read {
        path: &'a str,
    },
    /// Searches, plans and task lists: anything else that leaves the project as it is.
    Look,
    /// A look at a background job.
    Poll,
    Other,
}

pub struct Replacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub everywhere: bool,
}

pub struct Request<'a> {
    pub id: Option<&'a str>,
    pub tool: &'a str,
    pub action: Action<'a>,
    /// The hash of the whole input, less what does not change the call's meaning.
    pub input: Hash,
    /// The input in a few words, for tools that name no command or file.
    pub summary: &'a str,
    pub cwd: &'a str,
}

/// What the host says came of a call.
pub enum Response<'a> {
    /// `original` is the edited file's earlier content, where the host gives it.
    Succeeded {
        output: &'a str,
        original: Option<&'a str>,
    },
    Failed {
        output: &'a str,
        status: &'a str,
    },
    /// It goes on in the background, so its outcome is not known.
    Detached,
    /// Not yet run, interrupted, cancelled, or denied by the breaker itself.
    NotRun,
    RefusedByPerson,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    Look,
    /// It may have changed something.
    Run,
    /// It was meant to change something.
    Change,
}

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

/// A test runner, compiler, linter or script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: Hash,
    pub command: Label,
    pub folder: String,
    /// The form in which `verify` may run it, if that is safe.
    #[serde(default, deserialize_with = "shell::rerun::stored")]
    pub rerun: Option<String>,
    /// Why it is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<shell::rerun::Skip>,
    /// The names in its arguments and its failure, if it failed.
    #[serde(default)]
    pub names: Vec<Hash>,
    /// It failed on a name that nothing defines.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undefined: bool,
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
    #[serde(rename = "venue")]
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
    /// How far it got, if it is a check that failed and named no test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<u32>,
    /// It is a shell command, so its label is the line itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_shell: bool,
    /// It is a file tool's call, on one file.
    pub on_file: bool,
    /// That file, whether it is read or written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Hash>,
    /// It was meant to change something, and failed.
    pub failed_change: bool,
    /// A change made to find the cause rather than to fix it.
    pub probes: bool,
    /// Like a commit or a `cd`, it leaves the code as the checks last saw it.
    pub housekeeping: bool,
    pub check: Option<Check>,
    /// The files that it writes.
    pub files: Vec<String>,
    pub revision: Option<Revision>,
    pub moves: Vec<Move>,
    /// The paths and names of the tests, and the folders, that it brings into being.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authored: Vec<Hash>,
    /// The folder in which a command does its work, unless its line names that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<Hash>,
    pub outcome: Outcome,
}

impl Call {
    pub fn new(request: &Request, response: &Response) -> Self {
        let key = Hash::of(request.tool).and(request.input);
        let mut call = Self {
            id: request.id.map(|id| text::clip(text::plain(id).into_owned(), TEXT_WIDTH)),
            key,
            view: key,
            target: Hash::of(request.tool),
            ..Self::default()
        };
        match request.action {
            Action::Shell(command) => call.read_command(command, request, response),
            _ => call.read_tool(request, response),
        }
        if matches!(response, Response::RefusedByPerson) {
            call.outcome = Outcome::Refused;
        }
        call
    }

    /// Makes one command in two folders two calls. In the project's root its key stays as it is.
    pub fn anchor(&mut self, root: &str) {
        let folder = self.folder.take();
        if let Some(folder) = folder.filter(|folder| *folder != Hash::of(text::resolve("", root))) {
            self.key = self.key.and(folder);
        }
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
