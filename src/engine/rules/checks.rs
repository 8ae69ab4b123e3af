//! The streaks that the rules for a repair count on each check.

use serde::{Deserialize, Serialize};

use super::futile_fix::Sameness;
use super::moment::Moment;
use super::no_progress::Plateau;
use super::refilter::Reruns;
use super::streak::Streak;
use crate::engine::call::{Call, Hash};
use crate::engine::recent::latest;
use crate::engine::record::CheckRun;

const MAX_CHECKS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Checks(Vec<Track>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Track {
    id: Hash,
    same: Sameness,
    plateau: Plateau,
    reruns: Reruns,
}

impl Checks {
    pub fn see(&mut self, call: &Call, run: CheckRun, at: Moment) {
        let new = || Track { id: run.check, ..Track::default() };
        let track = latest(&mut self.0, MAX_CHECKS, |track| track.id == run.check, new);
        track.reruns.see(run.refiltered, at);
        track.same.see(call, run, at);
        track.plateau.see(call, run, at);
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().flat_map(move |Track { same, plateau, reruns, .. }| {
            [same.streak(threshold), plateau.streak(threshold), reruns.streak(threshold)]
        })
    }
}
