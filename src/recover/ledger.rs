//! A session's bounded ledger of findings: the checks that failed, and what became of each. Pure.
//!
//! The hook only appends [`Fact`]s. They are folded when someone asks, or when the file has grown.

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use super::markdown::code;
use crate::call::{Check, Class, Effect, Failure, Hash};
use crate::detect::{Changes, remember};
use crate::text::clip;

const MAX_FINDINGS: usize = 30;
const MAX_RUNS: usize = 20;
const MAX_ATTEMPTS: usize = 12;
const MAX_FILES: usize = 100;
const MAX_COMMITS: usize = 20;
const MAX_SPANS: usize = 4;

/// One line of the ledger file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Line {
    /// All the facts before this line, folded.
    Folded(Ledger),
    Fact(Box<Fact>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Failing,
    Fixed,
    Regressed,
    Flaky,
    Unverified,
}

/// The edits after the first number, up to and including the second.
type Span = (u32, u32);

/// One failing test of a check, or where the check names none, one of its errors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    pub test: Option<String>,
    pub error: String,
    pub class: Class,
    /// Whether its last run failed.
    pub failing: bool,
    pub failed_fixes: u32,
    /// The files edited between its runs.
    pub edited: Vec<String>,
    /// The files edited before it last came back.
    pub broken_by: Vec<String>,
    pub regressions: u32,
    flaky: bool,
    signature: Hash,
    /// Another error took its place, which does not show that it was fixed.
    displaced: bool,
    judged_at: u32,
    breaks: Vec<Span>,
    fixes: Vec<Span>,
}

/// Some edits, and what the checks that ran after them showed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub edited: Vec<String>,
    pub fixed: Vec<String>,
    pub broke: Vec<String>,
    pub still_failing: Vec<String>,
    /// Errors that took the place of others, which is neither a fix nor a break.
    pub changed: Vec<String>,
    /// Failures of checks that had not run before, so that nothing says these edits caused them.
    pub found: Vec<String>,
    at: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct LastRun {
    check: Check,
    passed: bool,
    view: Hash,
    changes: Changes,
}

/// How a run stands to its check's run before it.
#[derive(Clone, Copy)]
struct Since {
    /// The number of the last edit before that run, if there was such a run.
    last_at: Option<u32>,
    unchanged: bool,
    /// That run failed without naming a test.
    had_error: bool,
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

impl Finding {
    fn is_in(&self, failure: &Failure) -> bool {
        self.test
            .as_ref()
            .map_or(failure.tests.is_empty() && self.signature == failure.signature, |test| {
                failure.tests.iter().any(|named| **named == **test)
            })
    }

    fn swings_with(&self, other: &Self) -> bool {
        let overlap = |a: &[Span], b: &[Span]| {
            a.iter().any(|a| b.iter().any(|b| a.0.max(b.0) < a.1.min(b.1)))
        };
        self.regressions + other.regressions > 0
            && !self.flaky
            && !other.flaky
            && overlap(&self.breaks, &other.fixes)
            && overlap(&other.breaks, &self.fixes)
    }
}

impl Ledger {
    pub fn fold(lines: Vec<Line>) -> Self {
        lines.into_iter().fold(Self::default(), |mut ledger, line| match line {
            Line::Folded(folded) => folded,
            Line::Fact(fact) => {
                ledger.add(*fact);
                ledger
            }
        })
    }

    pub fn add(&mut self, fact: Fact) {
        let before = self.changes;
        self.changes = before.after_effect(fact.effect);
        for file in fact.files {
            self.files.retain(|(known, _)| *known != file);
            remember(&mut self.files, MAX_FILES, (file, self.changes.certain));
        }
        fact.commit.into_iter().for_each(|commit| remember(&mut self.commits, MAX_COMMITS, commit));
        let Some(mut check) = fact.check else { return };
        let last = self
            .runs
            .iter()
            .position(|run| run.check.id == check.id)
            .map(|at| self.runs.remove(at));
        // A check that was once run on its own can be run again, whatever it is chained to later.
        check.rerun = check.rerun.or_else(|| last.as_ref()?.check.rerun.clone());
        let unchanged = fact.effect != Effect::Change
            && last.as_ref().is_some_and(|last| last.changes == before && last.view == fact.view);
        let last_at = last.map(|last| last.changes.certain);
        let had_error = self
            .findings
            .iter()
            .any(|known| known.check.id == check.id && known.failing && known.test.is_none());
        let since = Since { last_at, unchanged, had_error };
        self.judge_known(&check, fact.failure.as_ref(), since);
        if let Some(failure) = &fact.failure {
            self.add_new(&check, failure, since);
        }
        remember(
            &mut self.runs,
            MAX_RUNS,
            LastRun {
                check,
                passed: fact.failure.is_none(),
                view: fact.view,
                changes: self.changes,
            },
        );
    }

    fn judge_known(&mut self, check: &Check, failure: Option<&Failure>, since: Since) {
        let Since { unchanged, had_error, .. } = since;
        let now = self.changes.certain;
        for at in 0..self.findings.len() {
            let finding = &self.findings[at];
            let failing = failure.is_some_and(|failure| finding.is_in(failure));
            // A run that names no tests, or only its first few, says nothing of the others.
            let unknown = !failing
                && finding.test.is_some()
                && failure.is_some_and(|failure| {
                    failure.tests.is_empty()
                        || failure.count.is_some_and(|count| count as usize > failure.tests.len())
                });
            if finding.check.id != check.id || unknown {
                continue;
            }
            let (span, edited) = ((finding.judged_at, now), self.edited_since(finding.judged_at));
            let (was_failing, changed, title) =
                (finding.failing, span.0 < span.1, self.title(finding));
            let displaced = finding.test.is_none() && failure.is_some() && !failing;
            let displaces = finding.test.is_none() && had_error;
            match (was_failing, failing) {
                (true, true) if changed => self.attempt().still_failing.push(title),
                (false, true) if changed && displaces => self.attempt().changed.push(title),
                (true, false) if changed && !displaced => self.attempt().fixed.push(title),
                (false, true) if changed => self.attempt().broke.push(title),
                _ => {}
            }
            let finding = &mut self.findings[at];
            finding.flaky |=
                unchanged && was_failing != failing && !displaced && !finding.displaced;
            match (was_failing, failing) {
                // What fails before and after an edit is plainly broken now, whatever it was once.
                (true, true) if changed => {
                    (finding.failed_fixes, finding.flaky) = (finding.failed_fixes + 1, false)
                }
                (true, false) => {
                    remember(&mut finding.fixes, MAX_SPANS, span);
                    finding.displaced = displaced;
                }
                (false, true) => {
                    remember(&mut finding.breaks, MAX_SPANS, span);
                    finding.regressions += u32::from(changed);
                    finding.broken_by.clone_from(&edited);
                    finding.displaced = false;
                }
                _ => {}
            }
            if let Some(failure) = failure.filter(|_| failing) {
                finding.error = error_of(finding.test.as_deref(), failure);
            }
            let news: Vec<String> = edited
                .into_iter()
                .filter(|file| (was_failing || failing) && !finding.edited.contains(file))
                .collect();
            news.into_iter().for_each(|file| remember(&mut finding.edited, MAX_RUNS, file));
            (finding.failing, finding.judged_at, finding.check) = (failing, now, check.clone());
        }
    }

    fn add_new(&mut self, check: &Check, failure: &Failure, since: Since) {
        let (Since { last_at, unchanged, had_error }, now) = (since, self.changes.certain);
        let tests: Vec<Option<&str>> = if failure.tests.is_empty() {
            vec![None]
        } else {
            failure.tests.iter().map(|test| Some(&**test)).collect()
        };
        for test in tests {
            if self.findings.iter().any(|known| {
                known.check.id == check.id && known.test.as_deref() == test && known.is_in(failure)
            }) {
                continue;
            }
            let finding = Finding {
                check: check.clone(),
                test: test.map(str::to_owned),
                error: error_of(test, failure),
                class: failure.class,
                failing: true,
                failed_fixes: 0,
                edited: last_at.map(|at| self.edited_since(at)).unwrap_or_default(),
                broken_by: Vec::new(),
                regressions: 0,
                flaky: unchanged && !had_error,
                signature: failure.signature,
                displaced: false,
                judged_at: now,
                breaks: vec![(last_at.unwrap_or(0), now)],
                fixes: Vec::new(),
            };
            let (title, attempt) = (self.title(&finding), self.attempt());
            let results = match last_at {
                _ if had_error => &mut attempt.changed,
                Some(at) if at < now => &mut attempt.broke,
                _ => &mut attempt.found,
            };
            remember(results, MAX_FINDINGS, title);
            if self.findings.len() >= MAX_FINDINGS {
                let least_useful = (0..self.findings.len()).min_by_key(|&at| {
                    (
                        self.findings[at].failing,
                        self.findings[at].regressions > 0,
                        !self.findings[at].displaced,
                    )
                });
                self.findings.remove(least_useful.unwrap_or(0));
            }
            self.findings.push(finding);
        }
    }

    /// The attempt that the edits made so far amount to.
    fn attempt(&mut self) -> &mut Attempt {
        let since = self.attempts.last().map(|attempt| attempt.at);
        if since != Some(self.changes.certain) {
            let attempt = Attempt {
                edited: self.edited_since(since.unwrap_or(0)),
                at: self.changes.certain,
                ..Attempt::default()
            };
            remember(&mut self.attempts, MAX_ATTEMPTS, attempt);
        }
        let last = self.attempts.len() - 1;
        &mut self.attempts[last]
    }

    fn edited_since(&self, edit: u32) -> Vec<String> {
        self.files
            .iter()
            .rev()
            .take_while(|(_, at)| *at > edit)
            .take(MAX_RUNS)
            .map(|(file, _)| file.clone())
            .collect()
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
    pub fn title(&self, finding: &Finding) -> String {
        let sibling = |other: &Finding| {
            other.check.id == finding.check.id && other.signature != finding.signature
        };
        match &finding.test {
            Some(test) => code(test),
            None if self.findings.iter().any(sibling) => {
                format!("{} ({})", code(&finding.check.command), clip(finding.error.clone(), 60))
            }
            None => code(&finding.check.command),
        }
    }

    pub fn state(&self, finding: &Finding) -> State {
        match finding {
            Finding { flaky: true, .. } => State::Flaky,
            _ if finding.judged_at < self.changes.certain => State::Unverified,
            Finding { failing: false, .. } => State::Fixed,
            Finding { regressions: 1.., .. } => State::Regressed,
            _ => State::Failing,
        }
    }

    /// Findings that each broke while the other was being fixed.
    pub fn pairs(&self) -> Vec<(&Finding, &Finding)> {
        let later = |at: usize| self.findings[at + 1..].iter();
        self.findings
            .iter()
            .enumerate()
            .flat_map(|(at, first)| {
                later(at)
                    .filter(|second| first.swings_with(second))
                    .map(move |second| (first, second))
            })
            .collect()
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

/// A run's one error line says nothing of the others among several failing tests, so each then has its own.
fn error_of(test: Option<&str>, failure: &Failure) -> String {
    match failure
        .tests
        .iter()
        .position(|named| Some(&**named) == test)
        .filter(|_| failure.tests.len() > 1)
    {
        Some(at) => failure.test_errors.get(at).map(ToString::to_string).unwrap_or_default(),
        None => failure.error.to_string(),
    }
}
