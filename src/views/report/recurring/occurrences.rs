//! Finds, in one session, the failures that may be recurring, and follows each for a few calls.

use super::kind;
use super::remedy::Remedy;
use crate::engine::call::{Call, Command, FailureKind, Hash};
use crate::replay::{Applied, Effort};

/// An agent that has not got past a failure within this many calls has turned to something else.
const FOLLOWED_CALLS: u32 = 6;
/// No real session has as many.
const MAX_OCCURRENCES: usize = 2000;

#[derive(Default)]
pub struct Occurrences {
    all: Vec<Occurrence>,
    followed: Vec<Followed>,
}

pub struct Occurrence {
    pub key: Hash,
    /// The index of its message.
    pub message: usize,
    pub effort: Effort,
    /// The calls between it and its remedy.
    pub detour: Effort,
    pub sample: Sample,
    /// The command worked once the agent had edited a file, so the fault was in the code.
    was_the_work: bool,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub kind: FailureKind,
    pub error: String,
    pub command: Command,
    pub remedy: Option<Remedy>,
}

/// An occurrence whose remedy may be about to come.
struct Followed {
    occurrence: usize,
    agent: Option<Hash>,
    calls_since: u32,
    edited_since: bool,
    detour: Effort,
    /// The other commands of the line that failed, which were no help.
    companions: Vec<Command>,
    /// The latest command since that may have prepared the way.
    preparation: Option<Remedy>,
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
            let is_followed = self.followed.iter().any(|followed| followed.agent == agent);
            if !is_followed && call.failure().is_none() {
                continue;
            }
            let commands = call.commands();
            match Occurrence::of(call, &commands, message, share) {
                Some(_) if self.all.len() == MAX_OCCURRENCES => {}
                Some(occurrence) => {
                    opened.push(Followed::new(self.all.len(), agent, commands));
                    self.all.push(occurrence);
                }
                None => self.follow(agent, call, &commands, share),
            }
        }
        // The calls of one message were chosen together, so none is an answer to another.
        self.followed.append(&mut opened);
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Occurrence> {
        self.all.iter().filter(|occurrence| !occurrence.was_the_work)
    }

    fn follow(&mut self, agent: Option<Hash>, call: &Call, commands: &[Command], share: Effort) {
        // A check that finds fault with the code has still got past whatever kept it from running.
        let got_through =
            call.failure().is_none_or(|failure| call.check.is_some() && failure.count.is_some());
        let mut uncharged = share;
        self.followed.retain_mut(|followed| {
            if followed.agent != agent {
                return true;
            }
            let occurrence = &mut self.all[followed.occurrence];
            followed.edited_since |= !call.files.is_empty();
            if got_through && followed.is_ended_by(commands, occurrence) {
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
        let error = call.failure()?.error.to_string();
        let command = Command::blamed(commands, &error)?.clone();
        let kind = kind::if_recurring(call, &command)?;
        let key = kind::key(kind, &error, &command, call.on_file());
        let sample = Sample { kind, error, command, remedy: None };
        Some(Self { key, message, effort, detour: Effort::default(), sample, was_the_work: false })
    }
}

impl Followed {
    fn new(occurrence: usize, agent: Option<Hash>, companions: Vec<Command>) -> Self {
        let detour = Effort::default();
        Self {
            occurrence,
            agent,
            calls_since: 0,
            edited_since: false,
            detour,
            companions,
            preparation: None,
        }
    }

    /// Looks through the commands of a call that worked, and notes what did it.
    fn is_ended_by(&mut self, commands: &[Command], occurrence: &mut Occurrence) -> bool {
        let sample = &mut occurrence.sample;
        let failed = &sample.command;
        let comes_again = commands.iter().any(|command| command.words == failed.words);
        for command in commands {
            if command.words == failed.words {
                occurrence.was_the_work = self.edited_since && failed.runs_code();
                sample.remedy = self.preparation.take();
                return true;
            }
            if self.companions.iter().any(|companion| companion.words == command.words) {
                continue;
            }
            match Remedy::instead(failed, &sample.error, command) {
                Some(remedy) if !comes_again => {
                    sample.remedy = Some(remedy);
                    return true;
                }
                _ => self.preparation = Remedy::first(command).or(self.preparation.take()),
            }
        }
        false
    }
}
