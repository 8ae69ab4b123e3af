//! All that is remembered about a project: its latest runs, its commits and a day's spending.

use serde::{Deserialize, Serialize};

use super::decision::{Context, Decision, RunStage};
use super::entry::Ending;
use super::guards::budget;
use super::guards::circuit::Circuit;
use super::session::Session;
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
    pub circuit: Circuit,
    pub day: Day,
}

impl ProjectHistory {
    /// Notes the commit that a checkout is at. A new one is progress, whoever made it.
    pub fn see_commit(&mut self, folder: &str, commit: Option<Hash>, decision: &mut Decision) {
        let Some((_, known)) = self.checkouts.iter_mut().find(|(known, _)| known == folder) else {
            return;
        };
        if commit.is_some()
            && std::mem::replace(known, commit).is_some_and(|old| Some(old) != commit)
        {
            self.circuit.close(Ending::Recovered, decision);
        }
    }

    pub fn add_checkout(&mut self, folder: &str) {
        let is_own = |(known, _): &(String, _)| known == folder;
        latest(&mut self.checkouts, MAX_CHECKOUTS, is_own, || (folder.to_owned(), None));
    }

    /// Takes in what an event's decision holds for the project, and adds what follows from it.
    pub fn apply(&mut self, session: &mut Session, context: &Context, decision: &mut Decision) {
        budget::check_day(session, &mut self.day, context, decision);
        for report in std::mem::take(&mut decision.runs) {
            // A run that a budget refuses must not use up a trial.
            if decision.refusal.is_none() || report.stage != RunStage::Starting {
                self.circuit.apply(&report, context.settings, decision);
            }
        }
        if decision.refusal.is_some() {
            session.runs.current = None;
        }
    }

    /// Why no unattended run may start now.
    pub fn refusal(&self, settings: &Settings, now: u64) -> Option<String> {
        budget::refusal(&self.day, settings, now).or_else(|| self.circuit.refusal(settings, now))
    }
}
