//! Tells a failure that a line of instructions or an install would end from the work's own.

use crate::engine::call::shell::Role;
use crate::engine::call::{Call, Command, FailureKind, Hash, terms};
use crate::engine::text::file_name;

const ERROR_TERMS: usize = 12;
/// A line with fewer terms, and no telling phrase, is output rather than an error.
const LEAST_ERROR_TERMS: usize = 3;

/// `None` for a failure of the work itself, and for one that passes by itself. `blamed` is the one
/// among the call's commands that the error is about.
pub fn if_recurring(call: &Call, blamed: &Command) -> Option<FailureKind> {
    let failure = call.failure()?;
    // A compiler or a linter says "not allowed" and "unknown option" of the code.
    if failure.silent || failure.is_verdict() {
        return None;
    }
    match failure.kind {
        FailureKind::Busy | FailureKind::Conflict | FailureKind::StateOfWork => None,
        FailureKind::NoProgram if is_program_that_lacks(blamed, &failure.error) => {
            Some(FailureKind::NoProgram)
        }
        // The command exists, and a program that it runs does not.
        FailureKind::NoProgram => Some(FailureKind::Missing),
        // What was refused in `bash -c …` is the code, which is other code each time.
        FailureKind::Forbidden | FailureKind::Blocked if blamed.role == Some(Role::Snippet) => None,
        FailureKind::Schema | FailureKind::Other if is_own_complaint(call, &failure.error) => {
            Some(FailureKind::Other)
        }
        FailureKind::Schema | FailureKind::Other => None,
        kind => Some(kind),
    }
}

/// The same for two failures that one line would end.
pub fn key(kind: FailureKind, error: &str, command: &Command, on_file: bool) -> Hash {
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
pub fn least_sessions(kind: FailureKind, has_remedy: bool) -> u64 {
    if kind == FailureKind::Other && !has_remedy { 3 } else { 2 }
}

/// Shells differ in where they put the name: `sh: 1: fd: not found`, `command not found: fd`.
fn is_program_that_lacks(command: &Command, error: &str) -> bool {
    let name = command.name();
    command.role.is_some()
        && (error.ends_with(&format!("{name}: command not found"))
            || error.ends_with(&format!("{name}: not found"))
            || error.ends_with(&format!("command not found: {name}"))
            || error.contains(&format!("'{name}' is not recognized")))
}

/// Whether an error in no known words can only be one program's, about how it was called.
fn is_own_complaint(call: &Call, error: &str) -> bool {
    let commands = call.commands();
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
