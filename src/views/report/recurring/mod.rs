//! Failures that come back in session after session, and what got past them.
//!
//! `occurrences` finds them in one session, `kind` tells them from the work's own failures, and
//! this file counts them across sessions. `agreement` then finds what the sessions have in common,
//! and `advice` words the line to paste.

mod advice;
mod agreement;
mod kind;
mod occurrences;
mod remedy;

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
use occurrences::{Occurrence, Sample};

/// Beyond this many different failures, the half that were seen least is forgotten.
const MAX_FAILURES: usize = 4096;
/// What worked is judged from this many of the latest sessions.
const MAX_SAMPLES: usize = 24;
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
    pub advice: Phrase,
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
}

#[derive(Default)]
pub struct Recurrences {
    failures: FxHashMap<Hash, Count>,
    /// By project: when each session that made a call started, in order.
    starts: FxHashMap<String, Vec<u64>>,
    /// All messages that recorded their tokens.
    metered: Effort,
    latest_at: u64,
}

#[derive(Default)]
struct Count {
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
            let (message, sample) = (&session.messages[occurrence.message], &occurrence.sample);
            if message.is_copy {
                continue;
            }
            // The same path in another project is another file.
            let place =
                if kind::is_about_a_path(sample.kind) { session.project.as_str() } else { "" };
            let key = occurrence.key.then(place);
            let count = self.failures.entry(key).or_default();
            count.add(occurrence, message.at, day_of(message.at), &session.id);
            let chosen = samples.entry(key).or_insert(sample);
            if chosen.remedy.is_none() {
                *chosen = sample;
            }
        }
        for (key, sample) in samples {
            self.failures.entry(key).or_default().add_session(sample, &session.project, start.at);
        }
        self.make_room();
    }

    fn make_room(&mut self) {
        if self.failures.len() > MAX_FAILURES {
            let mut all: Vec<_> = self.failures.drain().collect();
            all.sort_by_key(|(key, count)| (count.sessions, count.last_at, *key));
            self.failures.extend(all.into_iter().rev().take(MAX_FAILURES / 2));
        }
    }

    pub(super) fn finish(mut self) -> Vec<Recurring> {
        let mut ranked = Vec::new();
        for (key, count) in std::mem::take(&mut self.failures) {
            let has_stopped = self.has_stopped(&count);
            if let Some(recurring) = count.into_recurring(has_stopped) {
                let weight = self.weight(recurring.effort);
                ranked.push(((!has_stopped, weight, recurring.sessions, key), recurring));
            }
        }
        ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        ranked.into_iter().map(|(_, recurring)| recurring).collect()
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
        if self.projects.len() < MAX_PROJECTS {
            self.projects.insert(project.to_owned());
        }
        remember(&mut self.samples, MAX_SAMPLES, sample.clone());
    }

    /// `None` unless it has come back often enough for its kind.
    fn into_recurring(self, has_stopped: bool) -> Option<Recurring> {
        let latest = self.samples.last()?;
        let agreement = Agreement::of(&self.samples);
        if self.sessions < kind::least_sessions(latest.kind, agreement.remedy.is_some()) {
            return None;
        }
        // Unless the sessions agree on a way round, nothing says that their next calls sought one.
        let mut effort = self.effort;
        if agreement.remedy.is_some() {
            effort += self.detours;
        }
        Some(Recurring {
            kind: latest.kind,
            error: latest.error.clone(),
            example: latest.command.words.join(" "),
            advice: advice::line(latest.kind, &agreement, &latest.command),
            worked: agreement.worked(),
            worked_in: agreement.remedy.as_ref().map_or(0, |remedy| remedy.sessions),
            call: agreement.call,
            sessions: self.sessions,
            count: self.count,
            first_at: self.first_at,
            last_at: self.last_at,
            last_session: self.last_session,
            projects: self.projects,
            has_stopped,
            effort,
            days: self.days,
        })
    }
}
