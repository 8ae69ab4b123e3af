//! What ran, what failed and what got past it. The rules, the card and the report all read this.
//!
//! A session has one [`Record`] of its checks, findings and edits, and a [`Run`] for the work under
//! way. Both are part of the state, which is rewritten for each model message, so every list here
//! has a limit.

mod attempt;
mod changes;
mod check;
mod files;
mod finding;
mod movement;
mod obstacle;
mod run;
mod trend;
mod turn;

use serde::{Deserialize, Serialize};

pub use attempt::{Attempt, Impact, Title};
pub use changes::Changes;
pub use check::{CheckRun, KnownCheck, Progress};
pub use files::FileNumber;
pub use finding::{Finding, State};
pub use movement::{Edited, Movement, RECENT_ROUNDS};
pub use obstacle::{Obstacle, Obstacles, target};
pub use run::{Run, Starter, experience, made_a_change, steady_experience};

use crate::engine::call::{Call, Change, Check, Effect, Failure, Hash};
use crate::engine::recent::remember;
use crate::engine::text::clip;
use attempt::Attempts;
use check::LastRun;
use files::Files;
use finding::Trial;
use trend::Trends;
use turn::Interval;

const MAX_CHECKS: usize = 20;
/// A check that has not run since this many others did may have been fixed unseen.
const RECENT_CHECKS: usize = 6;
const MAX_FINDINGS: usize = 30;
const MAX_COMMITS: usize = 20;
/// Enough of an error to tell two findings of one check apart.
const TITLE_ERROR_WIDTH: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The most recently run comes last.
    checks: Vec<KnownCheck>,
    findings: Vec<Finding>,
    pub attempts: Attempts,
    pub files: Files,
    pub commits: Vec<String>,
    #[serde(skip_serializing_if = "Trends::is_empty")]
    pub trends: Trends,
    /// Of the code alone: a commit or a `mkdir` is no edit here, as no check can see it.
    changes: Changes,
    /// The number of the last edit that was no probe, such as a debug print.
    pub last_fix: u32,
}

/// Taking calls in.
impl Record {
    /// Takes in a call that ran. If it ran a check, says how that went.
    pub fn see(&mut self, call: &Call) -> Option<CheckRun> {
        let effect = if call.change == Change::Housekeeping {
            call.effect.min(Effect::Run)
        } else {
            call.effect
        };
        let before = self.changes;
        self.changes = before.after_effect(effect);
        if effect == Effect::Change && call.change != Change::Probe {
            self.last_fix = self.changes.certain;
        }
        self.checks.iter_mut().for_each(|known| known.last.see_later(call, effect));
        for path in &call.files {
            self.files.note(path, self.changes.certain);
        }
        if let Some(commit) = &call.commit {
            remember(&mut self.commits, MAX_COMMITS, commit.clone());
        }
        Some(self.see_check(call, call.check.clone()?, before))
    }

    pub fn note_unseen_changes(&mut self) {
        self.changes = self.changes.after_effect(Effect::Run);
    }

    fn see_check(&mut self, call: &Call, mut check: Check, before: Changes) -> CheckRun {
        let known = self.checks.extract_if(.., |known| known.check.id == check.id).next();
        // A runner that passes for the first time shows progress. A helper script that ends well
        // does not.
        let comes_right = known.as_ref().map_or(call.doubtful, KnownCheck::is_failing);
        if call.failure().is_none() && comes_right {
            self.checks.iter_mut().for_each(|other| other.last.others_advanced = true);
        }
        let mut interval = Interval::Unknown;
        let mut previous_at = None;
        let mut last = LastRun::default();
        if let Some(mut known) = known {
            interval = known.last.interval_to(call, before, self.changes);
            if known.last.is_hidden_by(call, before, interval) {
                known.last.changes = self.changes;
                self.checks.push(known);
                return CheckRun {
                    check: check.id,
                    progress: Progress::NotSought,
                    ..CheckRun::default()
                };
            }
            // A check that once ran on its own can be run again, whatever it is chained to later.
            check.rerun = check.rerun.or(known.check.rerun);
            previous_at = Some(known.last.changes.certain);
            last = known.last;
        }
        let run = last.replace(call, interval, self.changes);
        let trial = Trial {
            check: check.id,
            failure: call.failure(),
            at: self.changes.certain,
            previous_at,
            interval,
            view: call.view,
            follows_error: self.of_check(check.id).any(|it| it.failing && it.test.is_none()),
        };
        self.make_room_for_a_check();
        self.checks.push(KnownCheck { check, last });
        let returned = self.judge_known_findings(&trial);
        let found_new = trial.failure.is_some_and(|failure| self.add_new_findings(&trial, failure));
        CheckRun { check: trial.check, found_new, returned, ..run }
    }

    /// Of the checks that have not run lately, forgets the one that tells least.
    fn make_room_for_a_check(&mut self) {
        if self.checks.len() < MAX_CHECKS {
            return;
        }
        let worth = |&index: &usize| {
            let findings = self.of_check(self.checks[index].check.id);
            findings.map(|finding| finding.failing).max()
        };
        let index = (0..MAX_CHECKS - RECENT_CHECKS).min_by_key(worth).unwrap_or(0);
        let forgotten = self.checks.remove(index).check.id;
        self.findings.retain(|finding| finding.check != forgotten);
    }

    /// Returns the identity of one that is back just as it was.
    fn judge_known_findings(&mut self, trial: &Trial) -> Option<Hash> {
        let mut returned = None;
        for index in 0..self.findings.len() {
            let finding = &self.findings[index];
            if !finding.is_judged_by(trial) {
                continue;
            }
            let title = self.title(finding);
            let edited = self.files.since(finding.judged_at);
            let as_returned = (finding.identity, finding.regressions + 1);
            if let Some(impact) = self.findings[index].see(trial, edited) {
                self.note(impact, title);
            }
            let finding = &self.findings[index];
            let is_back = (finding.identity, finding.regressions) == as_returned;
            if is_back && self.state(finding) != State::Flaky {
                returned = Some(finding.identity);
            }
        }
        returned
    }

    /// Says whether there were any.
    fn add_new_findings(&mut self, trial: &Trial, failure: &Failure) -> bool {
        let mut tests: Vec<Option<&str>> = failure.tests.iter().map(|test| Some(&**test)).collect();
        if tests.is_empty() {
            // Another part of the output of a failure that is known is no new one.
            if self.of_check(trial.check).any(|known| known.failing && known.is_cut_from(trial)) {
                return false;
            }
            tests.push(None);
        }
        tests.retain(|&test| {
            !self.of_check(trial.check).any(|it| it.test.as_deref() == test && it.is_in(failure))
        });
        for &test in &tests {
            let edited = trial.previous_at.map(|at| self.files.since(at)).unwrap_or_default();
            let finding = Finding::new(trial, failure, test, edited);
            self.note(trial.impact_of_new_failure(), self.title(&finding));
            self.make_room_for_a_finding();
            self.findings.push(finding);
        }
        !tests.is_empty()
    }

    fn make_room_for_a_finding(&mut self) {
        if self.findings.len() < MAX_FINDINGS {
            return;
        }
        let worth = |&index: &usize| {
            let finding = &self.findings[index];
            (finding.failing, finding.regressions > 0, !finding.displaced)
        };
        self.findings.remove((0..MAX_FINDINGS).min_by_key(worth).unwrap_or(0));
    }

    fn note(&mut self, impact: Impact, title: Title) {
        self.attempts.note(self.changes.certain, &self.files, impact, title);
    }
}

/// Reading it.
impl Record {
    /// An error that merely gave way to another is no finding, unless it has
    /// swung back and forth.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| {
            !finding.displaced
                || finding.regressions > 0
                || self.findings.iter().any(|other| finding.swings_with(other))
        })
    }

    pub fn check_of(&self, finding: &Finding) -> Option<&Check> {
        self.checks.iter().map(|known| &known.check).find(|check| check.id == finding.check)
    }

    pub fn of_check(&self, check: Hash) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.check == check)
    }

    /// Whether the check still fails with this signature, or with a finding of this identity.
    pub fn still_fails(&self, check: Hash, id: Hash) -> bool {
        self.of_check(check).any(|it| it.failing && (it.signature == id || it.identity == id))
    }

    pub fn last_edit(&self) -> u32 {
        self.changes.certain
    }

    /// Findings of one check that name no test differ only by their errors.
    pub fn title(&self, finding: &Finding) -> Title {
        if let Some(test) = &finding.test {
            return Title { name: test.clone(), error: None };
        }
        let name = self.check_of(finding).map(|check| check.command.to_string());
        let mut title = Title { name: name.unwrap_or_default(), error: None };
        if self.of_check(finding.check).any(|other| other.signature != finding.signature) {
            title.error = Some(clip(finding.error.clone(), TITLE_ERROR_WIDTH));
        }
        title
    }

    pub fn state(&self, finding: &Finding) -> State {
        finding.state(self.changes.certain)
    }

    /// Findings that each broke while the other was being fixed.
    pub fn pairs(&self) -> Vec<(&Finding, &Finding)> {
        let mut pairs = Vec::new();
        for (index, first) in self.findings.iter().enumerate() {
            let later = self.findings[index + 1..].iter();
            pairs
                .extend(later.filter(|other| first.swings_with(other)).map(|other| (first, other)));
        }
        pairs
    }

    /// The checks whose last run passed, each with whether that was since the last edit.
    pub fn passing(&self) -> impl Iterator<Item = (&Check, bool)> {
        let passing = self.checks.iter().filter(|known| !known.is_failing());
        passing.map(|known| (&known.check, known.last.changes.certain == self.changes.certain))
    }

    /// In the order in which they first failed, each with whether a finding of it still fails.
    pub fn checks_with_findings(&self) -> Vec<(&Check, bool)> {
        let mut checks: Vec<(&Check, bool)> = Vec::new();
        for finding in self.findings() {
            match checks.iter_mut().find(|(check, _)| check.id == finding.check) {
                Some((_, is_failing)) => *is_failing |= finding.failing,
                None => checks.extend(self.check_of(finding).map(|it| (it, finding.failing))),
            }
        }
        checks
    }

    /// The checks that ran lately and failed.
    pub fn failing(&self) -> impl Iterator<Item = &KnownCheck> {
        self.checks.iter().rev().take(RECENT_CHECKS).filter(|known| known.is_failing())
    }

    /// Whether a finding of this call's check has both passed and failed with nothing changed.
    pub fn is_flaky(&self, call: &Call) -> bool {
        let Some(check) = &call.check else { return false };
        self.of_check(check.id).any(|finding| self.state(finding) == State::Flaky)
    }
}
