//! Finds, in one session, the failures that may be recurring, and follows each for a few calls.

use super::fix::{Attempt, Fix, Shape};
use super::forms::Successes;
use super::harmless::is_preparation;
use super::kind::{self, Interest};
use crate::engine::call::{Call, Command, FailureKind, Hash};
use crate::engine::text::{relative, resolve};
use crate::replay::{Applied, Effort};

/// An agent that has not got past a failure within this many calls has turned to something else.
const FOLLOWED_CALLS: u32 = 6;
/// No real session has as many.
const MAX_OCCURRENCES: usize = 2000;

#[derive(Default)]
pub struct Occurrences {
    all: Vec<Occurrence>,
    followed: Vec<Followed>,
    pub(super) successes: Successes,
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
    pub sample: Sample,
    /// The command worked once the agent had edited a file, so the fault was in the code.
    was_the_work: bool,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub attempt: Attempt,
    pub fix: Option<Fix>,
}

/// An occurrence whose fix may be about to come.
struct Followed {
    occurrence: usize,
    agent: Option<Hash>,
    calls_since: u32,
    edited_since: bool,
    detour: Effort,
    /// All commands of the line that failed.
    line: Vec<Command>,
    /// The command since then that is likeliest to have prepared the way.
    preparation: Option<Fix>,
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
            self.successes.see(call, applied.at);
            let is_followed = self.followed.iter().any(|followed| followed.agent == agent);
            if !is_followed && call.failure().is_none() {
                continue;
            }
            let commands = call.commands();
            let occurrence = Occurrence::of(call, &commands, message, share);
            // A listed failure has its own cost, and is no step on the way round another.
            if occurrence.as_ref().is_none_or(|it| it.interest != Interest::Always) {
                self.follow(agent, call, &commands, share, &applied.session.project);
            }
            if let Some(occurrence) = occurrence.filter(|_| self.all.len() < MAX_OCCURRENCES) {
                opened.push(Followed::new(self.all.len(), agent, commands));
                self.all.push(occurrence);
            }
        }
        // The calls of one message were chosen together, so none is an answer to another.
        self.followed.append(&mut opened);
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Occurrence> {
        self.all.iter().filter(|occurrence| !occurrence.was_the_work)
    }

    fn follow(
        &mut self,
        agent: Option<Hash>,
        call: &Call,
        commands: &[Command],
        share: Effort,
        project: &str,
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
            followed.edited_since |= !call.files.is_empty();
            let got_through = passed || (found_fault && occurrence.interest == Interest::Always);
            if got_through && followed.is_ended_by(commands, occurrence, project) {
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
        let attempt = Attempt { kind: kind::of(failure, &command), error, command };
        Some(Self {
            interest: Interest::of(call, commands, &attempt)?,
            key: kind::key(&attempt, call.on_file()),
            message,
            effort,
            detour: Effort::default(),
            sample: Sample { attempt, fix: None },
            was_the_work: false,
        })
    }

    fn accepts(&self, fix: &Fix) -> bool {
        match fix.shape {
            // Anything may pass after some command, by chance or because that hid the trouble.
            Shape::First => self.interest == Interest::Always || is_preparation(&fix.new),
            // With other arguments, a check that found fault checks something else.
            Shape::Flag | Shape::Spelling | Shape::Quotes => self.interest != Interest::IfSetUp,
            // In another folder, the same command may check other code.
            Shape::Folder => {
                let Attempt { kind, command, .. } = &self.sample.attempt;
                let went_down = fix.command.folder.starts_with(&command.folder);
                kind::is_known(*kind) || (self.interest != Interest::IfSetUp && went_down)
            }
            Shape::Program | Shape::Runner | Shape::Unwrapped => true,
        }
    }
}

impl Followed {
    fn new(occurrence: usize, agent: Option<Hash>, line: Vec<Command>) -> Self {
        Self {
            occurrence,
            agent,
            calls_since: 0,
            edited_since: false,
            detour: Effort::default(),
            line,
            preparation: None,
        }
    }

    /// Looks through the commands of a call that worked, and notes what did it.
    fn is_ended_by(
        &mut self,
        commands: &[Command],
        occurrence: &mut Occurrence,
        project: &str,
    ) -> bool {
        let attempt = &occurrence.sample.attempt;
        let failed = &attempt.command;
        let again = commands.iter().position(|command| command.words == failed.words);
        let earlier = &commands[..again.unwrap_or(commands.len())];
        let is_new =
            |it: &&Command| !it.is_filter && !self.line.iter().any(|old| old.words == it.words);
        let new: Vec<&Command> = earlier.iter().filter(is_new).collect();
        let fix = match again.map(|at| &commands[at]) {
            Some(again) if again.folder != failed.folder => moved(again, project),
            Some(_) => {
                self.note_preparations(&new);
                self.preparation.take()
            }
            None => {
                let changed = |passed: &&Command| {
                    Fix::quoting(&self.line, passed).or_else(|| Fix::between(attempt, passed))
                };
                let Some(fix) = new.iter().find_map(changed) else {
                    self.note_preparations(&new);
                    return false;
                };
                Some(fix)
            }
        };
        occurrence.was_the_work = self.edited_since && again.is_some() && failed.runs_code();
        occurrence.sample.fix = fix.filter(|fix| !self.edited_since && occurrence.accepts(fix));
        true
    }

    /// The latest install or build, or else the latest command that did anything.
    fn note_preparations(&mut self, commands: &[&Command]) {
        let candidates = commands.iter().filter_map(|command| Fix::first(command));
        let all = self.preparation.take().into_iter().chain(candidates);
        self.preparation = all.max_by_key(|fix| is_preparation(&fix.new));
    }
}

/// A folder outside the project is one session's own.
fn moved(passed: &Command, project: &str) -> Option<Fix> {
    let folder = resolve("", &passed.folder);
    let project = resolve("", project);
    if folder == project {
        return Some(Fix::in_folder("", passed));
    }
    let inside = relative(&folder, &project);
    if inside == folder { None } else { Some(Fix::in_folder(inside, passed)) }
}
