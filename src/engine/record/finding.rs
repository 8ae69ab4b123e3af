//! One thing that failed, followed from run to run of its check.

use serde::{Deserialize, Serialize};

use super::attempt::Impact;
use super::files::{FileNumber, MAX_EDITED};
use super::turn::{Interval, Turn};
use crate::engine::call::{Class, Failure, Hash};
use crate::engine::recent::remember;

/// A pair shows within its last few swings.
const MAX_SPANS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Failing,
    Fixed,
    Regressed,
    Flaky,
    Unverified,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Fixed => "fixed",
            Self::Regressed => "regressed",
            Self::Flaky => "flaky",
            Self::Unverified => "unverified",
        }
    }
}

/// The edits after the first number, up to and including the second.
type EditSpan = (u32, u32);

/// One run of a check, and how it stands to the run before it.
pub struct Trial<'a> {
    pub check: Hash,
    pub failure: Option<&'a Failure>,
    /// The number of the last edit before it.
    pub at: u32,
    /// The same for the run before it, if there was one.
    pub previous_at: Option<u32>,
    /// What lies between the two.
    pub interval: Interval,
    /// The filters on its output. It is the default where there are none.
    pub view: Hash,
    /// That run failed without naming a test.
    pub follows_error: bool,
}

impl Trial<'_> {
    fn filters_anew(&self, earlier_view: Hash) -> bool {
        self.view != earlier_view && self.view != Hash::default()
    }

    /// What its failing in a new way says of the edits before it.
    pub fn impact_of_new_failure(&self) -> Impact {
        match self.interval {
            _ if self.follows_error => Impact::Changed,
            Interval::Edit => Impact::Broke,
            _ => Impact::Found,
        }
    }
}

/// One failing test of a check, or where the check names none, one of its errors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub check: Hash,
    pub test: Option<String>,
    pub error: String,
    pub class: Class,
    /// Whether its last run failed.
    pub failing: bool,
    pub failed_fixes: u32,
    /// The files edited between its runs.
    pub edited: Vec<FileNumber>,
    /// The files edited before it last came back.
    pub broken_by: Vec<FileNumber>,
    pub regressions: u32,
    flaky: bool,
    /// Its test and that test's own error, or else the stated error. It is the same in any check.
    pub identity: Hash,
    /// Of the whole failure that it was last part of, and the filters through which that was seen.
    pub(super) signature: Hash,
    view: Hash,
    /// Another error took its place, which does not show that it was fixed.
    pub(super) displaced: bool,
    /// The number of the last edit before its last run.
    pub(super) judged_at: u32,
    breaks: Vec<EditSpan>,
    fixes: Vec<EditSpan>,
}

impl Finding {
    pub fn new(
        trial: &Trial,
        failure: &Failure,
        test: Option<&str>,
        edited: Vec<FileNumber>,
    ) -> Self {
        Self {
            check: trial.check,
            test: test.map(str::to_owned),
            error: error_of(test, failure),
            class: failure.class,
            failing: true,
            edited,
            flaky: trial.interval == Interval::Nothing && !trial.follows_error,
            identity: identity(test, failure),
            signature: failure.signature,
            view: trial.view,
            judged_at: trial.at,
            breaks: vec![(trial.previous_at.unwrap_or(0), trial.at)],
            ..Self::default()
        }
    }

    pub fn is_in(&self, failure: &Failure) -> bool {
        match &self.test {
            Some(test) => failure.tests.iter().any(|named| **named == **test),
            None => failure.tests.is_empty() && self.signature == failure.signature,
        }
    }

    /// Whether the trial's filters may be why it looks different there. After an edit, another
    /// error is taken for what it seems to be.
    pub fn is_cut_from(&self, trial: &Trial) -> bool {
        trial.filters_anew(self.view) && self.judged_at == trial.at
    }

    /// A failure that names no tests, or only its first few, says nothing of the others. Nor does
    /// one that another filter has cut.
    pub fn is_judged_by(&self, trial: &Trial) -> bool {
        let leaves_it_open = |failure: &Failure| {
            let names_all = !failure.tests.is_empty()
                && failure.count.is_none_or(|count| count as usize <= failure.tests.len());
            let may_be_left_out =
                self.test.is_some() && (!names_all || trial.filters_anew(self.view));
            !self.is_in(failure) && (may_be_left_out || self.is_cut_from(trial))
        };
        self.check == trial.check && !trial.failure.is_some_and(leaves_it_open)
    }

    /// Takes in a run, with the files edited since its last, and says what those edits did to it.
    pub fn see(&mut self, trial: &Trial, edited: Vec<FileNumber>) -> Option<Impact> {
        let failure = trial.failure.filter(|failure| self.is_in(failure));
        let failing = failure.is_some();
        let displaced = self.test.is_none() && trial.failure.is_some() && !failing;
        let turn = Turn::of(self.failing, failing, self.interval_before(trial, displaced));
        self.flaky = turn.leaves_flaky(self.flaky);
        self.failed_fixes += u32::from(turn == Turn::Unfixed);
        self.regressions += u32::from(turn == Turn::Regressed);
        let span = (self.judged_at, trial.at);
        if failing && !self.failing {
            remember(&mut self.breaks, MAX_SPANS, span);
            self.broken_by.clone_from(&edited);
            self.displaced = false;
        } else if self.failing && !failing {
            remember(&mut self.fixes, MAX_SPANS, span);
            self.displaced = displaced;
        }
        if let Some(failure) = failure.filter(|_| !self.is_cut_from(trial)) {
            self.error = error_of(self.test.as_deref(), failure);
            self.identity = identity(self.test.as_deref(), failure);
            self.signature = failure.signature;
            self.view = trial.view;
        }
        if self.failing || failing {
            self.note_edits(edited);
        }
        self.failing = failing;
        self.judged_at = trial.at;
        match turn {
            Turn::Unfixed => Some(Impact::StillFailing),
            Turn::Fixed if !displaced => Some(Impact::Fixed),
            Turn::Regressed if self.test.is_none() && trial.follows_error => Some(Impact::Changed),
            Turn::Regressed => Some(Impact::Broke),
            Turn::Fixed | Turn::Steady | Turn::Flaked => None,
        }
    }

    /// What lies between this finding's last run and the trial.
    fn interval_before(&self, trial: &Trial, displaced: bool) -> Interval {
        match trial.interval {
            // Its check may have run in between without saying anything of it.
            _ if self.judged_at < trial.at => Interval::Edit,
            // Errors that take each other's place are not a check that passes and fails.
            Interval::Nothing if !displaced && !self.displaced => Interval::Nothing,
            _ => Interval::Unknown,
        }
    }

    fn note_edits(&mut self, edited: Vec<FileNumber>) {
        for file in edited {
            if !self.edited.contains(&file) {
                remember(&mut self.edited, MAX_EDITED, file);
            }
        }
    }

    pub fn state(&self, last_edit: u32) -> State {
        match self {
            Self { flaky: true, .. } => State::Flaky,
            _ if self.judged_at < last_edit => State::Unverified,
            Self { failing: false, .. } => State::Fixed,
            Self { regressions: 1.., .. } => State::Regressed,
            _ => State::Failing,
        }
    }

    /// Whether each broke while the other was being fixed.
    pub fn swings_with(&self, other: &Self) -> bool {
        self.regressions + other.regressions > 0
            && !self.flaky
            && !other.flaky
            && overlap(&self.breaks, &other.fixes)
            && overlap(&other.breaks, &self.fixes)
    }
}

fn overlap(these: &[EditSpan], those: &[EditSpan]) -> bool {
    these.iter().any(|this| those.iter().any(|that| this.0.max(that.0) < this.1.min(that.1)))
}

fn identity(test: Option<&str>, failure: &Failure) -> Hash {
    let Some(test) = test else { return failure.root };
    let mut signatures = failure.tests.iter().zip(&failure.test_signatures);
    let own = signatures.find(|(named, _)| ***named == *test);
    Hash::of(test).and(own.map(|(_, signature)| *signature).unwrap_or_default())
}

/// A run's one error line says nothing of the others among several failing tests, so each then has
/// its own.
fn error_of(test: Option<&str>, failure: &Failure) -> String {
    match failure.tests.iter().position(|named| Some(&**named) == test) {
        Some(at) if failure.tests.len() > 1 => {
            failure.test_errors.get(at).map(ToString::to_string).unwrap_or_default()
        }
        _ => failure.error.to_string(),
    }
}
