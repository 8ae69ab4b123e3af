//! Follows each check from run to run, for the rules that judge a repair.

use serde::{Deserialize, Serialize};

use super::futile_fix::Sameness;
use super::moment::{Changes, Moment};
use super::no_progress::Plateau;
use super::recent::latest;
use super::refilter::Reruns;
use super::streak::Streak;
use super::turn::{CheckRun, Interval, Turn};
use crate::engine::call::{Call, Effect, Hash};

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
    reruns: Reruns,
    /// The numbers of failures and of passes in its last run, if that failed and gave them.
    failures: Option<u32>,
    passes: Option<u32>,
    /// Its failure was there before the session's first edit.
    inherited: bool,
    /// Its failure came with the session's edits, and is about a name that nothing defines.
    orphaned: bool,
    /// Another check has come to pass since its last run.
    others_advanced: bool,
}

impl Checks {
    pub fn see(&mut self, call: &Call, at: Moment) -> Option<CheckRun> {
        for track in
            self.0.iter_mut().filter(|track| call.effect == Effect::Change && track.key != call.key)
        {
            track.probed = Some(call.probes && track.probed != Some(false));
        }
        let check = call.check.as_ref()?;
        let id = check.id;
        let known = self.0.iter().any(|track| track.id == id);
        let passed_before = self.0.iter().any(|track| track.id == id && track.failing.is_none());
        if call.failure().is_none() && !call.inconclusive && !passed_before {
            for other in self.0.iter_mut().filter(|other| other.id != id) {
                other.others_advanced = true;
            }
        }
        let track = latest(
            &mut self.0,
            MAX_CHECKS,
            |track| track.id == id,
            || Track { id, ..Track::default() },
        );
        // A line may bring its own fix: `sed -i … && make test`.
        let interval = if call.effect == Effect::Change && track.key != call.key {
            Interval::Edit
        } else {
            Interval::between(track.changes, at.before, track.view == call.view)
        };
        let failing = call.failure().map(|failure| failure.signature);
        let refiltered =
            track.key == call.key && track.changes == at.before && track.view != call.view;
        // A script that passes may be a query, and its filter the question.
        track.reruns.see(refiltered && (call.doubtful || track.failing.is_some()), at);
        // A filter that lets no error through has not shown that the failure is gone.
        let filtered_out = track.failing.is_some()
            && failing.is_none()
            && track.view != call.view
            && track.changes == at.before
            && interval != Interval::Edit;
        if filtered_out {
            track.changes = at.after;
            return Some(CheckRun { check: id, diagnostic: true, ..CheckRun::default() });
        }
        let turn = Turn::of(track.failing.is_some(), failing.is_some(), interval);
        track.flaky = known && turn.leaves_flaky(track.flaky);
        let diagnostic =
            track.probed.take() == Some(true) && (failing.is_some() || call.inconclusive);
        let (failures, passes) = call.failure().map_or((None, None), |it| (it.count, it.passes));
        let rises = |from: Option<u32>, to: Option<u32>| from.zip(to).is_some_and(|(a, b)| a < b);
        // Counts that come through other filters are of other parts of the output.
        let improved = rises(track.passes, passes)
            || (track.view == call.view && rises(failures, track.failures));
        track.inherited = failing.is_some()
            && (at.after.certain == 0 || (track.inherited && track.failing == failing));
        track.orphaned = check.undefined && !track.inherited;
        let beside_progress = std::mem::take(&mut track.others_advanced) && track.inherited;
        (track.failures, track.passes) = (failures, passes);
        let run = CheckRun {
            advanced: turn == Turn::Unfixed && (improved || beside_progress),
            moved: turn == Turn::Unfixed && track.view == call.view && track.failing != failing,
            check: id,
            edited: interval == Interval::Edit,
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
        self.0.iter().flat_map(move |Track { same, plateau, reruns, .. }| {
            [same.streak(threshold), plateau.streak(threshold), reruns.streak(threshold)]
        })
    }

    pub fn start_afresh(&mut self) {
        for track in &mut self.0 {
            (track.same, track.plateau, track.reruns) = Default::default();
        }
    }

    pub fn failing_names(&self) -> Option<Vec<Hash>> {
        self.names_of(|_| true)
    }

    /// As `failing_names`, less the checks whose failure may be over, or may be rightly ended by
    /// removing a test.
    pub fn surely_failing_names(&self) -> Option<Vec<Hash>> {
        self.names_of(|track| {
            // After an edit, another selection of the same tests may be what has come to pass.
            let may_be_fixed = track.probed.is_some() && track.others_advanced;
            !may_be_fixed && !track.orphaned
        })
    }

    fn names_of(&self, wanted: fn(&Track) -> bool) -> Option<Vec<Hash>> {
        let mut failing =
            self.0.iter().filter(|track| track.failing.is_some() && wanted(track)).peekable();
        failing.peek()?;
        Some(failing.flat_map(|track| track.names.iter().copied()).collect())
    }

    pub fn is_flaky(&self, call: &Call) -> bool {
        call.check
            .as_ref()
            .is_some_and(|check| self.0.iter().any(|track| track.id == check.id && track.flaky))
    }
}
