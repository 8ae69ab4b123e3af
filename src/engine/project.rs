//! All that is remembered about a project: its jobs, its commits and a day's spending.

use serde::{Deserialize, Serialize};

use super::decision::{Decision, RunUpdate};
use super::entry::Ending;
use super::guards::circuit::Circuit;
use super::incident::Incident;
use super::job::{Job, Jobs};
use super::record::{Run, Starter};
use super::refusal::Refusal;
use super::settings::Settings;
use super::spending::Day;
use crate::engine::call::Hash;
use crate::engine::recent::latest;

const MAX_CHECKOUTS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectHistory {
    pub version: u32,
    /// The main checkout.
    pub repository: String,
    /// The checkouts in which sessions ran, each with its commit when last seen.
    pub checkouts: Vec<(String, Option<Hash>)>,
    pub jobs: Jobs,
    /// Warns of different jobs that end on one failure. It refuses nothing.
    pub across_jobs: Circuit,
    pub day: Day,
    /// The latest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusal>,
}

impl ProjectHistory {
    /// The open incidents: those of the jobs, the most recently active first, and then the project's.
    pub fn incidents(&self) -> impl Iterator<Item = &Incident> {
        self.circuits().filter_map(Circuit::incident)
    }

    /// The runs that made up an incident, if it was its job's latest.
    pub fn runs_of(&self, incident: Hash) -> &[Run] {
        self.circuits().find_map(|circuit| circuit.runs_of(incident)).unwrap_or_default()
    }

    /// The job of a run with this name, or else with one of these texts as its prompt.
    pub fn job(&self, name: Option<&str>, prompts: &[Hash]) -> Option<&Job> {
        match name {
            Some(name) => self.jobs.named(name),
            None => self.jobs.iter().find(|job| prompts.contains(&job.key)),
        }
    }

    fn circuits(&self) -> impl Iterator<Item = &Circuit> {
        self.jobs.iter().rev().map(|job| &job.circuit).chain([&self.across_jobs])
    }

    pub(super) fn circuits_mut(&mut self) -> impl Iterator<Item = &mut Circuit> {
        self.jobs.iter_mut().map(|job| &mut job.circuit).chain([&mut self.across_jobs])
    }

    /// A run concerns its own job alone. A person's work may have mended any of them.
    pub(super) fn see_run(
        &mut self,
        update: &RunUpdate,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        if update.run.starter == Starter::Person {
            self.jobs.iter_mut().for_each(|job| job.circuit.see(update, settings, decision));
        } else {
            let job = self.jobs.enter(&update.run, update.entry.at, decision);
            job.circuit.see(update, settings, decision);
        }
        self.across_jobs.see_across_jobs(update, settings, decision);
    }

    /// Notes the commit that each checkout is at. A new one may be the fix for any job, unless the
    /// run that is reporting made it: a healthy job that commits must not hide a stuck one.
    pub(super) fn see_commits(
        &mut self,
        commit_of: &dyn Fn(&str) -> Option<Hash>,
        decision: &mut Decision,
    ) {
        let mut has_moved = false;
        for (folder, known) in &mut self.checkouts {
            if let Some(commit) = commit_of(folder) {
                has_moved |= known.replace(commit).is_some_and(|earlier| earlier != commit);
            }
        }
        let made_it =
            |RunUpdate { run, .. }: &RunUpdate| run.committed && run.starter != Starter::Person;
        if has_moved && !decision.runs.iter().any(made_it) {
            self.circuits_mut().for_each(|circuit| circuit.close(Ending::Recovered, decision));
        }
    }

    pub(super) fn add_checkout(&mut self, folder: &str) {
        let is_own = |(known, _): &(String, _)| known == folder;
        latest(&mut self.checkouts, MAX_CHECKOUTS, is_own, || (folder.to_owned(), None));
    }
}
