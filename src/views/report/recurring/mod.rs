//! Failures that come back in session after session, and what got past them.
//!
//! `occurrences` finds them in one session, with the `fix` that followed each. `kind` tells them
//! from the work's own failures, and this file counts them across sessions. `agreement` finds what
//! the sessions have in common. `advice` words the line to paste, if the fix is `harmless` and none
//! of the `forms` that it rules out has worked since.

mod advice;
mod agreement;
mod fix;
mod forms;
mod harmless;
mod kind;
mod occurrences;
mod sightings;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use occurrences::Occurrences;

use super::messages::SessionMessages;
use crate::engine::DAY_SECONDS;
use crate::engine::call::{FailureKind, Hash};
use crate::engine::phrase::Phrase;
use crate::replay::Effort;
use agreement::Agreement;
use fix::FixShape;
use forms::ProjectForms;
use kind::Interest;
use occurrences::Occurrence;
use sightings::Sightings;

/// Beyond this many different failures, the half that were seen least is forgotten.
const MAX_FAILURES: usize = 4096;
/// A failure has stopped when, at its former rate, it was due this many times since. Chance alone
/// does that less than one time in twenty.
const MISSED_TIMES: f64 = 3.0;
/// Fewer sessions than this say nothing, however often it came before.
const QUIET_SESSIONS: usize = 10;
/// It has also stopped when it lies this far before the latest session of its own project.
const QUIET_SECONDS: u64 = 60 * DAY_SECONDS;

#[derive(Serialize)]
pub struct Recurring {
    pub error: String,
    /// What the failing calls have in common, with `…` where they differ.
    pub call: String,
    pub worked: Option<String>,
    /// In how many of the latest sessions that worked.
    pub worked_in: usize,
    kind: &'static str,
    /// The latest of the failing calls.
    example: String,
    /// The line for the agent's instructions. It quotes calls, and never their output.
    pub advice: Option<Phrase>,
    pub stopped: bool,
    #[serde(flatten)]
    pub seen: Sightings,
    /// What it is ranked by: its cost, or an estimate where no tokens were recorded.
    #[serde(skip)]
    pub weight: u64,
}

#[derive(Default)]
pub struct Recurrences {
    /// By project and failure.
    failures: FxHashMap<Hash, Sightings>,
    /// An error in no known words is counted under the fix that it last had.
    fixes_of_errors: FxHashMap<Hash, Hash>,
    projects: FxHashMap<String, ProjectPast>,
    /// All messages that recorded their tokens.
    metered: Effort,
    /// When the session started at which the projects last forgot their old forms.
    tidied_at: u64,
}

#[derive(Default)]
struct ProjectPast {
    /// When each session that made a call started.
    starts: Vec<u64>,
    forms: ProjectForms,
}

impl Recurrences {
    pub(super) fn add(
        &mut self,
        session: &SessionMessages,
        occurrences: Occurrences,
        day_of: impl Fn(u64) -> Option<Date>,
    ) {
        let Some(start) = session.own_messages().find(|message| message.effort.calls > 0) else {
            return;
        };
        let efforts = session.own_messages().map(|message| message.effort);
        self.metered += efforts.filter(|effort| effort.tokens > 0).sum();
        if start.at > self.tidied_at + DAY_SECONDS {
            let settled = std::mem::replace(&mut self.tidied_at, start.at);
            self.projects.values_mut().for_each(|project| project.forms.forget_before(settled));
        }
        let project = self.projects.entry(session.project.clone()).or_default();
        project.starts.push(start.at);
        let mut own = BTreeMap::<Hash, Sightings>::new();
        for occurrence in occurrences.all {
            let message = &session.messages[occurrence.message];
            if message.is_copy || occurrence.was_the_work {
                continue;
            }
            let Some(key) = key_of(&occurrence, &mut self.fixes_of_errors) else { continue };
            project.forms.add_failure(&occurrence.failure, occurrence.fix.as_ref(), message.at);
            let seen = own.entry(key).or_insert_with(|| Sightings::new(key, session, start.at));
            seen.add(occurrence, message.at, day_of(message.at));
        }
        project.forms.add_worked(occurrences.worked);
        for (key, seen) in own {
            self.count(key.then(&session.project), seen);
        }
        if self.failures.len() > MAX_FAILURES {
            let mut all: Vec<_> = self.failures.drain().collect();
            all.sort_by_key(|(key, seen)| (seen.sessions, seen.last, *key));
            self.failures.extend(all.into_iter().rev().take(MAX_FAILURES / 2));
            self.fixes_of_errors.clear();
        }
    }

    fn count(&mut self, key: Hash, mut seen: Sightings) {
        if let Some(earlier) = self.failures.remove(&key) {
            seen = earlier.followed_by(seen);
        }
        self.failures.insert(key, seen);
    }

    pub(super) fn finish(mut self) -> Vec<Recurring> {
        let mut by_project: Vec<_> = self.failures.drain().collect();
        by_project.sort_by_key(|(key, seen)| (seen.last, *key));
        // What several projects have met once each is one failure, though none has a line for it.
        for (key, seen) in by_project {
            self.count(if seen.is_for_any_project() { seen.key } else { key }, seen);
        }
        let failures = std::mem::take(&mut self.failures).into_values();
        let mut all: Vec<_> = failures.filter_map(|seen| self.recurring(seen)).collect();
        let latest = all.iter().map(|it| it.seen.last).max().unwrap_or(0);
        all.sort_by_key(|it| {
            // A project that has lain idle keeps its lines, behind those of the others.
            let is_recent = latest - it.seen.last <= QUIET_SECONDS;
            let helps = (it.advice.is_some(), !it.stopped, is_recent, it.worked.is_some());
            Reverse((helps, it.weight, it.seen.sessions, it.seen.last, it.seen.key))
        });
        all
    }

    /// `None` unless it has come back often enough for its kind.
    fn recurring(&self, mut seen: Sightings) -> Option<Recurring> {
        let examples = std::mem::take(&mut seen.examples);
        let latest = &examples.last()?.failure;
        let agreement = Agreement::of(&examples);
        if seen.sessions < kind::least_sessions(latest.kind, agreement.worked.is_some()) {
            return None;
        }
        // Unless the sessions agree on a way round, nothing says that their next calls sought one.
        if agreement.worked.is_some() {
            seen.effort += seen.detours;
        }
        let projects: Vec<_> = seen.projects.iter().map(|name| &self.projects[name]).collect();
        let stopped = has_stopped(&seen, &projects);
        let advice = match projects[..] {
            [project] if !stopped => advice::line(latest, &agreement, &project.forms),
            _ => None,
        };
        Some(Recurring {
            kind: latest.kind.name(),
            error: latest.error.clone(),
            example: latest.command.words.join(" "),
            advice,
            worked: agreement.worked,
            worked_in: agreement.fixes.len(),
            call: agreement.call,
            stopped,
            weight: self.weight(seen.effort),
            seen,
        })
    }

    /// Its cost. Where no tokens were recorded, each call weighs as much as the average one.
    fn weight(&self, effort: Effort) -> u64 {
        let average = self.metered.per_call().cost.0.max(1);
        if effort.tokens > 0 { effort.cost.0 } else { effort.calls.saturating_mul(average) }
    }
}

/// A failure is known by its wording where that is telling, and otherwise by its fix.
fn key_of(occurrence: &Occurrence, fixes_of_errors: &mut FxHashMap<Hash, Hash>) -> Option<Hash> {
    let Occurrence { key, failure, fix, interest, .. } = occurrence;
    let is_listed = *interest == Interest::Always;
    let is_about_the_path = |shape| {
        shape == FixShape::Quotes
            || (shape == FixShape::Folder && failure.kind == FailureKind::NoPath)
    };
    match fix {
        // The error quotes the path, which is another one each time.
        Some(fix) if is_about_the_path(fix.shape) => Some(fix.id(&failure.command)),
        _ if is_listed && kind::is_known(failure.kind) => Some(*key),
        Some(fix) => {
            let id = fix.id(&failure.command);
            fixes_of_errors.insert(*key, id);
            Some(id)
        }
        None if is_listed => Some(*fixes_of_errors.get(key).unwrap_or(key)),
        None => None,
    }
}

fn has_stopped(seen: &Sightings, projects: &[&ProjectPast]) -> bool {
    let starts = || projects.iter().flat_map(|project| &project.starts);
    let since = starts().filter(|at| **at > seen.last).count();
    let during = starts().filter(|at| (seen.first_start..=seen.last_start).contains(at));
    // The first session marks where the stretch starts, so it is no part of the rate.
    let rate = (seen.sessions - 1) as f64 / (during.count().max(2) - 1) as f64;
    (since >= QUIET_SESSIONS && since as f64 * rate.min(1.0) >= MISSED_TIMES)
        || (seen.last > 0 && starts().any(|at| *at > seen.last + QUIET_SECONDS))
}
