//! A session's bounded ledger of findings: the checks that failed, and what became of each. Pure.
//!
//! The hook only appends [`Fact`]s. They are folded when someone asks, or when the file has grown.

use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Impact, Title};
use super::fact::Fact;
use super::finding::{Finding, MAX_EDITED, State, Trial};
use crate::engine::call::{Check, Effect, Failure, Hash};
use crate::engine::rules::{Changes, Interval, remember};
use crate::engine::text::clip;

// These keep a folded ledger to one small line, however long the session.
const MAX_FINDINGS: usize = 30;
const MAX_CHECKS: usize = 20;
const MAX_ATTEMPTS: usize = 12;
const MAX_FILES: usize = 100;
const MAX_COMMITS: usize = 20;
/// Enough of an error to tell two findings of one check apart.
const TITLE_ERROR_WIDTH: usize = 60;

/// One line of the ledger file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LedgerLine {
    /// All the facts before this line, folded.
    Folded(Ledger),
    Fact(Box<Fact>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct LastRun {
    check: Check,
    passed: bool,
    view: Hash,
    changes: Changes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    findings: Vec<Finding>,
    pub attempts: Vec<Attempt>,
    pub commits: Vec<String>,
    /// Each file changed, with the number of its last edit.
    files: Vec<(String, u32)>,
    runs: Vec<LastRun>,
    changes: Changes,
}

impl Ledger {
    pub fn fold(lines: Vec<LedgerLine>) -> Self {
        let mut ledger = Self::default();
        for line in lines {
            match line {
                LedgerLine::Folded(folded) => ledger = folded,
                LedgerLine::Fact(fact) => ledger.add(*fact),
            }
        }
        ledger
    }

    pub fn add(&mut self, fact: Fact) {
        let before = self.changes;
        self.changes = before.after_effect(fact.effect);
        for file in fact.files {
            self.files.retain(|(known, _)| *known != file);
            remember(&mut self.files, MAX_FILES, (file, self.changes.certain));
        }
        if let Some(commit) = fact.commit {
            remember(&mut self.commits, MAX_COMMITS, commit);
        }
        let Some(mut check) = fact.check else { return };
        let previous = self.take_last_run(&check);
        // A check that was once run on its own can be run again, whatever it is chained to later.
        check.rerun = check.rerun.or_else(|| previous.as_ref()?.check.rerun.clone());
        // A line may bring its own fix: `sed -i … && make test`.
        let now = if fact.effect == Effect::Change { self.changes } else { before };
        let since = |run: &LastRun| Interval::between(run.changes, now, run.view == fact.view);
        let trial = Trial {
            check: &check,
            failure: fact.failure.as_ref(),
            at: self.changes.certain,
            previous_at: previous.as_ref().map(|run| run.changes.certain),
            interval: previous.as_ref().map_or(Interval::Unknown, since),
            follows_error: self.of_check(&check).any(|known| known.failing && known.test.is_none()),
        };
        self.judge_known(&trial);
        if let Some(failure) = trial.failure {
            self.add_new(&trial, failure);
        }
        let passed = fact.failure.is_none();
        let run = LastRun { check, passed, view: fact.view, changes: self.changes };
        remember(&mut self.runs, MAX_CHECKS, run);
    }

    fn take_last_run(&mut self, check: &Check) -> Option<LastRun> {
        let at = self.runs.iter().position(|run| run.check.id == check.id)?;
        Some(self.runs.remove(at))
    }

    fn of_check(&self, check: &Check) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.check.id == check.id)
    }

    fn judge_known(&mut self, trial: &Trial) {
        for at in 0..self.findings.len() {
            let finding = &self.findings[at];
            if !finding.is_judged_by(trial) {
                continue;
            }
            let title = self.title(finding);
            let edited = self.edited_since(finding.judged_at);
            if let Some(impact) = self.findings[at].see(trial, edited) {
                self.note(impact, title);
            }
        }
    }

    fn add_new(&mut self, trial: &Trial, failure: &Failure) {
        let mut tests: Vec<Option<&str>> = failure.tests.iter().map(|test| Some(&**test)).collect();
        if tests.is_empty() {
            tests.push(None);
        }
        for test in tests {
            let is_same = |known: &Finding| known.test.as_deref() == test && known.is_in(failure);
            if self.of_check(trial.check).any(is_same) {
                continue;
            }
            let edited = trial.previous_at.map(|at| self.edited_since(at)).unwrap_or_default();
            let finding = Finding::new(trial, failure, test, edited);
            self.note(trial.impact_of_new_failure(), self.title(&finding));
            if self.findings.len() >= MAX_FINDINGS {
                self.forget_least_useful();
            }
            self.findings.push(finding);
        }
    }

    fn forget_least_useful(&mut self) {
        let worth = |known: &Finding| (known.failing, known.regressions > 0, !known.displaced);
        if let Some(at) = (0..self.findings.len()).min_by_key(|&at| worth(&self.findings[at])) {
            self.findings.remove(at);
        }
    }

    /// Adds to the attempt that the edits made so far amount to.
    fn note(&mut self, impact: Impact, title: Title) {
        let previous_at = self.attempts.last().map(|attempt| attempt.at);
        if previous_at != Some(self.changes.certain) {
            let attempt = Attempt {
                edited: self.edited_since(previous_at.unwrap_or(0)),
                at: self.changes.certain,
                ..Attempt::default()
            };
            remember(&mut self.attempts, MAX_ATTEMPTS, attempt);
        }
        if let Some(attempt) = self.attempts.last_mut() {
            remember(attempt.titles_mut(impact), MAX_FINDINGS, title);
        }
    }

    fn edited_since(&self, edit: u32) -> Vec<String> {
        let since = self.files.iter().rev().take_while(|(_, at)| *at > edit);
        since.take(MAX_EDITED).map(|(file, _)| file.clone()).collect()
    }

    /// An error that merely gave way to another is no finding, unless it has swung back and forth.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| {
            !finding.displaced
                || finding.regressions > 0
                || self.findings.iter().any(|other| finding.swings_with(other))
        })
    }

    /// Findings of one check that name no test differ only by their errors.
    pub fn title(&self, finding: &Finding) -> Title {
        if let Some(test) = &finding.test {
            return Title { name: test.clone(), error: None };
        }
        let mut title = Title { name: finding.check.command.to_string(), error: None };
        if self.of_check(&finding.check).any(|other| other.signature != finding.signature) {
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
        for (at, first) in self.findings.iter().enumerate() {
            let partners = self.findings[at + 1..].iter().filter(|other| first.swings_with(other));
            pairs.extend(partners.map(|second| (first, second)));
        }
        pairs
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(file, _)| file.as_str())
    }

    /// The checks whose last run passed, each with whether that was since the last edit.
    pub fn passing(&self) -> impl Iterator<Item = (&Check, bool)> {
        self.runs
            .iter()
            .filter(|run| run.passed)
            .map(|run| (&run.check, run.changes.certain == self.changes.certain))
    }
}
