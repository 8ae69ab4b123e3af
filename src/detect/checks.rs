//! Follows each check from run to run, for the rules that judge a repair.

use serde::{Deserialize, Serialize};

use super::futile_fix::Sameness;
use super::no_progress::Plateau;
use super::{Changes, Moment, Streak, latest};
use crate::call::{Call, Effect, Hash};

const MAX_CHECKS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Checks(Vec<Track>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Track {
    id: Hash,
    key: Hash,
    view: Hash,
    changes: Changes,
    /// The signature of its last run, if that failed.
    failing: Option<Hash>,
    names: Vec<Hash>,
    flaky: bool,
    /// Whether all the changes since its last run were probes. `None` if there were none.
    probed: Option<bool>,
    same: Sameness,
    plateau: Plateau,
}

/// One run of a check, compared with the run before it.
#[derive(Clone, Copy)]
pub struct Run {
    pub check: Hash,
    pub changed: bool,
    /// It follows probes alone, so it was run to learn something and not expected to pass.
    pub diagnostic: bool,
    pub failed_before: Option<Hash>,
    pub flaky: bool,
}

impl Checks {
    pub fn see(&mut self, call: &Call, at: Moment) -> Option<Run> {
        for track in
            self.0.iter_mut().filter(|track| call.effect == Effect::Change && track.key != call.key)
        {
            track.probed = Some(call.probes && track.probed != Some(false));
        }
        let check = call.check.as_ref()?;
        let id = check.id;
        let known = self.0.iter().any(|track| track.id == id);
        let track = latest(
            &mut self.0,
            MAX_CHECKS,
            |track| track.id == id,
            || Track { id, ..Track::default() },
        );
        // A line may bring its own fix: `sed -i … && make test`.
        let changed = track.changes.certain != at.before.certain
            || (call.effect == Effect::Change && track.key != call.key);
        let failing = call.failure().map(|failure| failure.signature);
        if changed {
            track.flaky &= failing.is_some() != track.failing.is_some();
        } else if known
            && track.changes == at.before
            && track.view == call.view
            && failing.is_some() != track.failing.is_some()
        {
            track.flaky = true;
        }
        let diagnostic =
            track.probed.take() == Some(true) && (failing.is_some() || call.inconclusive);
        let run = Run {
            check: id,
            changed,
            diagnostic,
            failed_before: track.failing,
            flaky: track.flaky,
        };
        track.same.see(call, run, at);
        track.plateau.see(call, run, at);
        track.names.clone_from(&check.names);
        (track.key, track.view, track.changes, track.failing) =
            (call.key, call.view, at.after, failing);
        Some(run)
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0
            .iter()
            .flat_map(move |track| [track.same.streak(threshold), track.plateau.streak(threshold)])
    }

    pub fn start_afresh(&mut self) {
        for track in &mut self.0 {
            (track.same, track.plateau) = Default::default();
        }
    }

    pub fn failing_names(&self) -> Option<Vec<Hash>> {
        let mut failing = self.0.iter().filter(|track| track.failing.is_some()).peekable();
        failing.peek()?;
        Some(failing.flat_map(|track| track.names.iter().copied()).collect())
    }

    pub fn is_flaky(&self, call: &Call) -> bool {
        call.check
            .as_ref()
            .is_some_and(|check| self.0.iter().any(|track| track.id == check.id && track.flaky))
    }
}
