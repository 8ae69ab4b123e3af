//! Takes the runs of all recordings to their projects' histories, as the hook would have.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effort::Effort;
use super::found::{Found, Step};
use crate::engine::call::Hash;
use crate::engine::step::{self, ProjectInput};
use crate::engine::{Decision, Entry, ProjectHistory, RunStage, RunUpdate, Settings};

/// What a session would have told its project, and what it spent since it last did.
#[derive(Debug)]
pub struct RecordedRun {
    pub update: RunUpdate,
    pub file: PathBuf,
    pub task: String,
    /// The same in a fork that copied the run.
    pub identity: Hash,
    pub steps: Vec<Step>,
    pub spent: Effort,
}

impl RecordedRun {
    pub fn at(&self) -> u64 {
        self.update.entry.at
    }
}

/// Each project's history, and the incidents that they raised.
pub struct Projects<'a> {
    settings: Settings,
    project_of: &'a dyn Fn(&str) -> String,
    histories: FxHashMap<String, ProjectHistory>,
    /// By a report's identity: the run that made it first, and when.
    first_seen_in: FxHashMap<Hash, (Hash, u64)>,
    copies: FxHashSet<Hash>,
    pub found: Vec<Found>,
}

impl<'a> Projects<'a> {
    pub fn new(settings: Settings, project_of: &'a dyn Fn(&str) -> String) -> Self {
        Self {
            settings,
            project_of,
            histories: FxHashMap::default(),
            first_seen_in: FxHashMap::default(),
            copies: FxHashSet::default(),
            found: Vec::new(),
        }
    }

    /// Runs must come in order of time.
    pub fn see(&mut self, run: RecordedRun) {
        let RunUpdate { run: record, entry, stage, .. } = &run.update;
        // A fork holds copies of its parent's runs, and carries on the last of them.
        let (original, _) =
            *self.first_seen_in.entry(run.identity).or_insert((record.id, entry.at));
        if *stage != RunStage::Starting && record.calls > 0 && original != record.id {
            self.copies.insert(record.id);
        }
        if self.copies.contains(&record.id) {
            return;
        }
        let history = self.histories.entry((self.project_of)(&entry.project)).or_default();
        let mut decision = Decision::default();
        step::project(history, ProjectInput::Run(&run.update, &self.settings), &mut decision);
        let open = || history.incidents().map(|incident| &incident.entry);
        for entry in decision.updated.iter().chain(open()) {
            if let Some(known) = self.found.iter_mut().rfind(|known| known.entry.id == entry.id) {
                known.entry = Entry { session_id: known.entry.session_id.clone(), ..entry.clone() };
            }
        }
        for entry in &decision.opened {
            let found = Found::new(entry.clone(), &run.file, &run.task, &decision);
            self.found.push(Found { before: run.steps.clone(), ..found });
        }
        if let Some(open) = open().find(|open| open.session_id == entry.session_id)
            && decision.opened.is_empty()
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
