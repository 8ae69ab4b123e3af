//! One check, as its latest run left it.

use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::movement::{Edited, Movement, RECENT_ROUNDS};
use super::turn::Interval;
use crate::engine::call::{Call, Change, Check, Effect, Hash};
use crate::engine::recent::remember;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownCheck {
    pub check: Check,
    pub(super) last: LastRun,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LastRun {
    pub key: Hash,
    view: Hash,
    /// The session's changes when it ended.
    pub changes: Changes,
    /// Its signature, if it failed.
    pub failing: Option<Hash>,
    /// The numbers of failures and of passes, if it failed and gave them.
    failures: Option<u32>,
    passes: Option<u32>,
    /// The failure that it had before the session's first edit, until it passes.
    inherited: Option<Hash>,
    /// While it fails: the files edited since, and those of the rounds before.
    #[serde(skip_serializing_if = "Edited::is_empty")]
    edited: Edited,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rounds: Vec<Edited>,
    /// Whether all the edits since were probes, such as a debug print. `None` if there were none.
    probed: Option<bool>,
    /// Set if its output went to a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    read_back: Option<ReadBack>,
    /// Another check has come to pass since.
    pub others_advanced: bool,
}

/// What the agent read of that file after a run, and after the run before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct ReadBack {
    file: String,
    latest: Option<Hash>,
    earlier: Option<Hash>,
}

/// One run of a check, compared with the run before it. This is what the rules count on.
#[derive(Clone, Copy, Default)]
pub struct CheckRun {
    pub check: Hash,
    pub progress: Progress,
    /// Where the edits went, if it failed both before and after them.
    pub movement: Movement,
    /// Its result is not that of the run before.
    pub differs: bool,
    /// An edit has changed its failure, for better or worse.
    pub moved: bool,
    /// It has a finding that it never had.
    pub found_new: bool,
    /// The identity of a finding that an edit has brought back just as it was.
    pub returned: Option<Hash>,
}

/// What a run that still fails says of the work.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    None,
    /// Fewer failures, more passes, or an old failure beside other checks that have come right or
    /// edits that have moved on to other files.
    Made,
    /// It was run to learn something and not to pass: after probes alone, or through another filter.
    /// Or it does not show what it found.
    NotSought,
}

impl KnownCheck {
    pub fn is_failing(&self) -> bool {
        self.last.failing.is_some()
    }

    /// Whether it has surely not been fixed, nor lost the code that it tests.
    pub fn is_surely_failing(&self) -> bool {
        // After an edit, another selection of the same tests may be what has come to pass.
        let may_be_fixed = self.last.probed.is_some() && self.last.others_advanced;
        let lost_its_code = self.check.undefined && self.last.inherited != self.last.failing;
        self.is_failing() && !may_be_fixed && !lost_its_code
    }
}

impl LastRun {
    /// Takes in a later call, which has this effect on the code.
    pub fn see_later(&mut self, call: &Call, effect: Effect) {
        if self.key == call.key {
            return;
        }
        if effect == Effect::Change {
            self.probed = Some(call.change == Change::Probe && self.probed != Some(false));
        }
        if self.failing.is_some() {
            call.files.iter().for_each(|file| self.edited.add(file));
            self.edited.add_unseen(call);
        }
        // The first look may reach that file by another name.
        if let Some(ReadBack { file, latest, .. }) = &mut self.read_back
            && effect < Effect::Change
            && (latest.is_none() || call.label.text().contains(&**file))
        {
            let shown = call.steady_result.unwrap_or(call.with_outcome());
            *latest = Some(latest.unwrap_or_default().and(shown));
        }
    }

    /// What lies between this run and `call`, which took the changes from `before` to `after`.
    pub fn interval_to(&self, call: &Call, before: Changes, after: Changes) -> Interval {
        // A line may bring its own fix: `sed -i … && make test`.
        let brings_fix = before.certain != after.certain && self.key != call.key;
        if brings_fix || self.changes.certain != before.certain {
            Interval::Edit
        } else if self.changes == before && self.view == call.view {
            Interval::Nothing
        } else {
            Interval::Unknown
        }
    }

    /// Whether `call` seems to pass only because its filter lets no error through.
    pub fn is_hidden_by(&self, call: &Call, before: Changes, interval: Interval) -> bool {
        let is_unchanged = self.changes == before && interval != Interval::Edit;
        self.failing.is_some()
            && call.failure().is_none()
            && self.view != call.view
            && (is_unchanged || call.may_hide_failure)
    }

    /// Makes `call` the last run, and says how it compares with this one.
    pub fn replace(&mut self, call: &Call, interval: Interval, changes: Changes) -> CheckRun {
        let failure = call.failure();
        let failing = failure.map(|failure| failure.signature);
        let is_unfixed = self.failing.is_some() && failing.is_some() && interval == Interval::Edit;
        let mut rounds = Vec::new();
        let mut movement = Movement::None;
        if failing.is_some() {
            movement = self.edited.movement_from(&self.rounds);
            rounds = std::mem::take(&mut self.rounds);
            if !self.edited.is_empty() {
                remember(&mut rounds, RECENT_ROUNDS, std::mem::take(&mut self.edited));
            }
        }
        let earlier = self.read_back.as_ref().and_then(|read_back| read_back.latest);
        let is_silent = call.output_file.is_some();
        let next = Self {
            read_back: call.output_file.clone().map(|file| ReadBack {
                file,
                latest: None,
                earlier,
            }),
            key: call.key,
            view: call.view,
            changes,
            failing,
            failures: failure.and_then(|failure| failure.count),
            passes: failure.and_then(|failure| failure.passes),
            inherited: if changes.certain == 0 { failing } else { failing.and(self.inherited) },
            rounds,
            ..Self::default()
        };
        // Counts that come through other filters are of other parts of the output.
        let same_view = self.view == next.view;
        let improved = is_less(self.passes, next.passes)
            || (same_view && is_less(next.failures, self.failures));
        let beside_progress =
            next.inherited == failing && (self.others_advanced || movement == Movement::Wholly);
        let has_probed = self.probed == Some(true) && (failing.is_some() || call.inconclusive);
        // With its output in a file, only what is read of that shows what a fix did.
        let shows_news = self.read_back.as_ref().is_some_and(|read| read.latest != read.earlier);
        let progress = if has_probed || (is_unfixed && is_silent && shows_news) {
            Progress::NotSought
        } else if is_unfixed && (improved || beside_progress) {
            Progress::Made
        } else {
            Progress::None
        };
        let differs = self.failing != failing;
        let run = CheckRun {
            progress,
            movement,
            differs,
            moved: is_unfixed && same_view && differs,
            ..CheckRun::default()
        };
        *self = next;
        run
    }
}

fn is_less(first: Option<u32>, second: Option<u32>) -> bool {
    first.zip(second).is_some_and(|(first, second)| first < second)
}
