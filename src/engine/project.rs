//! All that is remembered about a project: its latest runs, its commits and a day's spending.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::entry::Ending;
use super::guards::budget;
use super::guards::circuit::Circuit;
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
    /// Notes the commit that each checkout is at. A new one is progress, whoever made it.
    pub(super) fn see_commits(
        &mut self,
        commit_of: &dyn Fn(&str) -> Option<Hash>,
        decision: &mut Decision,
    ) {
        for (folder, known) in &mut self.checkouts {
            if let Some(commit) = commit_of(folder)
                && known.replace(commit).is_some_and(|earlier| earlier != commit)
            {
                self.circuit.close(Ending::Recovered, decision);
            }
        }
    }

    pub(super) fn add_checkout(&mut self, folder: &str) {
        let is_own = |(known, _): &(String, _)| known == folder;
        latest(&mut self.checkouts, MAX_CHECKOUTS, is_own, || (folder.to_owned(), None));
    }

    /// Why no unattended run may start now.
    pub fn refusal(&self, settings: &Settings, now: u64) -> Option<String> {
        budget::refusal(&self.day, settings, now).or_else(|| self.circuit.refusal(settings, now))
    }
}
