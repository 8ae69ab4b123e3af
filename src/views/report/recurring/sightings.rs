//! When and where one failure was met, and what that cost.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::Serialize;

use super::kind::is_about_a_path;
use super::occurrences::Occurrence;
use crate::engine::call::Hash;
use crate::engine::recent::remember;
use crate::replay::Effort;
use crate::views::report::fields::time;
use crate::views::report::messages::SessionMessages;

/// What worked is judged from this many of the latest sessions.
const MAX_EXAMPLES: usize = 24;

#[derive(Default, Serialize)]
pub struct Sightings {
    pub sessions: u64,
    pub count: u64,
    #[serde(serialize_with = "time")]
    first: u64,
    #[serde(serialize_with = "time")]
    pub last: u64,
    last_session_id: String,
    pub projects: BTreeSet<String>,
    /// The failed calls and, where something worked, those between each and the one that worked.
    #[serde(flatten)]
    pub effort: Effort,
    #[serde(skip)]
    pub days: BTreeMap<Date, u64>,
    /// The same for this failure in another project.
    #[serde(skip)]
    pub(super) key: Hash,
    /// When the first and the last session that met it started.
    #[serde(skip)]
    pub(super) first_start: u64,
    #[serde(skip)]
    pub(super) last_start: u64,
    #[serde(skip)]
    pub(super) detours: Effort,
    /// One for each session: the first that has a fix, if any does.
    #[serde(skip)]
    pub(super) examples: Vec<Occurrence>,
}

impl Sightings {
    /// For one session, which started at `start`.
    pub(super) fn new(key: Hash, session: &SessionMessages, start: u64) -> Self {
        Self {
            key,
            sessions: 1,
            first: u64::MAX,
            first_start: start,
            last_start: start,
            last_session_id: session.id.clone(),
            projects: BTreeSet::from([session.project.clone()]),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, occurrence: Occurrence, at: u64, day: Option<Date>) {
        self.count += 1;
        self.first = self.first.min(at);
        self.last = self.last.max(at);
        self.effort += occurrence.effort;
        self.detours += occurrence.detour;
        if let Some(day) = day {
            *self.days.entry(day).or_default() += 1;
        }
        if self.examples.iter().all(|example| example.fix.is_none()) {
            self.examples = vec![occurrence];
        }
    }

    pub(super) fn followed_by(mut self, later: Self) -> Self {
        self.sessions += later.sessions;
        self.count += later.count;
        self.first = self.first.min(later.first);
        if later.last >= self.last {
            self.last = later.last;
            self.last_session_id = later.last_session_id;
        }
        self.first_start = self.first_start.min(later.first_start);
        self.last_start = self.last_start.max(later.last_start);
        self.effort += later.effort;
        self.detours += later.detours;
        self.projects.extend(later.projects);
        for (day, count) in later.days {
            *self.days.entry(day).or_default() += count;
        }
        for example in later.examples {
            remember(&mut self.examples, MAX_EXAMPLES, example);
        }
        self
    }

    /// Its project met it only once, and it is about no path of that project's.
    pub(super) fn is_for_any_project(&self) -> bool {
        matches!(&self.examples[..], [only] if !is_about_a_path(only.failure.kind))
    }
}
