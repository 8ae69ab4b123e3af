//! Tells a failure that a line of instructions or an install would end from the work's own.

use super::command::{Command, terms};
use super::phrases::*;
use crate::engine::call::shell::Role;
use crate::engine::call::{Call, Class, Hash};
use crate::engine::text::{file_name, find_all};

const ERROR_TERMS: usize = 12;
/// A line with fewer terms, and no telling phrase, is output rather than an error.
const LEAST_ERROR_TERMS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A command, flag or name that does not exist.
    Usage,
    /// The command's own program is not on the PATH.
    NoProgram,
    /// A package, a variable or a program that the command needs.
    Missing,
    NoPath,
    /// A folder was taken for a file.
    Folder,
    TooLarge,
    /// Git was asked to add what it is told to ignore.
    Ignored,
    /// By a hook, a permission or a policy.
    Refusal,
    /// A login, a password or a key.
    NeedsPerson,
    Unreachable,
    /// Any other complaint of a program or a tool that runs none of the project's code.
    Other,
}

/// The first that matches decides.
const BY_PHRASE: [(&[&str], FailureKind); 6] = [
    (IGNORED, FailureKind::Ignored),
    (TOO_LARGE, FailureKind::TooLarge),
    (MISSING, FailureKind::Missing),
    (USAGE, FailureKind::Usage),
    (UNREACHABLE, FailureKind::Unreachable),
    (REFUSAL, FailureKind::Refusal),
];

impl FailureKind {
    /// `None` for a failure of the work itself, and for one that passes by itself. `blamed` is the
    /// one among the call's `commands` that the error is about.
    pub(super) fn of(call: &Call, commands: &[Command], blamed: &Command) -> Option<Self> {
        let failure = call.failure()?;
        // A compiler or a linter says "not allowed" and "unknown option" of the code.
        if failure.silent || failure.is_verdict() {
            return None;
        }
        let error = failure.error.to_ascii_lowercase();
        if failure.class == Class::NeedsPerson {
            return Some(Self::NeedsPerson);
        }
        if says(&error, NO_PROGRAM) && is_program_that_lacks(blamed, &failure.error) {
            return Some(Self::NoProgram);
        }
        if let Some((_, kind)) = BY_PHRASE.iter().find(|(phrases, _)| says(&error, phrases)) {
            // What was refused in `bash -c …` is the code, which is other code each time.
            let is_unnamed = *kind == Self::Refusal && blamed.role == Some(Role::Snippet);
            return if is_unnamed { None } else { Some(*kind) };
        }
        match failure.class {
            // `gh: Not Found (HTTP 404)` is a service's answer, and `sh: 1: tsc: not found` a
            // shell's.
            Class::Environment if error.contains(": not found") => {
                let name = error.strip_suffix(": not found")?;
                name.ends_with(char::is_alphanumeric).then_some(Self::Missing)
            }
            Class::Environment => Some(Self::Missing),
            _ if says(&error, FOLDER) => Some(Self::Folder),
            _ if says(&error, NO_PATH) => Some(Self::NoPath),
            _ if says(&error, STATE_OF_WORK) => None,
            Class::Terminal => Some(Self::NeedsPerson),
            Class::Transient => None,
            _ if is_own_complaint(call, commands, &error) => Some(Self::Other),
            _ => None,
        }
    }

    /// The same for two failures that one line would end.
    pub(super) fn key(self, error: &str, command: &Command, on_file: bool) -> Hash {
        let kind = Hash::of(self.name());
        let program = kind.then(&command.program);
        match self {
            Self::NoProgram => kind.then(command.name()),
            // It is a habit of the agent's, whichever file it meets.
            Self::Folder | Self::TooLarge => program,
            Self::NoPath if on_file => command.arguments().iter().fold(kind, Hash::then),
            Self::NoPath => {
                let paths = terms(error).filter(|term| term.contains('/'));
                paths.fold(kind, Hash::then).and(gist(error, ERROR_TERMS))
            }
            // After its first word, a refusal quotes the call or gives a reason of the moment.
            Self::Refusal => {
                command.subcommands.iter().fold(program, Hash::then).and(gist(error, 1))
            }
            Self::Missing | Self::NeedsPerson | Self::Unreachable => {
                kind.and(gist(error, ERROR_TERMS))
            }
            Self::Usage | Self::Ignored | Self::Other => program.and(gist(error, ERROR_TERMS)),
        }
    }

    pub(super) fn is_about_a_path(self) -> bool {
        matches!(self, Self::NoPath | Self::Folder | Self::TooLarge | Self::Ignored)
    }

    /// An error of no known kind must do more to show that it is no coincidence.
    pub(super) fn least_sessions(self, has_remedy: bool) -> u64 {
        if self == Self::Other && !has_remedy { 3 } else { 2 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Usage => "usage",
            Self::NoProgram => "no-program",
            Self::Missing => "missing",
            Self::NoPath => "no-path",
            Self::Folder => "folder",
            Self::TooLarge => "too-large",
            Self::Ignored => "ignored",
            Self::Refusal => "refusal",
            Self::NeedsPerson => "needs-person",
            Self::Unreachable => "unreachable",
            Self::Other => "other",
        }
    }
}

/// Whether the text has one of the phrases, and not as the start of a longer word.
fn says(text: &str, phrases: &[&str]) -> bool {
    find_all(text, phrases)
        .any(|(at, phrase)| !text[at + phrase.len()..].starts_with(char::is_alphanumeric))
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
fn is_own_complaint(call: &Call, commands: &[Command], error: &str) -> bool {
    let mut working = commands.iter().filter(|command| command.does_work());
    let (Some(only), None) = (working.next(), working.next()) else { return false };
    // An edit that does not apply is about the text at hand.
    let is_about_the_work =
        call.on_file || call.check.is_some() || only.runs_code() || reports_on_code(only);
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
