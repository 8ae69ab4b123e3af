//! `respawn`: one subagent after another meets the same failure, or subagents nest or multiply
//! beyond any sane job.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{Streak, Verdict};
use super::wording::{Advice, Course, Remedy, RuleInfo, Shape};
use crate::engine::call::{Call, Hash};
use crate::engine::recent::latest;
use crate::engine::record::{Edited, Movement, Obstacle, Obstacles, made_a_change, target};

pub const INFO: RuleInfo = RuleInfo {
    name: "respawn",
    shapes: &[&BURST, &NESTING, &SAME_FAILURE],
    remedy_without_call: Some(Remedy {
        course: Course::Reshape,
        reason: "subagents kept handing the work on",
        next_action: "List the parts first, and give each to one subagent that starts no others.",
    }),
    ..RuleInfo::PLAIN
};
const SAME_FAILURE: Shape = Shape {
    name: "failing-subagents",
    summary: "{count} subagents in a row ended on the same failure of `{call}`",
    brief: None,
    advice: START_NO_MORE,
};
const BURST: Shape = Shape {
    name: "subagent-burst",
    summary: "{count} subagents started within 5 minutes",
    brief: None,
    advice: TOO_MANY,
};
const NESTING: Shape = Shape {
    name: "nested-subagents",
    summary: "subagents are nested {count} deep",
    brief: None,
    advice: TOO_MANY,
};

const START_NO_MORE: Advice = Advice {
    model: "A fresh subagent has the same tools and rights, so it will meet the same failure. \
        Start no more for this. Resolve the cause yourself, or tell the user what is in the way.",
    person: "Another subagent will not help.",
};
const TOO_MANY: Advice = Advice {
    model: "Start no more subagents. Do the rest yourself, or tell the user how large the job is.",
    person: "Subagents are multiplying: see what they are being asked to do.",
};

/// No plan needs subagents this deep, nor this many in so few minutes.
const MAX_DEPTH: u32 = 5;
const MAX_BURST: u32 = 100;
const BURST_MINUTES: u64 = 5;
/// Above a burst, so that a subagent is still known when its first call comes.
const MAX_KNOWN: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Respawn {
    /// All that the session has started.
    pub started: u64,
    known: Vec<Subagent>,
    /// How many started in each of the latest minutes.
    recent: Vec<(u64, u32)>,
    largest_burst: u32,
    deepest: u32,
    failing: FailingInARow,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Subagent {
    id: Hash,
    /// Its place in the order of starting, from 1.
    serial: u64,
    /// The levels of subagents above and below it. A launch that is awaited is reported only when
    /// it is over, so a chain may become known from either end.
    above: u32,
    below: u32,
    stage: Stage,
    #[serde(skip_serializing_if = "Obstacles::is_empty")]
    obstacles: Obstacles,
    #[serde(skip_serializing_if = "Edited::is_empty")]
    edited: Edited,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    #[default]
    Launched,
    Working,
    Done,
}

/// Subagents in a row that ended on the same failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct FailingInARow {
    count: u32,
    obstacles: Obstacles,
    /// The latest of them, and how many subagents had started when it ended. Those ran beside it,
    /// and so were not sent to try again.
    last: Hash,
    started: u64,
    /// What the latest changed, and whether that was other files than the one before it.
    edited: Edited,
    separate_jobs: bool,
}

impl Rule for Respawn {
    fn see(&mut self, happening: Happening) {
        match happening {
            Happening::Call { agent, call, now } => self.see_work(agent, call, now),
            Happening::Launched { parent, child, now } => self.launched(parent, child, now),
            Happening::AgentStopped(agent) => self.end(agent, None),
            _ => {}
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        // Separate jobs may each get done beside a test that was failing already.
        let verdict = if self.failing.separate_jobs { Verdict::Advisory } else { Verdict::Certain };
        vec![
            Streak::of(&BURST, self.largest_burst, MAX_BURST, Verdict::Runaway),
            Streak::of(&NESTING, self.deepest, MAX_DEPTH, Verdict::Runaway),
            Streak::of(&SAME_FAILURE, self.failing.count, threshold, verdict),
        ]
    }

    fn obstacle(&self) -> Option<&Obstacle> {
        let are_too_many = self.largest_burst >= MAX_BURST || self.deepest >= MAX_DEPTH;
        self.failing.obstacles.most_telling().filter(|_| !are_too_many)
    }

    fn start_afresh(&mut self) {
        let known = std::mem::take(&mut self.known);
        *self = Self { started: self.started, known, ..Self::default() };
    }
}

impl Respawn {
    /// Counts a subagent that is about to make a call, if it is new.
    pub fn note_agent(&mut self, id: Hash, now: u64) {
        self.enter(id, now);
    }

    /// `agent` is `None` for the main thread.
    fn see_work(&mut self, agent: Option<Hash>, call: &Call, now: u64) {
        let passed = || self.failing.obstacles.iter().any(|met| met.is_passed_by(target(call)));
        if call.commit.is_some() || (call.failure().is_none() && passed()) {
            self.failing = FailingInARow::default();
        }
        let Some(agent) = agent else { return };
        let own = self.enter(agent, now);
        if own.stage != Stage::Done {
            own.stage = Stage::Working;
            own.obstacles.see(call);
            call.files.iter().filter(|_| made_a_change(call)).for_each(|file| own.edited.add(file));
        }
    }

    fn launched(&mut self, parent: Option<Hash>, child: Hash, now: u64) {
        // One that has made calls by now was awaited, and is over.
        self.end(child, None);
        let mut above = 0;
        if let Some(parent) = parent {
            let own = self.enter(parent, now);
            above = own.above + 1;
            // To hand the job on after a failure is to give up on it.
            if !own.obstacles.is_empty() {
                self.end(parent, Some(child));
            }
        }
        let own = self.enter(child, now);
        own.above = own.above.max(above);
        let below = own.below + 1;
        self.deepest = self.deepest.max(above + below);
        if let Some(parent) = parent {
            let own = self.enter(parent, now);
            own.below = own.below.max(below);
        }
    }

    fn enter(&mut self, id: Hash, now: u64) -> &mut Subagent {
        if self.known.iter().all(|known| known.id != id) {
            self.started += 1;
            let minute = now / 60;
            self.recent.retain(|(then, _)| minute.abs_diff(*then) < BURST_MINUTES);
            let is_now = |(then, _): &(u64, u32)| *then == minute;
            latest(&mut self.recent, BURST_MINUTES as usize, is_now, || (minute, 0)).1 += 1;
            let burst = self.recent.iter().map(|(_, count)| count).sum();
            self.largest_burst = self.largest_burst.max(burst);
        }
        let new = || Subagent { id, serial: self.started, ..Subagent::default() };
        latest(&mut self.known, MAX_KNOWN, |known| known.id == id, new)
    }

    /// `heir` is the subagent to which it handed its job.
    fn end(&mut self, agent: Hash, heir: Option<Hash>) {
        let is_own = |known: &&mut Subagent| known.id == agent && known.stage == Stage::Working;
        let Some(own) = self.known.iter_mut().find(is_own) else { return };
        own.stage = Stage::Done;
        let obstacles = std::mem::take(&mut own.obstacles);
        let edited = std::mem::take(&mut own.edited);
        if own.serial <= self.failing.started && heir != Some(self.failing.last) {
            return;
        }
        let shared = obstacles.shared_with(&self.failing.obstacles);
        let (count, obstacles) =
            if shared.is_empty() { (1, obstacles) } else { (self.failing.count + 1, shared) };
        self.failing = if obstacles.is_empty() {
            FailingInARow::default()
        } else {
            let separate_jobs = edited.movement_from([&self.failing.edited]) == Movement::Wholly;
            FailingInARow {
                count,
                obstacles,
                last: agent,
                started: self.started,
                edited,
                separate_jobs,
            }
        };
    }
}
