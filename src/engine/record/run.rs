//! What one run has done so far. A run is an unattended session, a turn that a timer started, or
//! the work that a person asks for between those.

use serde::{Deserialize, Serialize};

use super::movement::{Edited, Movement};
use super::obstacle::{Obstacle, Obstacles, target};
use crate::engine::call::{Call, Class, Effect, Fingerprint, Hash, Label};
use crate::engine::recent::latest;
use crate::engine::text::relative;

const MAX_TRIED: usize = 6;
const MAX_PASSED: usize = 8;
const MAX_READ: usize = 16;

/// What started a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Starter {
    /// A session's first prompt, with no sign of a person.
    #[default]
    Script,
    Timer,
    /// A person, whose work is no run of a schedule. It can only show that the trouble is over.
    Person,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: Hash,
    pub session_id: String,
    /// When it started.
    pub at: u64,
    pub starter: Starter,
    pub prompt: Hash,
    /// What `run --name` calls its job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub calls: u32,
    /// All its calls with their results, in any order.
    work: u64,
    pub changed: bool,
    pub committed: bool,
    /// It has edited a file since its last commit, if it made one.
    pub uncommitted: bool,
    pub obstacles: Obstacles,
    /// The error with which the model's API ended its last turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_failure: Option<Obstacle>,
    /// The session seemed to be a script's until a person's second prompt started this run.
    pub took_over: bool,
    edited: Edited,
    /// Its latest looks, each with its result.
    read: Vec<Fingerprint>,
    /// The latest checks and commands that succeeded.
    passed: Vec<Hash>,
    /// Its latest edits and commands, other than checks.
    tried: Vec<(Hash, Label)>,
}

impl Run {
    pub fn new(id: Hash, session_id: String, starter: Starter, prompt: Hash, at: u64) -> Self {
        Self { id, session_id, at, starter, prompt, ..Self::default() }
    }

    /// Carries on with the work that `earlier` left unfinished.
    pub fn take_over(&mut self, earlier: Self) {
        self.took_over = true;
        self.uncommitted = earlier.uncommitted;
        self.obstacles = earlier.obstacles;
    }

    /// Tells its job from the project's others: by its name, or else by its prompt.
    pub fn job(&self) -> Hash {
        self.name.as_deref().map_or(self.prompt, Self::job_named)
    }

    pub fn job_named(name: &str) -> Hash {
        Hash::of("name").then(name)
    }

    /// Files are known from the checkout's `root`, since each run may have a worktree of its own.
    pub fn see(&mut self, call: &Call, root: &str) {
        self.calls = self.calls.saturating_add(1);
        self.api_failure = None;
        self.work = self.work.wrapping_add(experience(call).bucket(u64::from(u32::MAX)));
        self.changed |= made_a_change(call);
        self.committed |= call.commit.is_some();
        self.uncommitted = (self.uncommitted || !call.files.is_empty()) && call.commit.is_none();
        self.obstacles.see(call);
        for file in call.files.iter().filter(|_| made_a_change(call)) {
            self.edited.add(relative(file, root));
        }
        self.edited.add_unseen(call);
        if call.effect == Effect::Look && call.check.is_none() && call.failure().is_none() {
            let seen = steady_experience(call).fingerprint();
            latest(&mut self.read, MAX_READ, |known| *known == seen, || seen);
        }
        let target = target(call);
        if call.failure().is_some() {
            self.passed.retain(|passed| *passed != target);
        } else if call.check.is_some() || call.effect == Effect::Run {
            latest(&mut self.passed, MAX_PASSED, |known| *known == target, || target);
        }
        if call.check.is_none() && call.effect > Effect::Look {
            let id = call.files.first().map_or(call.key, Hash::of);
            let new = || (id, call.label.clone());
            latest(&mut self.tried, MAX_TRIED, |(known, _)| *known == id, new);
        }
    }

    /// The run so far. A person's progress is reported once, as their session may last for days.
    pub fn report(&mut self) -> Self {
        let report = self.clone();
        if self.starter == Starter::Person {
            self.committed = false;
            self.passed.clear();
        }
        report
    }

    pub fn tried(&self) -> impl Iterator<Item = &Label> {
        self.tried.iter().map(|(_, label)| label)
    }

    pub fn ended_on(&self) -> Option<&Obstacle> {
        self.api_failure.as_ref().or(self.obstacles.most_telling())
    }

    /// What it ended on, less a file or a match that was merely not there.
    pub fn failures(&self) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(|met| !met.is_an_absence())
    }

    pub fn has_passed(&self, obstacle: &Obstacle) -> bool {
        self.passed.iter().any(|passed| obstacle.is_passed_by(*passed))
    }

    pub fn has_only_looked(&self) -> bool {
        self.passed.is_empty() && self.tried.is_empty() && self.failures().next().is_none()
    }

    /// Whether it edited a file by a call that was not also a check.
    pub fn has_edited(&self) -> bool {
        self.edited.is_certain() && !self.tried.is_empty()
    }

    pub fn movement_from(&self, earlier: &[Self]) -> Movement {
        self.edited.movement_from(earlier.iter().map(|run| &run.edited))
    }

    /// Whether it may have got its own work done beside a failure that `earlier` runs met too. It
    /// edited some other file than they did or, like a review of the next branch, it edited nothing
    /// and at least half of what it read was new.
    pub fn may_work_beside(&self, failure: &Obstacle, earlier: &[Self]) -> bool {
        // A program that this machine lacks does not undo the checks that passed.
        let is_beside = failure.is_a_red_check()
            || (failure.class == Class::Environment && !self.passed.is_empty());
        let has_moved_on = self.movement_from(earlier) != Movement::None;
        if self.edited.is_certain() {
            return is_beside && has_moved_on;
        }
        let is_new = |seen: &&Fingerprint| earlier.iter().all(|run| !run.read.contains(seen));
        let new = self.read.iter().filter(is_new).count();
        let reads_on = new > 0 && 2 * new >= self.read.len();
        // Around a script that fails, other commands and reads are only attempts to find out why.
        (failure.is_of_code() && (has_moved_on || reads_on)) || (failure.is_of_a_look && reads_on)
    }

    pub fn did_the_same_as(&self, other: &Self) -> bool {
        (self.calls, self.work) == (other.calls, other.work)
    }
}

/// A call with what came of it, in which more tests passing beside a failure are news too.
pub fn experience(call: &Call) -> Hash {
    let passes = call.failure().and_then(|failure| failure.passes).unwrap_or_default();
    call.with_outcome().then(passes.to_le_bytes())
}

/// The same, without the times and ages that a look shows.
pub fn steady_experience(call: &Call) -> Hash {
    call.steady_result.map_or_else(|| experience(call), |result| call.key.and(result))
}

pub fn made_a_change(call: &Call) -> bool {
    call.commit.is_some() || (call.effect == Effect::Change && call.failure().is_none())
}
