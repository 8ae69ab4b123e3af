//! Finds, in one session, the failures that may be recurring, and follows each for a few calls.
//!
//! The session's record says whether a file was edited in between. It keeps no command's words, as
//! it is stored, so the commands are compared here.

use super::fix::{FailedCall, Fix, FixShape};
use super::forms::WorkedForms;
use super::harmless::{is_in_worktree, is_preparation};
use super::kind::{self, Interest};
use crate::engine::Session;
use crate::engine::call::{Call, Command, FailureKind, Hash};
use crate::engine::text::{relative, resolve};
use crate::replay::{Applied, Effort};

/// An agent that has not got past a failure within this many calls has turned to something else.
const FOLLOWED_CALLS: u32 = 6;
/// No real session has as many.
const MAX_OCCURRENCES: usize = 2000;

#[derive(Default)]
pub struct Occurrences {
    pub(super) all: Vec<Occurrence>,
    pub(super) worked: WorkedForms,
    followed: Vec<Followed>,
}

pub struct Occurrence {
    /// The same for two failures with the same error.
    pub key: Hash,
    pub interest: Interest,
    /// The index of its message.
    pub message: usize,
    pub effort: Effort,
    /// The calls between it and its fix.
    pub detour: Effort,
    pub failure: FailedCall,
    pub fix: Option<Fix>,
    /// The command worked once the agent had edited a file, so the fault was in the code.
    pub was_the_work: bool,
}

/// An occurrence whose fix may be about to come.
#[derive(Default)]
struct Followed {
    occurrence: usize,
    agent: Option<Hash>,
    calls_since: u32,
    /// The number that the record gave the last edit before it.
    last_edit: u32,
    detour: Effort,
    /// All commands of the line that failed.
    line: Vec<Command>,
    /// The commands since then that may have prepared the way.
    preparations: Vec<Fix>,
}

impl Occurrences {
    pub(in crate::views::report) fn see(&mut self, applied: &Applied, message: usize) {
        if applied.event.is_persons_prompt() {
            self.followed.clear();
        }
        let agent = applied.event.agent_id.as_ref().map(Hash::of);
        let share = applied.effort.per_call();
        let mut opened = Vec::new();
        for call in applied.calls.iter().filter(|call| call.ran()) {
            self.worked.see(call, applied.at);
            let is_followed = self.followed.iter().any(|followed| followed.agent == agent);
            if !is_followed && call.failure().is_none() {
                continue;
            }
            let commands = call.commands();
            let occurrence = Occurrence::of(call, &commands, message, share);
            // A listed failure has its own cost, and is no step on the way round another.
            if occurrence.as_ref().is_none_or(|it| it.interest != Interest::Always) {
                self.follow(agent, call, &commands, share, applied.session);
            }
            if let Some(occurrence) = occurrence.filter(|_| self.all.len() < MAX_OCCURRENCES) {
                opened.push(Followed {
                    occurrence: self.all.len(),
                    agent,
                    last_edit: applied.session.record.last_edit(),
                    line: commands,
                    ..Followed::default()
                });
                self.all.push(occurrence);
            }
        }
        // The calls of one message were chosen together, so none is an answer to another.
        self.followed.append(&mut opened);
    }

    fn follow(
        &mut self,
        agent: Option<Hash>,
        call: &Call,
        commands: &[Command],
        share: Effort,
        session: &Session,
    ) {
        let passed = call.failure().is_none();
        // A check that finds fault with the code has still got past whatever kept it from running.
        let found_fault = call.check.is_some()
            && call.failure().is_some_and(|it| it.is_verdict() && it.kind == FailureKind::Other);
        let mut uncharged = share;
        self.followed.retain_mut(|followed| {
            if followed.agent != agent {
                return true;
            }
            let occurrence = &mut self.all[followed.occurrence];
            let got_through = passed || (found_fault && occurrence.interest == Interest::Always);
            if got_through && followed.is_ended_by(commands, occurrence, session) {
                occurrence.detour = followed.detour;
                uncharged = Effort::default();
                return false;
            }
            followed.detour += std::mem::take(&mut uncharged);
            followed.calls_since += 1;
            followed.calls_since < FOLLOWED_CALLS
        });
    }
}

impl Occurrence {
    fn of(call: &Call, commands: &[Command], message: usize, effort: Effort) -> Option<Self> {
        let failure = call.failure()?;
        let error = failure.error.to_string();
        let command = Command::blamed(commands, &error)?.clone();
        // The end of a long line is not kept, and with it may go the command that failed.
        if !command.does_work() && commands.len() < call.commands.unredacted().len() {
            return None;
        }
        let failure = FailedCall { kind: kind::of(failure, &command), error, command };
        Some(Self {
            interest: Interest::of(call, commands, &failure)?,
            key: kind::key(&failure, call.on_file()),
            message,
            effort,
            detour: Effort::default(),
            failure,
            fix: None,
            was_the_work: false,
        })
    }

    /// Whether this failure would have been seen again in a command that seemed to pass. Behind a
    /// pipe only its wording can show it.
    fn would_show(&self, passed: &Command) -> bool {
        let FailedCall { kind, command, .. } = &self.failure;
        let is_known_by_wording = kind::is_known(*kind) || !command.shows_failure;
        passed.shows_failure || (is_known_by_wording && !passed.is_optional)
    }

    fn accepts(&self, fix: &Fix) -> bool {
        match fix.shape {
            // Anything may pass after some command, by chance or because that hid the trouble.
            FixShape::First => self.interest == Interest::Always || is_preparation(&fix.new),
            // With other arguments, a check that found fault checks something else.
            FixShape::Flag | FixShape::Spelling | FixShape::Quotes | FixShape::Program => {
                self.interest != Interest::IfSetUp
            }
            // In another folder, the same command may check other code.
            FixShape::Folder => {
                let FailedCall { kind, command, .. } = &self.failure;
                let went_down = fix.command.folder.starts_with(&command.folder);
                kind::is_known(*kind) || (self.interest != Interest::IfSetUp && went_down)
            }
            FixShape::Runner | FixShape::Unwrapped => true,
        }
    }
}

impl Followed {
    /// Looks through the commands of a call that worked, and notes what did it.
    fn is_ended_by(
        &mut self,
        commands: &[Command],
        occurrence: &mut Occurrence,
        session: &Session,
    ) -> bool {
        let failure = &occurrence.failure;
        let failed = &failure.command;
        let again = commands.iter().position(|command| command.words == failed.words);
        let earlier = &commands[..again.unwrap_or(commands.len())];
        let is_new =
            |it: &&Command| !it.is_filter && !self.line.iter().any(|old| old.words == it.words);
        let new: Vec<&Command> = earlier.iter().filter(is_new).collect();
        let changed = |(at, passed): (usize, &&Command)| {
            let fix = Fix::quoting(&self.line, passed).or_else(|| Fix::between(failure, passed));
            Some((at, fix?))
        };
        let changed = new.iter().enumerate().find_map(changed).filter(|_| again.is_none());
        self.note_preparations(&new[..changed.as_ref().map_or(new.len(), |(at, _)| *at)]);
        let (passed, fix) = match (again.map(|at| &commands[at]), changed) {
            (Some(again), _) if again.folder != failed.folder => {
                (again, moved(again, &session.project))
            }
            (Some(again), _) => (again, self.preparations.pop()),
            (None, Some((at, fix))) => (new[at], Some(fix)),
            (None, None) => return false,
        };
        let has_edited = session.record.files.paths_since(self.last_edit).next().is_some();
        occurrence.was_the_work = has_edited && again.is_some() && failed.runs_code();
        // Of two changes, either may have done it. Nothing but another form cures a wrong one.
        let is_only_change = |fix: &Fix| {
            let is_of_form = matches!(fix.shape, FixShape::Flag | FixShape::Quotes)
                || (fix.shape == FixShape::Spelling && failure.kind == FailureKind::NoProgram)
                || (fix.shape != FixShape::First && failure.kind == FailureKind::Usage);
            self.preparations.is_empty() || is_of_form
        };
        occurrence.fix = fix.filter(|fix| {
            !has_edited
                && is_only_change(fix)
                && occurrence.would_show(passed)
                && occurrence.accepts(fix)
        });
        true
    }

    fn note_preparations(&mut self, commands: &[&Command]) {
        for fix in commands.iter().filter_map(|command| Fix::first(command)) {
            self.preparations.retain(|known| known.new != fix.new);
            self.preparations.push(fix);
        }
    }
}

/// A folder outside the project is one session's own, and so is a worktree inside it.
fn moved(passed: &Command, project: &str) -> Option<Fix> {
    let folder = resolve("", &passed.folder);
    let project = resolve("", project);
    if folder == project {
        return Some(Fix::in_folder("", passed));
    }
    let inside = relative(&folder, &project);
    let is_shared = inside != folder && !is_in_worktree(inside);
    is_shared.then(|| Fix::in_folder(inside, passed))
}
