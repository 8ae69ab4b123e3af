//! `respawn`: one subagent after another meets the same failure, or subagents nest or multiply
//! beyond any sane job.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::recent::latest;
use crate::engine::record::{Edited, Obstacle, Obstacles, target};
use crate::engine::rules::Advice;
use crate::engine::rules::streak::{Shape, Streak, Verdict};
use crate::engine::rules::wording::{About, Precedence, Wording};

pub const ABOUT: About = About { name: "respawn", fixes_failed_at: None };
pub const SAME_FAILURE: Wording = Wording {
    summary: |call, count| {
        format!("{count} subagents in a row ended on the same failure of `{call}`")
    },
    advice: START_NO_MORE,
    precedence: Precedence::Shape,
};
pub const BURST: Wording = Wording {
    summary: |_, count| format!("{count} subagents started within {BURST_MINUTES} minutes"),
    advice: TOO_MANY,
    precedence: Precedence::Shape,
};
pub const NESTING: Wording = Wording {
    summary: |_, count| format!("subagents are nested {count} deep"),
    advice: TOO_MANY,
    precedence: Precedence::Shape,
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
pub struct Subagents {
    /// All that the session has started.
    pub started: u64,
    known: Vec<Subagent>,
    /// How many started in each of the latest minutes.
    recent: Vec<(u64, u32)>,
    largest_burst: u32,
    deepest: u32,
    relay: Relay,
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
struct Relay {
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

impl Subagents {
    /// `agent` is `None` for the main thread.
    pub fn see(&mut self, agent: Option<Hash>, call: &Call, now: u64) {
        let passed = || self.relay.obstacles.iter().any(|met| met.is_passed_by(target(call)));
        if call.commit.is_some() || (call.failure().is_none() && passed()) {
            self.relay = Relay::default();
        }
        let Some(agent) = agent else { return };
        let own = self.enter(agent, now);
        if own.stage != Stage::Done {
            own.stage = Stage::Working;
            own.obstacles.see(call);
            own.edited.see(call);
        }
    }

    pub fn launched(&mut self, parent: Option<Hash>, child: Hash, now: u64) {
        // One that has made calls by now was awaited, and is over.
        self.stopped(child);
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

    pub fn stopped(&mut self, agent: Hash) {
        self.end(agent, None);
    }

    pub fn start_afresh(&mut self) {
        let known = std::mem::take(&mut self.known);
        *self = Self { started: self.started, known, ..Self::default() };
    }

    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        if self.largest_burst >= MAX_BURST {
            let count = self.largest_burst;
            return Some(Streak::of(Shape::SubagentBurst, count, MAX_BURST, Verdict::Runaway));
        }
        if self.deepest >= MAX_DEPTH {
            let count = self.deepest;
            return Some(Streak::of(Shape::NestedSubagents, count, MAX_DEPTH, Verdict::Runaway));
        }
        // Separate jobs may each get done beside a test that was failing already.
        let verdict = if self.relay.separate_jobs { Verdict::Advisory } else { Verdict::Certain };
        let streak = Streak::of(Shape::FailingSubagents, self.relay.count, threshold, verdict);
        Some(streak).filter(|_| self.relay.count >= threshold)
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        let are_too_many = self.largest_burst >= MAX_BURST || self.deepest >= MAX_DEPTH;
        self.relay.obstacles.most_telling().filter(|_| !are_too_many)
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
        if own.serial <= self.relay.started && heir != Some(self.relay.last) {
            return;
        }
        let shared = obstacles.shared_with(&self.relay.obstacles);
        let (count, obstacles) =
            if shared.is_empty() { (1, obstacles) } else { (self.relay.count + 1, shared) };
        self.relay = if obstacles.is_empty() {
            Relay::default()
        } else {
            let separate_jobs = edited.is_apart_from(&self.relay.edited);
            Relay { count, obstacles, last: agent, started: self.started, edited, separate_jobs }
        };
    }
}
