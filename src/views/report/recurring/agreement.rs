//! What the sessions that met one failure have in common: the call, and what worked.

use std::collections::BTreeMap;

use super::fix::{FailedCall, Fix, FixShape, is_number};
use super::occurrences::Occurrence;
use crate::engine::call::{GAP, Hash};

/// One session's way round may be chance.
const LEAST_AGREEING: usize = 2;

pub struct Agreement<'a> {
    /// The sessions that made the commonest fix, the latest last. Empty unless enough did.
    pub fixes: Vec<(&'a FailedCall, &'a Fix)>,
    pub call: String,
    pub worked: Option<String>,
}

impl<'a> Agreement<'a> {
    /// Each example is from another session, the latest last.
    pub fn of(examples: &'a [Occurrence]) -> Self {
        let fixes = agreeing(examples);
        let Some((_, latest)) = fixes.last() else {
            let call = typical(examples.iter().map(|example| &example.failure.command.words[..]));
            return Self { fixes, call, worked: None };
        };
        let call = typical(fixes.iter().map(|(failure, _)| &failure.command.words[..]));
        let passed = typical(fixes.iter().map(|(_, fix)| &fix.command.words[..]));
        let worked = match (latest.shape, latest.new.concat().as_str()) {
            (FixShape::First, _) => format!("{passed} && {call}"),
            (FixShape::Folder, "") => format!("cd <project root> && {passed}"),
            (FixShape::Folder, folder) => format!("cd {folder} && {passed}"),
            (FixShape::Quotes, _) => latest.command.words.join(" "),
            _ => passed,
        };
        Self { fixes, call, worked: Some(worked) }
    }
}

/// They must be at least half of all that found a way, and a quarter of all that met the failure.
fn agreeing(examples: &[Occurrence]) -> Vec<(&FailedCall, &Fix)> {
    let mut by_fix = BTreeMap::<Hash, Vec<_>>::new();
    for Occurrence { failure, fix, .. } in examples {
        if let Some(fix) = fix {
            by_fix.entry(fix.id(&failure.command)).or_default().push((failure, fix));
        }
    }
    let fixed: usize = by_fix.values().map(Vec::len).sum();
    let least = LEAST_AGREEING.max(fixed.div_ceil(2)).max(examples.len().div_ceil(4));
    by_fix.into_values().max_by_key(Vec::len).filter(|most| most.len() >= least).unwrap_or_default()
}

/// What the commands share, or the shortest of them if they do not start alike.
fn typical<'a>(commands: impl Iterator<Item = &'a [String]>) -> String {
    let commands: Vec<_> = commands.collect();
    let shared = shared_words(&commands, (2 * commands.len()).div_ceil(3));
    match commands.iter().min_by_key(|words| words.concat().len()) {
        Some(shortest) if shared.starts_with(GAP) => shortest.join(" "),
        _ => shared,
    }
}

/// The most typical of the commands, with a gap for each run of numbers and of words that fewer
/// than `least` of them have.
pub fn shared_words(commands: &[&[String]], least: usize) -> String {
    let is_shared = |word: &String| {
        !is_number(word) && commands.iter().filter(|other| other.contains(word)).count() >= least
    };
    let typical = commands.iter().max_by_key(|words| {
        (words.iter().filter(|word| is_shared(word)).count(), std::cmp::Reverse(words.len()))
    });
    let words = typical.copied().unwrap_or_default().iter();
    let mut words: Vec<&str> = words.map(|word| if is_shared(word) { word } else { GAP }).collect();
    words.dedup_by(|a, b| *a == GAP && *b == GAP);
    words.join(" ")
}
