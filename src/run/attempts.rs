//! Decides whether a command that got stuck is started again, and prepares for that.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail};

use super::options::Options;
use super::sessions::Stuck;
use super::streams::{KeptInput, MAX_INPUT_MEGABYTES};
use super::{repeat, schedule};
use crate::engine::call::Class;
use crate::engine::{Handover, step, words};
use crate::exit::Misuse;
use crate::render::terminal::complain;
use crate::restart::git::Git;
use crate::restart::snapshot;
use crate::system;
use crate::workspace::Workspace;

pub struct AttemptPlan<'a> {
    options: &'a Options,
    workspace: &'a Workspace,
    /// The command from the second attempt on.
    repeated: Vec<OsString>,
    input: Option<KeptInput>,
    handover: Handover,
    /// Why the attempt before this one was given up.
    last_loop: String,
}

impl<'a> AttemptPlan<'a> {
    pub fn new(options: &'a Options, workspace: &'a Workspace) -> Result<Self> {
        let mut repeated = Vec::new();
        let mut input = None;
        if options.attempts > 1 {
            repeated = repeat::command(&options.command, options.escalate.as_deref())?;
            input = Some(KeptInput::default()).filter(|_| !io::stdin().is_terminal());
        } else if options.escalate.is_some() {
            bail!(Misuse("--escalate is for a second attempt: add --attempts 2".to_owned()));
        }
        let handover = Handover::default();
        Ok(Self { options, workspace, repeated, input, handover, last_loop: String::new() })
    }

    /// The number of the attempt under way, from 1.
    pub fn number(&self) -> usize {
        self.handover.sessions.len() + 1
    }

    pub fn handover(&self) -> Option<&Handover> {
        Some(&self.handover).filter(|_| self.number() > 1)
    }

    /// The program with this attempt's arguments and input.
    pub fn command(&self, program: &Path) -> io::Result<Command> {
        let words = if self.number() == 1 { &self.options.command } else { &self.repeated };
        let mut command = Command::new(program);
        command.args(&words[1..]);
        if let Some(input) = &self.input {
            input.give_to(&mut command)?;
        }
        Ok(command)
    }

    /// If an attempt is left and cannot be made, this says why.
    pub fn has_another(&self, stuck: &Stuck, deadline: Option<Instant>) -> bool {
        if self.number() >= usize::from(self.options.attempts) {
            return false;
        }
        let Some(reason) = self.reason_to_stop(stuck, deadline) else { return true };
        complain(&format!("no further attempt: {reason}"));
        false
    }

    fn reason_to_stop(
        &self,
        Stuck { session, entry }: &Stuck,
        deadline: Option<Instant>,
    ) -> Option<String> {
        if let Some(pause) = self.workspace.switches().first() {
            return Some(pause.describe());
        }
        if let Some(alert) = session.alerts().next() {
            return Some(alert.summary.clone());
        }
        if let Some(error) = &session.api_error {
            return Some(format!("the model's API failed with {error}"));
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Some("--max-time is up".to_owned());
        }
        if self.input.as_ref().is_some_and(KeptInput::is_cut) {
            return Some(format!(
                "more than {MAX_INPUT_MEGABYTES} MB was piped in, which is not kept. Put it in a \
                 file, and name that in the prompt."
            ));
        }
        match entry.class {
            Class::NeedsPerson => Some("this failure needs a person".to_owned()),
            Class::Terminal => Some("this failure will not go away by itself".to_owned()),
            _ => schedule::budget_refusal(self.options, self.workspace),
        }
    }

    /// Takes a snapshot, and returns the command that shows it. A further attempt reverts nothing,
    /// so it goes ahead without one too.
    pub fn save(&self, Stuck { session, .. }: &Stuck) -> Option<String> {
        let folder = self.workspace.project.folder_of(&session.project);
        let saved = Git::open(folder).and_then(|git| snapshot::take(&git, system::now()));
        match &saved {
            Ok(snapshot) => complain(&format!("its work is saved as {}", snapshot.reference)),
            Err(error) => complain(&format!("no snapshot was taken: {error:#}")),
        }
        saved.ok().map(|snapshot| snapshot.diff)
    }

    /// Releases the stuck session: from here on, only the next attempt decides the exit code.
    pub fn move_on(&mut self, Stuck { session, entry }: &Stuck, diff: Option<&str>) -> Result<()> {
        self.handover.add(session, entry, diff);
        self.last_loop = words::one_line(entry);
        let store = self.workspace.store()?;
        self.workspace.command(store.session(&session.id), step::Command::Resume)?;
        if let Some(parked) = store.parked(&session.id) {
            parked.lift()?;
        }
        complain(&format!("starting attempt {} of {}", self.number(), self.options.attempts));
        Ok(())
    }

    /// For an attempt that came to nothing, as after a bad flag or model in `--escalate`. The one
    /// before it is parked, so that `check` does not pass the run.
    pub fn fall_back(&self, how_it_ended: &str) -> Result<()> {
        complain(&format!("attempt {} {how_it_ended}, so the loop stands", self.number()));
        if let Some(id) = self.handover.sessions.last() {
            self.workspace.store()?.park(id, &self.last_loop)?;
        }
        Ok(())
    }
}
