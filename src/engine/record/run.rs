//! What one run has done so far. A run is an unattended session, a turn that a timer started, or
//! the work that a person asks for between those.

use serde::{Deserialize, Serialize};

use super::obstacle::{Obstacle, Obstacles, target};
use crate::engine::call::{Call, Effect, Hash, Label};
use crate::engine::recent::latest;

const MAX_TRIED: usize = 6;
const MAX_PASSED: usize = 8;
const MAX_FILES: usize = 8;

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
    pub calls: u32,
    /// All its calls with their results, in any order.
    work: u64,
    pub changed: bool,
    pub waited: bool,
    pub committed: bool,
    /// It has edited a file since its last commit, if it made one.
    pub uncommitted: bool,
    pub obstacles: Obstacles,
    /// The session seemed to be a script's until a person's second prompt started this run.
    pub took_over: bool,
    edited: Edited,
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

    pub fn see(&mut self, call: &Call) {
        self.calls = self.calls.saturating_add(1);
        self.work = self.work.wrapping_add(experience(call).bucket(u64::from(u32::MAX)));
        self.changed |= made_a_change(call);
        self.waited |= call.waits;
        self.committed |= call.commit.is_some();
        self.uncommitted = (self.uncommitted || !call.files.is_empty()) && call.commit.is_none();
        self.obstacles.see(call);
        self.edited.see(call);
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
        self.obstacles.most_telling()
    }

    pub fn has_passed(&self, obstacle: &Obstacle) -> bool {
        self.passed.iter().any(|passed| obstacle.is_passed_by(*passed))
    }

    pub fn has_only_looked(&self) -> bool {
        self.passed.is_empty()
            && self.tried.is_empty()
            && self.obstacles.iter().all(Obstacle::is_an_absence)
    }

    pub fn had_another_job_than(&self, other: &Self) -> bool {
        self.prompt != other.prompt && self.edited.is_apart_from(&other.edited)
    }

    pub fn did_the_same_as(&self, other: &Self) -> bool {
        (self.prompt, self.calls, self.work) == (other.prompt, other.calls, other.work)
    }
}

/// The files that a run or a subagent changed, which tell different jobs from attempts at one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Edited(Vec<Hash>);

impl Edited {
    pub fn see(&mut self, call: &Call) {
        for file in call.files.iter().filter(|_| made_a_change(call)).map(Hash::of) {
            latest(&mut self.0, MAX_FILES, |known| *known == file, || file);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it changed files, and none that the other did.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        !self.is_empty() && self.0.iter().all(|file| !other.0.contains(file))
    }
}

/// A call with what came of it, in which more tests passing beside a failure are news too.
pub fn experience(call: &Call) -> Hash {
    let passes = call.failure().and_then(|failure| failure.passes).unwrap_or_default();
    call.with_outcome().then(passes.to_le_bytes())
}

pub fn made_a_change(call: &Call) -> bool {
    call.commit.is_some() || (call.effect == Effect::Change && call.failure().is_none())
}
