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

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use rustc_hash::FxHashMap;

pub use occurrences::Occurrences;

use super::messages::SessionMessages;
use crate::engine::DAY_SECONDS;
use crate::engine::call::{FailureKind, Hash};
use crate::engine::phrase::Phrase;
use crate::engine::recent::remember;
use crate::replay::Effort;
use agreement::Agreement;
use fix::Shape;
use kind::Interest;
use occurrences::{Occurrence, Sample};

/// Beyond this many different failures, the half that were seen least is forgotten.
const MAX_FAILURES: usize = 4096;
/// What worked is judged from this many of the latest sessions.
const MAX_SAMPLES: usize = 24;
const MAX_DOUBTED_FORMS: usize = 100_000;
const MAX_PROJECTS: usize = 64;
/// A failure has stopped when, at its former rate, it was due this many times since. Chance alone
/// does that less than one time in twenty.
const MISSED_TIMES: f64 = 3.0;
/// Fewer sessions than this say nothing, however often it came before.
const QUIET_SESSIONS: usize = 10;
/// It has also stopped when it lies this far before the latest session of any project.
const QUIET_SECONDS: u64 = 60 * DAY_SECONDS;

pub struct Recurring {
    pub kind: FailureKind,
    pub error: String,
    /// What the failing calls have in common, with `…` where they differ.
    pub call: String,
    /// The latest of them.
    pub example: String,
    pub worked: Option<String>,
    /// In how many of the sampled sessions that worked.
    pub worked_in: usize,
    /// The line for the agent's instructions. It quotes calls, and never their output.
    pub advice: Option<Phrase>,
    pub sessions: u64,
    pub count: u64,
    /// Seconds since 1970.
    pub first_at: u64,
    pub last_at: u64,
    pub last_session: String,
    pub projects: BTreeSet<String>,
    pub has_stopped: bool,
    /// The failed calls and, with `worked`, those between each and the one that worked.
    pub effort: Effort,
    pub days: BTreeMap<Date, u64>,
    /// What it is ranked by: its cost, or an estimate where no tokens were recorded.
    pub weight: u64,
}

#[derive(Default)]
pub struct Recurrences {
    /// By project and failure.
    failures: FxHashMap<Hash, Count>,
    /// An error in no known words is counted under the fix that it last had.
    fixes_of_errors: FxHashMap<Hash, Hash>,
    /// By project and form of a command: when it first failed, and whether it has worked since.
    doubted_forms: FxHashMap<Hash, (u64, bool)>,
    /// By project: when each session that made a call started, in order.
    starts: FxHashMap<String, Vec<u64>>,
    /// All messages that recorded their tokens.
    metered: Effort,
    latest_at: u64,
}

#[derive(Default)]
struct Count {
    /// The same for this failure in another project. `None` if it is about a path.
    shared_key: Option<Hash>,
    sessions: u64,
    count: u64,
    first_at: u64,
    last_at: u64,
    /// When the first and the last session that met it started.
    first_start: u64,
    last_start: u64,
    last_session: String,
    projects: BTreeSet<String>,
    effort: Effort,
    detours: Effort,
    days: BTreeMap<Date, u64>,
    /// One for each session.
    samples: Vec<Sample>,
}

impl Recurrences {
    pub(super) fn add(
        &mut self,
        session: &SessionMessages,
        occurrences: &Occurrences,
        day_of: impl Fn(u64) -> Option<Date>,
    ) {
        let Some(start) = session.own_messages().find(|message| message.effort.calls > 0) else {
            return;
        };
        self.starts.entry(session.project.clone()).or_default().push(start.at);
        for message in session.own_messages() {
            self.latest_at = self.latest_at.max(message.at);
            if message.effort.tokens > 0 {
                self.metered += message.effort;
            }
        }
        let mut samples = BTreeMap::<Hash, &Sample>::new();
        for occurrence in occurrences.all() {
            let message = &session.messages[occurrence.message];
            let sample = &occurrence.sample;
            if message.is_copy {
                continue;
            }
            let Some(shared_key) = self.key_of(occurrence) else { continue };
            let key = shared_key.then(&session.project);
            let count = self.failures.entry(key).or_default();
            count.shared_key =
                Some(shared_key).filter(|_| !kind::is_about_a_path(sample.attempt.kind));
            count.add(occurrence, message.at, day_of(message.at), &session.id);
            self.doubt_forms(sample, &session.project, message.at);
            let chosen = samples.entry(key).or_insert(sample);
            if chosen.fix.is_none() {
                *chosen = sample;
            }
        }
        for (key, sample) in samples {
            self.failures.entry(key).or_default().add_session(sample, &session.project, start.at);
        }
        let project = Hash::of(&session.project);
        for (form, worked_at) in &occurrences.successes.times {
            if let Some((failed_at, has_worked)) = self.doubted_forms.get_mut(&form.and(project)) {
                *has_worked |= *worked_at >= *failed_at;
            }
        }
        self.make_room();
    }

    /// A failure is known by its wording where that is telling, and otherwise by its fix.
    fn key_of(&mut self, occurrence: &Occurrence) -> Option<Hash> {
        let Sample { attempt, fix } = &occurrence.sample;
        let is_listed = occurrence.interest == Interest::Always;
        let is_known = is_listed && kind::is_known(attempt.kind);
        match fix {
            // The error quotes the path, which is another one each time.
            Some(fix) if fix.shape == Shape::Quotes => Some(fix.id(&attempt.command)),
            _ if is_known => Some(occurrence.key),
            Some(fix) => {
                let id = fix.id(&attempt.command);
                self.fixes_of_errors.insert(occurrence.key, id);
                Some(id)
            }
            None if is_listed => {
                Some(*self.fixes_of_errors.get(&occurrence.key).unwrap_or(&occurrence.key))
            }
            None => None,
        }
    }

    fn doubt_forms(&mut self, Sample { attempt, fix }: &Sample, project: &str, at: u64) {
        let mut doubt = |form: Hash| {
            self.doubted_forms.entry(form.and(Hash::of(project))).or_insert((at, false));
        };
        if let Some(fix) = fix {
            doubt(forms::ruled_out(fix, attempt));
        }
        if attempt.kind == FailureKind::NoProgram {
            doubt(forms::program(&attempt.command));
        }
    }

    fn make_room(&mut self) {
        if self.failures.len() > MAX_FAILURES {
            let mut all: Vec<_> = self.failures.drain().collect();
            all.sort_by_key(|(key, count)| (count.sessions, count.last_at, *key));
            self.failures.extend(all.into_iter().rev().take(MAX_FAILURES / 2));
            self.fixes_of_errors.clear();
        }
        // A form that is forgotten counts as one that has worked, so no line comes of it.
        if self.doubted_forms.len() > MAX_DOUBTED_FORMS {
            self.doubted_forms.clear();
        }
    }

    pub(super) fn finish(mut self) -> Vec<Recurring> {
        let mut counts: Vec<_> = self.failures.drain().collect();
        counts.sort_by_key(|(key, count)| (count.last_at, *key));
        // What several projects have met once each is one failure, though none has a line for it.
        let mut merged = BTreeMap::<Hash, Count>::new();
        for (key, count) in counts {
            let key = count.shared_key.filter(|_| count.sessions == 1).unwrap_or(key);
            match merged.get_mut(&key) {
                Some(earlier) => earlier.merge(count),
                None => drop(merged.insert(key, count)),
            }
        }
        let mut all: Vec<_> = merged.into_values().filter_map(|it| self.recurring(it)).collect();
        all.sort_by_key(|it| {
            let helps = (it.advice.is_some(), !it.has_stopped, it.worked.is_some());
            std::cmp::Reverse((helps, it.weight, it.sessions))
        });
        all
    }

    /// `None` unless it has come back often enough for its kind.
    fn recurring(&self, count: Count) -> Option<Recurring> {
        let latest = &count.samples.last()?.attempt;
        let agreement = Agreement::of(&count.samples);
        if count.sessions < kind::least_sessions(latest.kind, agreement.worked.is_some()) {
            return None;
        }
        // Unless the sessions agree on a way round, nothing says that their next calls sought one.
        let mut effort = count.effort;
        if agreement.worked.is_some() {
            effort += count.detours;
        }
        let has_stopped = self.has_stopped(&count);
        let project = count.projects.first().filter(|_| count.projects.len() == 1 && !has_stopped);
        let advice = project.and_then(|project| {
            advice::line(latest, &agreement, |form| {
                let doubted = self.doubted_forms.get(&form.and(Hash::of(project)));
                doubted.is_none_or(|(_, has_worked)| *has_worked)
            })
        });
        Some(Recurring {
            kind: latest.kind,
            error: latest.error.clone(),
            example: latest.command.words.join(" "),
            advice,
            worked: agreement.worked,
            worked_in: agreement.fixes.len(),
            call: agreement.call,
            sessions: count.sessions,
            count: count.count,
            first_at: count.first_at,
            last_at: count.last_at,
            last_session: count.last_session,
            projects: count.projects,
            has_stopped,
            effort,
            days: count.days,
            weight: self.weight(effort),
        })
    }

    /// Its cost. Where no tokens were recorded, each call weighs as much as the average one.
    fn weight(&self, effort: Effort) -> u64 {
        let average = self.metered.per_call().cost.0.max(1);
        if effort.tokens > 0 { effort.cost.0 } else { effort.calls.saturating_mul(average) }
    }

    fn has_stopped(&self, count: &Count) -> bool {
        let starts = || count.projects.iter().filter_map(|name| self.starts.get(name)).flatten();
        let since = starts().filter(|at| **at > count.last_at).count();
        let during = starts().filter(|at| (count.first_start..=count.last_start).contains(at));
        // The first session marks where the stretch starts, so it is no part of the rate.
        let rate = (count.sessions - 1) as f64 / (during.count().max(2) - 1) as f64;
        (since >= QUIET_SESSIONS && since as f64 * rate.min(1.0) >= MISSED_TIMES)
            || (count.last_at > 0 && self.latest_at.saturating_sub(count.last_at) > QUIET_SECONDS)
    }
}

impl Count {
    fn add(&mut self, occurrence: &Occurrence, at: u64, day: Option<Date>, session_id: &str) {
        self.first_at = if self.count == 0 { at } else { self.first_at.min(at) };
        self.count += 1;
        if at >= self.last_at {
            self.last_at = at;
            session_id.clone_into(&mut self.last_session);
        }
        self.effort += occurrence.effort;
        self.detours += occurrence.detour;
        if let Some(day) = day {
            *self.days.entry(day).or_default() += 1;
        }
    }

    fn add_session(&mut self, sample: &Sample, project: &str, start: u64) {
        self.first_start = if self.sessions == 0 { start } else { self.first_start.min(start) };
        self.last_start = self.last_start.max(start);
        self.sessions += 1;
        self.projects.insert(project.to_owned());
        remember(&mut self.samples, MAX_SAMPLES, sample.clone());
    }

    fn merge(&mut self, later: Self) {
        self.sessions += later.sessions;
        self.count += later.count;
        self.first_at = self.first_at.min(later.first_at);
        self.last_at = later.last_at;
        self.first_start = self.first_start.min(later.first_start);
        self.last_start = self.last_start.max(later.last_start);
        self.last_session = later.last_session;
        self.effort += later.effort;
        self.detours += later.detours;
        if self.projects.len() < MAX_PROJECTS {
            self.projects.extend(later.projects);
        }
        for (day, count) in later.days {
            *self.days.entry(day).or_default() += count;
        }
        for sample in later.samples {
            remember(&mut self.samples, MAX_SAMPLES, sample);
        }
    }
}
