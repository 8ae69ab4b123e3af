//! The line for a project's instructions. The model reads those as the person's own words, so the
//! line quotes the agent's calls and nothing that a tool printed.

use super::agreement::{Agreement, shared_words};
use super::fix::{Attempt, Fix, Shape};
use super::forms;
use super::harmless::is_harmless;
use crate::engine::call::{Command, FailureKind, GAP, Hash};
use crate::engine::phrase::Phrase;

/// `None` unless it is proven and harmless. `has_worked` says whether a form of a command has
/// worked in the project since it first failed.
pub fn line(
    latest: &Attempt,
    agreement: &Agreement,
    has_worked: impl Fn(Hash) -> bool,
) -> Option<Phrase> {
    // The client itself explains what is wrong with a call of one of its tools.
    latest.command.role?;
    let is_sound = |(attempt, fix): &(&Attempt, &Fix)| {
        is_harmless(fix, attempt) && !has_worked(forms::ruled_out(fix, attempt))
    };
    let fix = agreement.fixes.last().filter(|_| agreement.fixes.iter().all(is_sound));
    let name = latest.command.name();
    let is_absent = latest.kind == FailureKind::NoProgram
        && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
        && !has_worked(forms::program(&latest.command));
    match fix.map(|(_, fix)| fix) {
        Some(fix) if is_absent && matches!(fix.shape, Shape::Spelling | Shape::Program) => {
            Some(Phrase::new("There is no {} here: use {}.", &[name, &fix.new.join(" ")]))
        }
        Some(fix) if !(is_absent && fix.shape == Shape::Unwrapped) => about_fix(fix, agreement),
        _ if is_absent => Some(Phrase::new("There is no {} here: do not use it.", &[name])),
        _ => None,
    }
}

fn about_fix(fix: &Fix, agreement: &Agreement) -> Option<Phrase> {
    let (failed, passed): (Vec<_>, Vec<_>) =
        agreement.fixes.iter().map(|(attempt, fix)| telling_parts(&attempt.command, fix)).unzip();
    let failed = shared_by_all(&failed)?;
    let new = fix.new.join(" ");
    Some(match fix.shape {
        Shape::Quotes if new == " " => {
            Phrase::new("Put quotes around a path that has a space.", &[])
        }
        Shape::Quotes => Phrase::new("Put quotes around a path or pattern that has {}.", &[&new]),
        Shape::Folder if new.is_empty() => {
            Phrase::new("Run {} from the project's root.", &[&failed])
        }
        Shape::Folder => Phrase::new("Run {} in the folder {}.", &[&failed, &new]),
        Shape::First => Phrase::new("Run {} before {}.", &[&new, &failed]),
        Shape::Flag if new.is_empty() => {
            Phrase::new("Leave {} out of {}.", &[&fix.old.join(" "), &shared_by_all(&passed)?])
        }
        _ => Phrase::new("Use {}, not {}.", &[&shared_by_all(&passed)?, &failed]),
    })
}

/// Both commands as far as they say what they do and hold the change. The rest is the session's.
fn telling_parts(failed: &Command, fix: &Fix) -> (Vec<String>, Vec<String>) {
    let passed = &fix.command;
    if matches!(fix.shape, Shape::Quotes | Shape::Folder | Shape::First) {
        return (without_paths(failed, failed.head().len()), Vec::new());
    }
    let old_end = fix.at + fix.old.len();
    let new_end = fix.at + fix.new.len();
    let after = usize::from(fix.shape == Shape::Spelling && fix.old.is_empty())
        .max(failed.head().len().saturating_sub(old_end))
        .max(passed.head().len().saturating_sub(new_end));
    (without_paths(failed, old_end + after), without_paths(passed, new_end + after))
}

/// The first words of a command. A path outside the project belongs to one machine or session.
fn without_paths(command: &Command, length: usize) -> Vec<String> {
    let kept = |(at, word): (usize, &String)| {
        let is_outside = word.trim_start_matches(['"', '\'']).starts_with(['/', '~']);
        if is_outside && at != command.name_index() { GAP.to_owned() } else { word.clone() }
    };
    command.words.iter().enumerate().take(length).map(kept).collect()
}

/// `None` if the sessions' commands do not even start alike.
fn shared_by_all(commands: &[Vec<String>]) -> Option<String> {
    let commands: Vec<&[String]> = commands.iter().map(Vec::as_slice).collect();
    Some(shared_words(&commands, commands.len())).filter(|words| !words.starts_with(GAP))
}
