//! Recognises a fix by its shape: a command failed, and nearly the same command worked.

use crate::engine::call::shell::{Role, is_named, programs::CHECK_WORDS, task_words};
use crate::engine::call::{Command, FailureKind, GAP, Hash, terms};
use crate::engine::text::{file_name, listed};

/// A fix replaces at most this many words with at most this many others.
const MAX_CHANGED_WORDS: usize = 4;
/// Shorter names are one letter away from too many others.
const LEAST_MISSPELT_BYTES: usize = 5;
/// With these a command only talks about its job.
const IDLE_FLAGS: &[&str] = &["--help", "-h", "--version", "--dry-run", "--list"];
pub const PACKAGE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
/// What a shell reads as its own unless it is quoted.
const SPECIAL_CHARACTERS: [char; 7] = ['[', '(', '*', '?', '&', '$', ' '];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixShape {
    /// `db:migrate` became `db_migrate`, or `python` became `python3`.
    Spelling,
    /// Another program took the same arguments.
    Program,
    /// A flag was added, dropped or replaced.
    Flag,
    /// Something was put in front, such as `uv run`, or took the place of `python -m` there.
    Runner,
    /// Something in front was dropped: `timeout 60`.
    Unwrapped,
    /// The same command ran in another folder.
    Folder,
    Quotes,
    /// The same command ran after another.
    First,
}

/// The call that failed, as far as a fix is judged by it.
pub struct FailedCall {
    pub kind: FailureKind,
    pub error: String,
    /// The command that the error is about.
    pub command: Command,
}

pub struct Fix {
    pub shape: FixShape,
    /// The `old` words, which start at this index, became the `new` ones. For the last three
    /// shapes, `new` is the folder, the character that needs quotes, or the earlier command.
    pub at: usize,
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// The command that worked, or the one that had to come first.
    pub command: Command,
}

impl Fix {
    /// If `passed` is the failed command with one small change.
    pub fn between(failure: &FailedCall, passed: &Command) -> Option<Self> {
        let failed = &failure.command;
        if failed.role.is_some() != passed.role.is_some() {
            return None;
        }
        // Along with the way to start a program, an agent often changes what it passes to it.
        let in_front = || {
            let fix = Self::of_difference(failure, failed.head(), passed.head(), passed)?;
            Some(fix).filter(|fix| fix.at <= failed.name_index() && fix.shape != FixShape::Program)
        };
        Self::of_difference(failure, &failed.words, &passed.words, passed).or_else(in_front)
    }

    /// If `passed` is a part of the `failed_line` with quotes added. The line is compared whole,
    /// since a bracket without quotes splits it into other commands.
    pub fn quoting(failed_line: &[Command], passed: &Command) -> Option<Self> {
        let failed_words = || failed_line.iter().flat_map(|command| &command.words);
        let quoted = passed.words.iter().find(|word| {
            word.contains(['\'', '"', '\\']) && !failed_words().any(|failed| failed == *word)
        })?;
        let special = SPECIAL_CHARACTERS.into_iter().find(|special| quoted.contains(*special))?;
        let bare = |text: String| text.replace(['\'', '"', '\\', '(', ')', '&', ' '], "");
        let had_other_quotes = failed_words().any(|word| {
            word.contains(['\'', '"', '\\']) && bare(word.clone()) == bare(quoted.clone())
        });
        let is_same =
            bare(failed_words().cloned().collect()).contains(&bare(passed.words.concat()));
        if is_same && !had_other_quotes {
            Some(Self::beside(FixShape::Quotes, vec![special.to_string()], passed))
        } else {
            None
        }
    }

    /// `folder` is relative to the project, and empty for its root.
    pub fn in_folder(folder: &str, passed: &Command) -> Self {
        Self::beside(FixShape::Folder, vec![folder.to_owned()], passed)
    }

    /// If `earlier` could be why a command that failed now works.
    pub fn first(earlier: &Command) -> Option<Self> {
        let prepares = match earlier.role? {
            Role::Setup => !listed(&["cd", "pushd", "popd"], &earlier.program),
            Role::Check => earlier.builds,
            role => matches!(role, Role::Change | Role::Unknown),
        };
        if prepares {
            Some(Self::beside(FixShape::First, earlier.words.clone(), earlier))
        } else {
            None
        }
    }

    /// The same for two sessions that made the same change.
    pub fn id(&self, failed: &Command) -> Hash {
        let without_numbers = |words: &[String]| {
            words.iter().filter(|word| !is_number(word)).fold(Hash::default(), Hash::then)
        };
        let change = without_numbers(&self.old).and(without_numbers(&self.new));
        let change = change.then([self.shape as u8]);
        match self.shape {
            FixShape::Quotes | FixShape::Unwrapped => change,
            FixShape::Spelling | FixShape::Program | FixShape::Runner => {
                change.then(&failed.program)
            }
            FixShape::Flag | FixShape::Folder | FixShape::First => change.and(failed.job()),
        }
    }

    fn beside(shape: FixShape, new: Vec<String>, command: &Command) -> Self {
        Self { shape, at: 0, old: Vec::new(), new, command: command.clone() }
    }

    fn of_difference(
        failure: &FailedCall,
        before: &[String],
        after: &[String],
        passed: &Command,
    ) -> Option<Self> {
        let at = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let ends = before[at..].iter().rev().zip(after[at..].iter().rev());
        let kept_after = ends.take_while(|(a, b)| a == b).count();
        let new = &after[at..after.len() - kept_after];
        // In `npm test -- --bail`, the `--` only passes the flag on.
        let (at, old) = match &before[at..before.len() - kept_after] {
            [dashes, flags @ ..] if dashes == "--" && new.is_empty() => (at + 1, flags),
            old => (at, old),
        };
        let is_small = (1..=MAX_CHANGED_WORDS).contains(&old.len().max(new.len()));
        if !is_small || old.iter().chain(new).any(|word| word == GAP) {
            return None;
        }
        let shape = if at <= failure.command.name_index() {
            let is_in_front = !new.is_empty() && at + old.len() < failure.command.head().len();
            let keeps_the_job = is_in_front && failure.command.job() == passed.job();
            let other_runner = Some(FixShape::Runner).filter(|_| keeps_the_job);
            shape_in_front(failure, old, new, kept_after).or(other_runner)
        } else {
            shape_in_arguments(failure, old, new, passed)
        }?;
        Some(Self { shape, at, old: old.to_vec(), new: new.to_vec(), command: passed.clone() })
    }
}

fn shape_in_front(
    failure: &FailedCall,
    old: &[String],
    new: &[String],
    kept_after: usize,
) -> Option<FixShape> {
    let is_absent = failure.kind == FailureKind::NoProgram;
    match (old, new) {
        ([], _) => Some(FixShape::Runner),
        // What is left must be a command: `make test` without `make` is none.
        (_, [])
            if kept_after > 1 || names(failure, &old[0]) || failure.kind == FailureKind::Usage =>
        {
            Some(FixShape::Unwrapped)
        }
        ([old], [new]) if is_same_program(old, new) => Some(FixShape::Spelling),
        ([old], [.., last]) if is_same_program(old, last) => Some(FixShape::Runner),
        _ if is_respelt(old, new) => Some(FixShape::Spelling),
        ([old], [new]) if are_package_managers(old, new) => Some(FixShape::Program),
        ([_], [_]) if is_absent && kept_after > 0 => Some(FixShape::Program),
        _ => None,
    }
}

fn shape_in_arguments(
    failure: &FailedCall,
    old: &[String],
    new: &[String],
    passed: &Command,
) -> Option<FixShape> {
    let is_flag = |words: &[String]| words.first().is_none_or(|word| word.starts_with('-'));
    if is_flag(old) && is_flag(new) {
        // A flag that the error does not name was no fault, and another one asks for another job.
        let was_at_fault = old.first().is_none_or(|flag| names(failure, flag));
        let does_the_job = !new.iter().any(|word| listed(IDLE_FLAGS, word));
        return if was_at_fault && does_the_job { Some(FixShape::Flag) } else { None };
    }
    let is_spelling = match (old, new) {
        ([], [added]) => added == "run",
        ([old], [new]) if passed.role == Some(Role::Check) && is_same_check(old, new) => {
            names(failure, old)
        }
        _ => is_respelt(old, new),
    };
    if is_spelling { Some(FixShape::Spelling) } else { None }
}

/// Whether the error quotes the word. For `--depth=1`, that is `--depth` or `depth`.
pub fn names(failure: &FailedCall, word: &str) -> bool {
    let name =
        |word: &str| word.split('=').next().unwrap_or_default().trim_start_matches('-').to_owned();
    terms(&failure.error).any(|term| name(term) == name(word))
}

/// The same letters with other separators, or with one letter more or less.
pub fn is_respelt(old: &[String], new: &[String]) -> bool {
    let letters = |words: &[String]| words.concat().replace(['-', '_', ':'], "");
    let mut both = [letters(old), letters(new)];
    both.sort_by_key(String::len);
    let [short, long] = both;
    let is_extra = |(at, letter): (usize, char)| {
        letter.is_ascii_alphabetic() && short == [&long[..at], &long[at + 1..]].concat()
    };
    let starts_alike = old.concat().chars().next() == new.concat().chars().next();
    starts_alike
        && (short == long
            || (short.len() >= LEAST_MISSPELT_BYTES && long.char_indices().any(is_extra)))
}

/// `python`, `python3.12` and `.venv/bin/python`, or `gradle` and then its wrapper `./gradlew`.
pub fn is_same_program(a: &str, b: &str) -> bool {
    let is_version = |c: char| c.is_ascii_digit() || c == '.';
    file_name(a).trim_end_matches(is_version) == file_name(b).trim_end_matches(is_version)
        || b.strip_prefix("./").and_then(|name| name.strip_suffix('w')) == Some(a)
}

pub fn are_package_managers(a: &str, b: &str) -> bool {
    listed(PACKAGE_MANAGERS, a) && listed(PACKAGE_MANAGERS, b)
}

/// `test` and `test:unit`, but neither `lint` nor `test:update`.
fn is_same_check(old: &str, new: &str) -> bool {
    let is_known = |word: String| listed(CHECK_WORDS, &word) || is_named(old, &[&word]);
    !old.contains(['/', '.'])
        && task_words(old).next() == task_words(new).next()
        && task_words(new).all(is_known)
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}
