//! Tells a failure that a line of instructions or an install would end from the work's own.

use super::fix::FailedCall;
use crate::engine::call::shell::Role;
use crate::engine::call::{Call, Command, Failure, FailureKind, Hash, terms};
use crate::engine::text::file_name;

const ERROR_TERMS: usize = 12;
/// A line with fewer terms, and no telling phrase, is output rather than an error.
const LEAST_ERROR_TERMS: usize = 3;

/// When a failure that comes back belongs in the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// Its wording shows trouble with the setup, or it is a lone program's own complaint.
    Always,
    /// It may be the work's own, unless a small change of the command ends it.
    IfFixed,
    /// A check found fault, which is the work's own unless it was run in the wrong way.
    IfSetUp,
}

impl Interest {
    /// `None` for a failure that passes by itself, or comes of the moment.
    pub fn of(call: &Call, commands: &[Command], failed: &FailedCall) -> Option<Self> {
        use FailureKind::*;
        let failure = call.failure()?;
        match failed.kind {
            Busy | Conflict => None,
            // What was refused in `bash -c …` is the code, which is other code each time.
            Forbidden | Blocked if failed.command.role == Some(Role::Snippet) => None,
            // A compiler or a linter says "not allowed" and "unknown option" of the code.
            _ if failure.is_verdict() => Some(Self::IfSetUp),
            _ if failure.silent => Some(Self::IfFixed),
            Schema | Other if is_own_complaint(call, commands, &failed.error) => Some(Self::Always),
            Schema | Other | StateOfWork => Some(Self::IfFixed),
            _ => Some(Self::Always),
        }
    }
}

/// `NoProgram` only if the `blamed` command itself is not there, rather than one that it runs.
pub fn of(failure: &Failure, blamed: &Command) -> FailureKind {
    if failure.kind == FailureKind::NoProgram && !is_program_that_lacks(blamed, &failure.error) {
        return FailureKind::Missing;
    }
    failure.kind
}

/// The same for two failures that one line would end.
pub fn key(FailedCall { kind, error, command }: &FailedCall, on_file: bool) -> Hash {
    use FailureKind::*;
    let name = Hash::of(kind.name());
    let program = name.then(&command.program);
    match kind {
        NoProgram => name.then(command.name()),
        // It is a habit of the agent's, whichever file it meets.
        Folder | TooLarge => program,
        NoPath if on_file => command.arguments().iter().fold(name, Hash::then),
        NoPath => {
            let paths = terms(error).filter(|term| term.contains('/'));
            paths.fold(name, Hash::then).and(gist(error, ERROR_TERMS))
        }
        // After its first word, a refusal quotes the call or gives a reason of the moment.
        Forbidden | Blocked => {
            command.subcommands.iter().fold(program, Hash::then).and(gist(error, 1))
        }
        Missing | Prompt | Credential | Unreachable | Offline => name.and(gist(error, ERROR_TERMS)),
        _ => program.and(gist(error, ERROR_TERMS)),
    }
}

pub fn is_about_a_path(kind: FailureKind) -> bool {
    use FailureKind::*;
    matches!(kind, NoPath | Folder | TooLarge | Ignored)
}

/// An error of no known kind must do more to show that it is no coincidence.
pub fn least_sessions(kind: FailureKind, has_fix: bool) -> u64 {
    if is_known(kind) || has_fix { 2 } else { 3 }
}

pub fn is_known(kind: FailureKind) -> bool {
    !matches!(kind, FailureKind::Other | FailureKind::Schema | FailureKind::StateOfWork)
}

/// Shells put the name beside their complaint, in any language: `sh: 1: fd: not found`,
/// `command not found: fd`, `'fd' is not recognized`.
fn is_program_that_lacks(command: &Command, error: &str) -> bool {
    let name = command.name();
    let mut last_two = error.rsplit(": ").take(2);
    command.role.is_some()
        && (last_two.any(|part| part == name)
            || error.starts_with(&format!("{name} : "))
            || error.contains(&format!("'{name}' is not recognized")))
}

/// Whether an error in no known words can only be one program's, about how it was called.
fn is_own_complaint(call: &Call, commands: &[Command], error: &str) -> bool {
    let mut working = commands.iter().filter(|command| command.does_work());
    let (Some(only), None) = (working.next(), working.next()) else { return false };
    // An edit that does not apply is about the text at hand.
    let is_about_the_work =
        call.on_file() || call.check.is_some() || only.runs_code() || reports_on_code(only);
    !is_about_the_work && terms(error).count() >= LEAST_ERROR_TERMS
}

/// Whether it relays the verdict of checks that run elsewhere: in a hook of git's, or in CI.
fn reports_on_code(command: &Command) -> bool {
    let subcommands: Vec<&str> = command.subcommands.iter().map(String::as_str).collect();
    matches!(
        (command.program.as_str(), &subcommands[..]),
        ("git", ["commit" | "push"])
            | ("gh", ["pr", "checks"] | ["run", _])
            | ("glab", ["ci", _])
            | ("pre-commit" | "prek", _)
    )
}

/// An error's first terms, without their numbers and folders.
fn gist(error: &str, length: usize) -> Hash {
    let bare = terms(error).map(|term| file_name(term).replace(|c: char| c.is_ascii_digit(), ""));
    bare.filter(|term| !term.is_empty()).take(length).fold(Hash::default(), Hash::then)
}
