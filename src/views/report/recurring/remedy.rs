//! Recognises the call that got past a failure.

use crate::engine::call::shell::Role;
use crate::engine::call::{Command, GAP, Hash, terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// It takes the failing command's place.
    Instead,
    /// After it, the failing command works as it is.
    First,
}

#[derive(Clone, Debug)]
pub struct Remedy {
    pub order: Order,
    pub command: Command,
    /// What it does differently. Two sessions agree if they share one of these.
    pub changes: Vec<Hash>,
}

impl Remedy {
    /// If `passed` is another way to do what `failed` was for.
    pub fn instead(failed: &Command, error: &str, passed: &Command) -> Option<Self> {
        let has_same_arguments =
            !failed.arguments().is_empty() && passed.words.ends_with(failed.arguments());
        let lost_a_wrapper = passed.words.len() > 1 && failed.words.ends_with(&passed.words);
        let lost_its_subcommand = failed.program == passed.program
            && failed.subcommands.first().is_some_and(|name| is_quoted(name, error));
        let is_another_way = failed.does_the_same_as(passed)
            || (failed.role.is_some() == passed.role.is_some()
                && (has_same_arguments || lost_a_wrapper || lost_its_subcommand));
        if !is_another_way {
            return None;
        }
        let added: Vec<Hash> =
            only_in(passed, failed).map(|word| Hash::of("+").then(word)).collect();
        let changes = if added.is_empty() {
            only_in(failed, passed).map(|word| Hash::of("-").then(word)).collect()
        } else {
            added
        };
        if changes.is_empty() {
            return None;
        }
        Some(Self { order: Order::Instead, command: passed.clone(), changes })
    }

    /// If `earlier` could be why a command that failed now works.
    pub fn first(earlier: &Command) -> Option<Self> {
        if !matches!(earlier.role?, Role::Change | Role::Setup | Role::Unknown) {
            return None;
        }
        let change = earlier.subcommands.iter().fold(Hash::of(&earlier.program), Hash::then);
        Some(Self { order: Order::First, command: earlier.clone(), changes: vec![change] })
    }
}

fn only_in<'a>(one: &'a Command, other: &Command) -> impl Iterator<Item = &'a String> {
    let is_number = |word: &str| word.trim_start_matches('-').bytes().all(|b| b.is_ascii_digit());
    one.words
        .iter()
        .filter(move |word| *word != GAP && !is_number(word) && !other.words.contains(word))
}

fn is_quoted(name: &str, error: &str) -> bool {
    ['"', '\'', '`'].iter().any(|quote| error.contains(&format!("{quote}{name}")))
        && terms(error).any(|term| term == name)
}
