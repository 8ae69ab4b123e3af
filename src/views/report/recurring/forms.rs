//! A line rules out some form of a command. It is wrong if that form has worked since it failed.

use rustc_hash::FxHashMap;

use super::fix::{FailedCall, Fix, FixShape, is_number};
use super::harmless::is_preparation;
use crate::engine::call::shell::Role;
use crate::engine::call::{Call, Command, Effect, FailureKind, Hash};

/// No fix reaches further into a command than this many words.
const MAX_OPENING_WORDS: usize = 6;

/// The forms that worked in one session, each with the last time that it did.
#[derive(Default)]
pub struct WorkedForms {
    times: FxHashMap<Hash, u64>,
    /// Something has been installed, built or started, which a later success may owe to.
    is_prepared: bool,
}

/// The forms that a project's lines may rule out.
#[derive(Default)]
pub struct ProjectForms {
    first_failed: FxHashMap<Hash, u64>,
    /// It holds other forms too for a while, since a session that overlaps may yet fail with them.
    last_worked: FxHashMap<Hash, u64>,
}

impl WorkedForms {
    pub fn see(&mut self, call: &Call, at: u64) {
        let commands = call.commands.unredacted();
        // After `source .venv/bin/activate`, a command is another one.
        let is_set_up = commands.iter().any(may_change_path);
        // A check that found fault has run, and so has a lone command that printed through a pipe.
        let is_alone = commands.iter().filter(|command| command.does_work()).count() == 1;
        let has_answered = is_alone
            && call.failure().map_or(call.printed_lines > 0, |it| {
                it.is_verdict() && it.kind == FailureKind::Other
            });
        for command in commands.iter().filter(|command| command.role.is_some()) {
            if call.failure().is_none() && command.shows_failure && !is_set_up {
                self.add(command, at);
            } else if has_answered && !command.is_optional && !is_set_up {
                self.times.insert(opening(command, 1), at);
            }
            self.is_prepared = self.is_prepared
                || command.builds
                || (call.effect != Effect::Look && is_preparation(&command.words));
        }
    }

    fn add(&mut self, command: &Command, at: u64) {
        let job = command.job();
        let flags = command.words.iter().filter(|word| word.starts_with('-'));
        let forms = flags.map(|flag| job.then(flag)).chain(openings(command));
        let forms = forms.chain([whole(command), in_folder(job, &command.folder)]);
        self.times.extend(forms.map(|form| (form, at)));
        if !self.is_prepared {
            self.times.insert(unprepared(job), at);
        }
    }
}

impl ProjectForms {
    pub fn add_failure(&mut self, failure: &FailedCall, fix: Option<&Fix>, at: u64) {
        let mut forms = Vec::from_iter(fix.map(|fix| ruled_out(fix, &failure.command)));
        if failure.kind == FailureKind::NoProgram {
            forms.push(opening(&failure.command, 1));
        }
        for form in forms {
            self.first_failed.entry(form).or_insert(at);
        }
    }

    pub fn add_worked(&mut self, worked: WorkedForms) {
        for (form, at) in worked.times {
            let last = self.last_worked.entry(form).or_default();
            *last = at.max(*last);
        }
    }

    /// No failure that is still to be added lies before `time`.
    pub fn forget_before(&mut self, time: u64) {
        self.last_worked.retain(|form, at| *at >= time || self.first_failed.contains_key(form));
        self.last_worked.shrink_to_fit();
    }

    /// Whether the command has never worked without this fix since it failed.
    pub fn needs(&self, failed: &Command, fix: &Fix) -> bool {
        self.still_fails(ruled_out(fix, failed))
    }

    /// Whether its program has not been found since.
    pub fn lacks_program(&self, failed: &Command) -> bool {
        self.still_fails(opening(failed, 1))
    }

    fn still_fails(&self, form: Hash) -> bool {
        self.first_failed.get(&form) > self.last_worked.get(&form)
    }
}

fn may_change_path(command: &Command) -> bool {
    match command.program.as_str() {
        "cd" => false,
        "export" => command.words.iter().any(|word| word.contains("PATH")),
        _ => command.role == Some(Role::Setup),
    }
}

/// The form that a line about this fix would rule out.
fn ruled_out(fix: &Fix, failed: &Command) -> Hash {
    let changed = (fix.at + fix.old.len()).saturating_sub(failed.name_index());
    match (fix.shape, fix.old.first()) {
        (FixShape::Flag, Some(flag)) => failed.job().then(flag),
        (FixShape::Flag | FixShape::Quotes, _) => whole(failed),
        (FixShape::Folder, _) => in_folder(failed.job(), &failed.folder),
        (FixShape::First, _) => unprepared(failed.job()),
        (FixShape::Unwrapped, _) => opening(failed, changed + 1),
        (FixShape::Spelling | FixShape::Program | FixShape::Runner, _) => {
            let inserted = usize::from(fix.old.is_empty());
            let head = failed.head().len().saturating_sub(failed.name_index());
            opening(failed, head.max(changed + inserted))
        }
    }
}

/// Its first word after the variables that it sets, then its first two, and so on.
fn openings(command: &Command) -> impl Iterator<Item = Hash> {
    let words = command.words.iter().skip(command.name_index()).take(MAX_OPENING_WORDS);
    words.scan(Hash::of("opening"), |opening, word| {
        if !is_number(word) {
            *opening = opening.then(word);
        }
        Some(*opening)
    })
}

fn opening(command: &Command, length: usize) -> Hash {
    openings(command).take(length).last().unwrap_or_default()
}

fn whole(command: &Command) -> Hash {
    command.words.iter().fold(Hash::of("whole"), Hash::then)
}

fn in_folder(job: Hash, folder: &str) -> Hash {
    job.then("in").then(folder)
}

fn unprepared(job: Hash) -> Hash {
    job.then("unprepared")
}
