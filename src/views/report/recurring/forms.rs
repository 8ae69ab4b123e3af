//! A line rules out some form of a command. It is wrong if that form has worked since it failed.

use rustc_hash::FxHashMap;

use super::fix::{Attempt, Fix, Shape, is_number};
use crate::engine::call::shell::Role;
use crate::engine::call::{Call, Command, Effect, Hash};

/// No fix reaches further into a command than this many words.
const MAX_OPENING_WORDS: usize = 6;
/// No real session has as many.
const MAX_FORMS: usize = 50_000;

/// The forms that worked in one session, each with the last time that it did.
#[derive(Default)]
pub struct Successes {
    pub times: FxHashMap<Hash, u64>,
    /// Something has been installed, built or started, which a later success may owe to.
    is_prepared: bool,
}

impl Successes {
    pub fn see(&mut self, call: &Call, at: u64) {
        let commands = call.commands.unredacted();
        // After `source .venv/bin/activate`, a command is another one.
        let sets_up = |it: &Command| it.role == Some(Role::Setup) && it.program != "cd";
        let counts = call.failure().is_none()
            && !commands.iter().any(sets_up)
            && self.times.len() < MAX_FORMS;
        for command in commands.iter().filter(|command| command.role.is_some()) {
            if counts && command.shows_failure {
                self.add(command, at);
            }
            self.is_prepared |= command.builds
                || (call.effect != Effect::Look && super::harmless::is_preparation(&command.words));
        }
    }

    fn add(&mut self, command: &Command, at: u64) {
        let flags = command.words.iter().filter(|word| word.starts_with('-'));
        let openings = (1..=MAX_OPENING_WORDS).map(|length| opening(command, length));
        let forms = flags.map(|flag| with_flag(command, flag)).chain(openings);
        self.times.extend(forms.chain([whole(command), in_folder(command)]).map(|form| (form, at)));
        if !self.is_prepared {
            self.times.insert(unprepared(command), at);
        }
    }
}

/// The form that a line about this fix would rule out.
pub fn ruled_out(fix: &Fix, attempt: &Attempt) -> Hash {
    let failed = &attempt.command;
    let changed = (fix.at + fix.old.len()).saturating_sub(failed.name_index());
    match (fix.shape, fix.old.first()) {
        (Shape::Flag, Some(flag)) => with_flag(failed, flag),
        (Shape::Flag | Shape::Quotes, _) => whole(failed),
        (Shape::Folder, _) => in_folder(failed),
        (Shape::First, _) => unprepared(failed),
        (Shape::Unwrapped, _) => opening(failed, changed + 1),
        (Shape::Spelling | Shape::Program | Shape::Runner, _) => {
            let inserted = usize::from(fix.old.is_empty());
            opening(
                failed,
                (changed + inserted).max(failed.head().len().saturating_sub(failed.name_index())),
            )
        }
    }
}

/// The form that "There is no such program" rules out.
pub fn program(command: &Command) -> Hash {
    opening(command, 1)
}

/// Its first words, after the variables that it sets.
fn opening(command: &Command, length: usize) -> Hash {
    let words = command.words.iter().skip(command.name_index()).take(length.min(MAX_OPENING_WORDS));
    words.filter(|word| !is_number(word)).fold(Hash::of("opening"), Hash::then)
}

fn whole(command: &Command) -> Hash {
    command.words.iter().fold(Hash::of("whole"), Hash::then)
}

fn with_flag(command: &Command, flag: &str) -> Hash {
    command.job().then(flag)
}

fn in_folder(command: &Command) -> Hash {
    command.job().then("in").then(&command.folder)
}

fn unprepared(command: &Command) -> Hash {
    command.job().then("unprepared")
}
