//! Turns one tool call into what the rules need: a key, an effect and an outcome. Pure.

mod failure;
mod hash;
pub mod moves;
mod probe;
pub mod redact;
pub mod shell;
mod table;
pub mod text;

use serde::{Deserialize, Serialize};

pub use failure::{Class, Failure};
use failure::{Gist, Suspicion};
pub use hash::Hash;
use moves::Move;
use shell::{Line, Role};
use text::{Table, mentions, prefix, relative, resolve, safe, shown, suffix};

/// The most characters kept of a call's description.
const LABEL_WIDTH: usize = 120;
const MAX_FILES: usize = 12;
const STATUS_BYTES: usize = 400;
/// Words with which a status says that its subject has not finished.
const PENDING_WORDS: &Table = &Table::phrases(
    "pending|queued|running|in_progress|in progress|inprogress|waiting|building|deploying|provisioning|starting|containercreating|processing",
);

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckKind {
    /// A test runner, compiler or linter: passing means that all is well.
    Runner,
    /// A script, which may exit 0 and print a wrong answer.
    Script,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: Hash,
    pub kind: CheckKind,
    pub command: String,
    pub folder: String,
    /// The form in which `verify` may run it, if that is safe.
    pub rerun: Option<String>,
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
    pub venue: Hash,
    pub label: String,
    pub effect: Effect,
    /// It sleeps, or looks at something that has not finished.
    pub waits: bool,
    /// It passed and printed something that does not say all is well.
    pub inconclusive: bool,
    pub commits: bool,
    /// It is a file tool's call, on one file.
    pub on_file: bool,
    /// A change made to find the cause rather than to fix it.
    pub probes: bool,
    pub check: Option<Check>,
    /// The files that it writes.
    pub files: Vec<String>,
    pub revision: Option<Revision>,
    pub moves: Vec<Move>,
    pub outcome: Outcome,
}

impl Call {
    pub fn new(request: &Request, response: &Response) -> Self {
        let key = Hash::of(request.tool).and(request.input);
        let mut call = Self {
            id: request.id.map(|id| text::clip(text::plain(id).into_owned(), LABEL_WIDTH)),
            key,
            view: key,
            venue: Hash::of(request.tool),
            ..Self::default()
        };
        match request.action {
            Action::Shell(command) => call.read_command(command, request.cwd, response),
            _ => call.read_tool(request, response),
        }
        if matches!(response, Response::RefusedByPerson) {
            call.outcome = Outcome::Refused;
        }
        call
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn ran(&self) -> bool {
        matches!(self.outcome, Outcome::Passed(_) | Outcome::Failed(_))
    }

    fn read_command(&mut self, command: &str, cwd: &str, response: &Response) {
        let commands = shell::parse(command);
        let line = Line::read(&commands, cwd);
        self.key = if commands.is_empty() { Hash::of(command.trim()) } else { line.key() };
        self.view = line.view();
        self.label = shown(command, LABEL_WIDTH);
        self.effect = line.effect();
        self.check = line.check();
        self.venue = self.check.as_ref().map_or_else(|| line.venue(), |check| check.id);
        self.files = line.written().iter().take(MAX_FILES).map(|path| shown(path, 2 * LABEL_WIDTH)).collect();
        self.moves = moves::in_command(&line);
        self.probes = line.has(Role::Change) && probe::in_command(command, &line);
        self.commits =
            line.work().any(|part| part.run.program == "git" && part.run.operands().next() == Some("commit"));
        let may_poll = self.effect != Effect::Change && !line.has(Role::Check);
        self.waits = may_poll && line.waits();
        match *response {
            Response::Succeeded { output, .. } => {
                self.waits |= may_poll && !line.only_reads_files() && is_pending(output);
                self.outcome = match suspicion(&line).and_then(|suspicion| Failure::hidden(output, suspicion)) {
                    Some(failure) => Outcome::Failed(failure),
                    // In a look or a poll, a time or an id that moves is the news.
                    None if self.waits || (self.effect == Effect::Look && self.check.is_none()) => {
                        Outcome::Passed(self.view.then(output))
                    }
                    None => Outcome::Passed(self.view.and(failure::result_hash(output))),
                };
                let script = self.check.as_ref().is_some_and(|check| check.kind == CheckKind::Script);
                self.inconclusive =
                    script && !self.waits && self.failure().is_none() && failure::is_inconclusive(output);
            }
            Response::Failed { output, status } => {
                let failure = Failure::stated(output, status, Gist::Closing);
                let pending = self.effect == Effect::Look
                    && self.check.is_none()
                    && is_pending(output)
                    && !mentions(&output.to_ascii_lowercase(), "error|fail|refused|denied|not running|cannot");
                self.waits = pending || (self.waits && failure.silent && line.asks());
                let answered = failure.silent && line.asks() && self.check.is_none();
                self.outcome = if pending || answered {
                    Outcome::Passed(self.view.then(output))
                } else {
                    Outcome::Failed(failure)
                };
                // A lone command that failed changed nothing. Of several, the first may have.
                if self.failure().is_some() && line.work().count() <= 1 {
                    self.effect = Effect::Look;
                    self.files.clear();
                }
            }
            Response::Detached => (self.check, self.outcome) = (None, Outcome::Passed(self.view)),
            Response::NotRun | Response::RefusedByPerson => {}
        }
    }

    fn read_tool(&mut self, request: &Request, response: &Response) {
        let path = match request.action {
            Action::Edit { path, .. } | Action::Write { path, .. } | Action::Read { path } => {
                Some(resolve(request.cwd, path))
            }
            _ => None,
        };
        let subject = path.as_deref().map_or(request.summary, |path| relative(path, request.cwd));
        self.label = shown(&format!("{} {subject}", request.tool), LABEL_WIDTH);
        self.on_file = path.is_some();
        self.waits = matches!(request.action, Action::Poll);
        self.effect = match request.action {
            Action::Edit { .. } | Action::Write { .. } => Effect::Change,
            Action::Other => Effect::Run,
            _ => Effect::Look,
        };
        let original = if let Response::Succeeded { original, .. } = response { *original } else { None };
        if let Some(path) = &path {
            self.venue = Hash::of(path).then([self.effect as u8]);
            if self.effect == Effect::Change {
                self.read_edit(path, &request.action, original);
            }
        }
        match *response {
            Response::Succeeded { output, .. } => {
                // In a long file, "pending" is only a word.
                let is_status =
                    self.effect == Effect::Run || (self.effect == Effect::Look && output.len() <= STATUS_BYTES);
                self.waits |= is_status && is_pending(output);
                self.outcome = Outcome::Passed(match self.effect {
                    Effect::Change => Hash::of(original.unwrap_or(output)),
                    Effect::Run if !self.waits => failure::result_hash(output),
                    _ => Hash::of(output),
                });
            }
            Response::Failed { output, status } => {
                let mut failure = Failure::stated(
                    if path.is_some() { failure::opening(output) } else { output },
                    status,
                    Gist::Opening,
                );
                // A stock message about a file is a different failure for each file.
                if path.is_some() {
                    failure.signature = failure.signature.and(self.venue);
                }
                (self.waits, self.revision, self.effect) = (false, None, Effect::Look);
                self.files.clear();
                self.outcome = Outcome::Failed(failure);
            }
            Response::Detached | Response::NotRun | Response::RefusedByPerson => {}
        }
    }

    fn read_edit(&mut self, path: &str, action: &Action, original: Option<&str>) {
        self.files.push(safe(prefix(path, 1024)));
        let (before, after) = match action {
            Action::Write { content, .. } => {
                self.moves.extend(moves::in_edit(path, original.unwrap_or_default(), content));
                (original.map(Hash::of), Hash::of(content))
            }
            Action::Edit { changes, .. } => {
                self.moves.extend(changes.iter().find_map(|change| moves::in_edit(path, change.old, change.new)));
                self.probes =
                    !changes.is_empty() && changes.iter().all(|change| probe::in_edit(change.old, change.new));
                match original {
                    Some(original) => (Some(Hash::of(original)), Hash::of(apply(original, changes))),
                    // Without the file, the replaced text stands for it: swapping it back and forth still shows.
                    None => {
                        let side = |pick: for<'r> fn(&'r Replacement) -> &'r str| {
                            changes.iter().map(pick).fold(Hash::default(), Hash::then)
                        };
                        (Some(side(|change| change.old)), side(|change| change.new))
                    }
                }
            }
            _ => return,
        };
        self.revision = Some(Revision {
            file: Hash::of(path),
            before,
            after,
            partial: original.is_none() && matches!(action, Action::Edit { .. }),
        });
    }
}

fn apply(original: &str, changes: &[Replacement]) -> String {
    changes.iter().fold(original.to_owned(), |text, change| {
        // Counting first keeps a short string replaced by a long one from exhausting memory.
        let affordable = change.everywhere
            && !change.old.is_empty()
            && text.matches(change.old).count().saturating_mul(change.new.len()) < 1 << 20;
        text.replacen(change.old, change.new, if affordable { usize::MAX } else { 1 })
    })
}

/// How closely to read the output of a line that exited 0. Looks print other programs' errors.
fn suspicion(line: &Line) -> Option<Suspicion> {
    if line.has(Role::Script) || (line.has(Role::Snippet) && !line.reads_input()) {
        Some(Suspicion::Words)
    } else if line.hides_status() && (line.has(Role::Check) || !line.has(Role::Look)) {
        Some(Suspicion::Errors)
    } else {
        line.has(Role::Check).then_some(Suspicion::Summary)
    }
}

fn is_pending(output: &str) -> bool {
    let start = prefix(output, STATUS_BYTES);
    [start, suffix(&output[start.len()..], STATUS_BYTES)].into_iter().any(|end| {
        let (end, in_word) = (end.to_ascii_lowercase(), |c: char| c.is_ascii_alphabetic() || c == '_');
        PENDING_WORDS.find_all(&end).any(|at| !end[..at].ends_with(in_word))
    })
}
