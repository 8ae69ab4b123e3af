//! Follows a replay's wide incidents, and plays the runs of all its sessions past each project's
//! circuit breaker.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Found, Played};
use crate::breaker::{Circuit, Decision, Entry, Mark, RunStage, RunUpdate, Session, Settings};
use crate::call::Hash;

/// What a session would have told its project, and what it spent since it last did.
#[derive(Debug)]
pub struct RecordedRun {
    report: RunUpdate,
    file: PathBuf,
    /// The same in a fork that copied the run.
    identity: Hash,
    marks: Vec<Mark>,
    spent: Effort,
}

#[derive(Clone, Copy, Debug, Default)]
struct Effort {
    calls: u64,
    tokens: u64,
}

impl Effort {
    fn add(&mut self, more: Self) {
        self.calls += more.calls;
        self.tokens = self.tokens.saturating_add(more.tokens);
    }

    fn charge_to(self, found: &mut Found) {
        found.calls_after += self.calls;
        found.tokens_after = found.tokens_after.saturating_add(self.tokens);
    }
}

#[derive(Default)]
pub struct WideTracker {
    /// By incident: its place among those found, and what was spent since it last went round.
    open: FxHashMap<Hash, (usize, Effort)>,
    /// By session: what was spent since its last report.
    unreported: FxHashMap<Hash, Effort>,
}

impl WideTracker {
    /// `trail` is the agent's latest marks, and the hash of its turn's calls.
    pub fn follow(
        &mut self,
        session: &Session,
        decision: &Decision,
        tokens: u64,
        (marks, chain): (&[Mark], Hash),
        file: &Path,
        played: &mut Played,
    ) {
        let calls = decision.judged.iter().filter(|call| call.ran()).count() as u64;
        let effort = Effort { calls, tokens };
        for incident in &session.wide.incidents {
            let entry = &incident.entry;
            let Some((at, unsettled)) = self.open.get_mut(&entry.id) else {
                self.open.insert(entry.id, (played.found.len(), Effort::default()));
                let identity = chain.then(entry.rule.name()).then(entry.at.to_le_bytes());
                played.found.push(found(entry, file, identity, marks, decision));
                continue;
            };
            unsettled.add(effort);
            let found = &mut played.found[*at];
            if found.entry.count != entry.count {
                std::mem::take(unsettled).charge_to(found);
                found.entry = entry.clone();
            }
        }
        let unreported = self.unreported.entry(Hash::of(&session.id)).or_default();
        unreported.add(effort);
        for report in &decision.runs {
            let last_call = played.calls.last().copied().unwrap_or_default();
            played.runs.push(RecordedRun {
                report: report.clone(),
                file: file.to_owned(),
                identity: last_call.then(report.entry.at.to_le_bytes()),
                marks: marks.to_vec(),
                spent: std::mem::take(unreported),
            });
        }
    }
}

fn found(entry: &Entry, file: &Path, identity: Hash, marks: &[Mark], decision: &Decision) -> Found {
    let about = |texts: &[String]| {
        texts.iter().filter(|text| text.contains(&entry.summary)).cloned().collect()
    };
    Found {
        entry: entry.clone(),
        file: file.to_owned(),
        identity,
        before: marks.to_vec(),
        after: Vec::new(),
        calls_after: 0,
        tokens_after: 0,
        told_person: about(&decision.person),
        told_model: about(&decision.model),
    }
}

/// The `stuck-runs` incidents. Each run comes with its source, and so does each incident.
pub fn stuck_runs<S>(mut runs: Vec<(RecordedRun, S)>, settings: &Settings) -> Vec<(Found, S)> {
    let settings = super::observing(settings);
    runs.sort_by_key(|(run, _)| run.report.entry.at);
    let mut circuits = FxHashMap::<String, Circuit>::default();
    let mut first_seen_in = FxHashMap::default();
    let mut copies = FxHashSet::default();
    let mut all: Vec<(Found, S)> = Vec::new();
    for (run, source) in runs {
        let RunUpdate { run: record, entry, stage, .. } = &run.report;
        // A fork holds copies of its parent's runs, and carries on the last of them.
        let original = *first_seen_in.entry(run.identity).or_insert(record.id);
        if *stage != RunStage::Starting && record.calls > 0 && original != record.id {
            copies.insert(record.id);
        }
        if copies.contains(&record.id) {
            continue;
        }
        let circuit = circuits.entry(entry.project.clone()).or_default();
        let mut decision = Decision::default();
        circuit.apply(&run.report, &settings, &mut decision);
        let open = circuit.incident().map(|incident| &incident.entry);
        for entry in decision.updated.iter().chain(open) {
            if let Some((known, _)) = all.iter_mut().rfind(|(known, _)| known.entry.id == entry.id)
            {
                known.entry = Entry { session_id: known.entry.session_id.clone(), ..entry.clone() };
            }
        }
        if let Some(entry) = decision.opened.first() {
            all.push((found(entry, &run.file, entry.id, &run.marks, &decision), source));
        } else if let Some(open) = open.filter(|open| open.session_id == entry.session_id)
            && let Some((known, _)) = all.iter_mut().rfind(|(known, _)| known.entry.id == open.id)
        {
            run.spent.charge_to(known);
        }
    }
    all
}
