//! A tool call and its result as a host hands them over, before they are read.

use super::agents::KnownAgents;
use super::hash::Hash;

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
    /// The hash of the folder and the kinds of file that a search is limited to.
    pub place: Hash,
    pub cwd: &'a str,
    pub agents: &'a KnownAgents,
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

/// What a patch does to one file.
pub struct FileEdit<'a> {
    pub path: &'a str,
    pub change: FileChange,
}

pub enum FileChange {
    /// Each hunk's text before and after.
    Hunks(Vec<(String, String)>),
    Content(String),
    Removal,
}

impl FileEdit<'_> {
    pub(super) fn action(&self) -> Action<'_> {
        let path = self.path;
        match &self.change {
            FileChange::Content(content) => Action::Write { path, content },
            FileChange::Removal => Action::Write { path, content: "" },
            FileChange::Hunks(hunks) => {
                let changes =
                    hunks.iter().map(|(old, new)| Replacement { old, new, everywhere: false });
                Action::Edit { path, changes: changes.collect() }
            }
        }
    }
}
