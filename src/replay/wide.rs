//! Follows a replay's wide incidents, and plays the runs of all its sessions past each project's
//! circuit breaker.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tracker::Trail;
use super::{Applied, Effort, Found, Played, Step};
use crate::engine::call::Hash;
use crate::engine::record::Starter;
use crate::engine::{Circuit, Decision, Entry, RunStage, RunUpdate, Settings};

/// What a session would have told its project, and what it spent since it last did.
#[derive(Debug)]
pub struct RecordedRun {
    report: RunUpdate,
    file: PathBuf,
    task: String,
    /// The same in a fork that copied the run.
    identity: Hash,
    steps: Vec<Step>,
    spent: Effort,
}

impl RecordedRun {
    pub fn at(&self) -> u64 {
        self.report.entry.at
    }
}

#[derive(Default)]
pub struct WideTracker {
    /// By incident: its place among those found, and what was spent since it last went round.
    open: FxHashMap<Hash, (usize, Effort)>,
    /// By session: what was spent since its last report.
    unreported: FxHashMap<Hash, Effort>,
    /// The latest call of any agent, with the calls of its turn before it.
    last_call: Hash,
}

impl WideTracker {
    pub fn follow(
        &mut self,
        applied: &Applied,
        decision: &Decision,
        trail: &Trail,
        played: &mut Played,
    ) {
        let calls = applied.calls.iter().filter(|call| call.ran()).count() as u64;
        let effort = Effort { calls, ..applied.effort };
        if !applied.calls.is_empty() {
            self.last_call = trail.chain;
        }
        for incident in applied.session.own_loops() {
            let entry = &incident.entry;
            let Some((at, unsettled)) = self.open.get_mut(&entry.id) else {
                self.open.insert(entry.id, (played.found.len(), Effort::default()));
                played.found.push(Found {
                    identity: trail.chain.then(entry.rule.name()).then(entry.at.to_le_bytes()),
                    before: trail.steps.clone(),
                    ..Found::new(entry.clone(), applied.file, applied.task, decision)
                });
                continue;
            };
            *unsettled += effort;
            let found = &mut played.found[*at];
            if found.entry.count != entry.count {
                found.spent_after += std::mem::take(unsettled);
                found.last_round_at = applied.at;
                found.entry = entry.clone();
            }
        }
        let unreported = self.unreported.entry(Hash::of(&applied.session.id)).or_default();
        *unreported += effort;
        for report in &decision.runs {
            // A person's work opens no incident, so its calls are never drawn.
            let is_persons = report.run.starter == Starter::Person;
            played.runs.push(RecordedRun {
                report: report.clone(),
                file: applied.file.to_owned(),
                task: applied.task.to_owned(),
                identity: self.last_call.then(report.entry.at.to_le_bytes()),
                steps: if is_persons { Vec::new() } else { trail.steps.clone() },
                spent: std::mem::take(unreported),
            });
        }
    }
}

/// Each project's circuit breaker, and the `stuck-runs` incidents that they raised.
pub struct StuckRuns {
    settings: Settings,
    circuits: FxHashMap<String, Circuit>,
    /// By a report's identity: the run that made it first, and when.
    first_seen_in: FxHashMap<Hash, (Hash, u64)>,
    copies: FxHashSet<Hash>,
    pub found: Vec<Found>,
}

impl StuckRuns {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: super::observing(settings),
            circuits: FxHashMap::default(),
            first_seen_in: FxHashMap::default(),
            copies: FxHashSet::default(),
            found: Vec::new(),
        }
    }

    /// Runs must come in order of time.
    pub fn see(&mut self, run: RecordedRun) {
        let RunUpdate { run: record, entry, stage, .. } = &run.report;
        // A fork holds copies of its parent's runs, and carries on the last of them.
        let (original, _) =
            *self.first_seen_in.entry(run.identity).or_insert((record.id, entry.at));
        if *stage != RunStage::Starting && record.calls > 0 && original != record.id {
            self.copies.insert(record.id);
        }
        if self.copies.contains(&record.id) {
            return;
        }
        let circuit = self.circuits.entry(entry.project.clone()).or_default();
        let mut decision = Decision::default();
        circuit.apply(&run.report, &self.settings, &mut decision);
        let open = circuit.incident().map(|incident| &incident.entry);
        for entry in decision.updated.iter().chain(open) {
            if let Some(known) = self.found.iter_mut().rfind(|known| known.entry.id == entry.id) {
                known.entry = Entry { session_id: known.entry.session_id.clone(), ..entry.clone() };
            }
        }
        if let Some(entry) = decision.opened.first() {
            let found = Found::new(entry.clone(), &run.file, &run.task, &decision);
            self.found.push(Found { before: run.steps, ..found });
        } else if let Some(open) = open.filter(|open| open.session_id == entry.session_id)
            && let Some(known) = self.found.iter_mut().rfind(|known| known.entry.id == open.id)
        {
            known.spent_after += run.spent;
            known.last_round_at = entry.at;
        }
    }

    pub fn forget_before(&mut self, time: u64) {
        self.first_seen_in.retain(|_, (_, at)| *at >= time);
    }
}
