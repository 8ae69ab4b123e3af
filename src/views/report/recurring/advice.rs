//! The line for a project's instructions. The model reads those as the person's own words, so the
//! line quotes the agent's calls and nothing that a tool printed.

use std::ops::Range;

use super::agreement::{Agreement, shared_words};
use super::fix::{FailedCall, Fix, FixShape};
use super::forms::ProjectForms;
use super::harmless::is_harmless;
use crate::engine::call::{Command, FailureKind, GAP};
use crate::engine::phrase::Phrase;
use crate::engine::text::file_name;

/// `None` unless it is proven and harmless.
pub fn line(latest: &FailedCall, agreement: &Agreement, forms: &ProjectForms) -> Option<Phrase> {
    // The client itself explains what is wrong with a call of one of its tools.
    latest.command.role?;
    let is_sound = |(failure, fix): &(&FailedCall, &Fix)| {
        is_harmless(fix, failure) && forms.needs(&failure.command, fix)
    };
    let fix = agreement.fixes.last().filter(|_| agreement.fixes.iter().all(is_sound));
    let name = latest.command.name();
    let is_absent = latest.kind == FailureKind::NoProgram
        && is_a_programs_name(name)
        && forms.lacks_program(&latest.command);
    match fix.map(|(_, fix)| fix) {
        Some(fix) if is_absent && matches!(fix.shape, FixShape::Spelling | FixShape::Program) => {
            Some(Phrase::new("There is no {} here: use {}.", &[name, &fix.new.join(" ")]))
        }
        Some(fix) if !(is_absent && fix.shape == FixShape::Unwrapped) => about_fix(fix, agreement),
        // It may still run by its path or behind a runner, so the line does not forbid it.
        _ if is_absent => Some(Phrase::new("There is no {} on the PATH here.", &[name])),
        _ => None,
    }
}

/// As opposed to a path, a sentence that got into a command, or a slip such as `cd..`.
fn is_a_programs_name(name: &str) -> bool {
    name.starts_with(char::is_lowercase)
        && !name.ends_with('.')
        && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
}

fn about_fix(fix: &Fix, agreement: &Agreement) -> Option<Phrase> {
    let (failed, passed): (Vec<_>, Vec<_>) =
        agreement.fixes.iter().map(|(failure, fix)| telling_parts(&failure.command, fix)).unzip();
    let failed = shared_by_all(&failed)?;
    let new = fix.new.join(" ");
    Some(match fix.shape {
        FixShape::Quotes if new == " " => {
            Phrase::new("Put quotes around a path that has a space.", &[])
        }
        FixShape::Quotes => {
            Phrase::new("Put quotes around a path or pattern that has {}.", &[&new])
        }
        FixShape::Folder if new.is_empty() => {
            Phrase::new("Run {} from the project's root.", &[&failed])
        }
        FixShape::Folder => Phrase::new("Run {} in the folder {}.", &[&failed, &new]),
        FixShape::First => Phrase::new("Run {} before {}.", &[&new, &failed]),
        FixShape::Flag if new.is_empty() => {
            Phrase::new("Leave {} out of {}.", &[&fix.old.join(" "), &shared_by_all(&passed)?])
        }
        _ => Phrase::new("Use {}, not {}.", &[&shared_by_all(&passed)?, &failed]),
    })
}

/// Both commands as far as they say what they do and hold the change. The rest is the session's.
fn telling_parts(failed: &Command, fix: &Fix) -> (Vec<String>, Vec<String>) {
    let passed = &fix.command;
    if matches!(fix.shape, FixShape::Quotes | FixShape::Folder | FixShape::First) {
        let head = failed.head().len();
        return (telling_words(failed, head..head, 0), Vec::new());
    }
    let old = fix.at..fix.at + fix.old.len();
    let new = fix.at..fix.at + fix.new.len();
    let after = usize::from(fix.shape == FixShape::Spelling && old.is_empty())
        .max(failed.head().len().saturating_sub(old.end))
        .max(passed.head().len().saturating_sub(new.end));
    (telling_words(failed, old, after), telling_words(passed, new, after))
}

/// A command from its program to some words `after` the `change`. What else the agent gave it is
/// left out, as that may be `sudo`, `--force` or a path of one machine's.
fn telling_words(command: &Command, change: Range<usize>, after: usize) -> Vec<String> {
    let head = command.head();
    let program = head.iter().position(|word| file_name(word) == command.program).unwrap_or(0);
    let mut is_among_flags = false;
    let mut words = Vec::new();
    for (at, word) in command.words.iter().enumerate().take(change.end + after) {
        let is_argument = at > program && at + 1 != head.len() && !change.contains(&at);
        let is_argument = is_argument && !command.subcommands.contains(word);
        is_among_flags |= is_argument && word.starts_with('-');
        let is_outside = word.trim_start_matches(['"', '\'']).starts_with(['/', '~']);
        if (is_argument && is_among_flags) || (is_outside && at > program) {
            words.push(GAP.to_owned());
        } else if at >= program.min(change.start) {
            words.push(word.clone());
        }
    }
    words
}

/// `None` if the sessions' commands do not even start alike.
fn shared_by_all(commands: &[Vec<String>]) -> Option<String> {
    let commands: Vec<&[String]> = commands.iter().map(Vec::as_slice).collect();
    Some(shared_words(&commands, commands.len())).filter(|words| !words.starts_with(GAP))
}
