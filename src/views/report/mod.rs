//! What `report` says about many sessions, as data. Pure.

mod loops;
mod messages;
mod notes;
pub mod recurring;
mod runs;
mod totals;

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use loops::PastLoop;
pub use runs::{Run, RunGroup, join_attempts};
pub use totals::{DayTotals, SessionTotals, Totals};

use crate::engine::call::Hash;
use crate::engine::prices::{Prices, shown_model};
use crate::engine::units::timestamp;
use crate::engine::{Cause, Entry, ProjectHistory};
use crate::replay::{Applied, Found, Listener, Originals};
use loops::Loops;
use messages::SessionMessages;
use notes::{Notes, SessionNotes};
use recurring::{Recurrences, Recurring};
use runs::Runs;

#[derive(Default)]
pub struct Report {
    /// How many seconds back it looks, if it does not cover all time.
    pub since: Option<u64>,
    pub totals: Totals,
    /// Only those with a session.
    pub days: BTreeMap<Date, DayTotals>,
    /// Only those that recorded tokens, in the order in which they ended.
    pub sessions: Vec<SessionTotals>,
    /// Those with a line to paste first, and those that have stopped last.
    pub recurring: Vec<Recurring>,
    /// The latest first.
    pub loops: Vec<PastLoop>,
    /// The earliest first. They are gathered only with `since`.
    pub runs: Vec<Run>,
}

pub struct Options<'a> {
    /// Seconds since 1970.
    pub now: u64,
    pub since: Option<u64>,
    pub zone: TimeZone,
    pub prices: &'a Prices,
    /// The logged incidents that still hold a project's schedule, however old they are.
    pub standing: Vec<Hash>,
    /// The project that a session's folder belongs to.
    pub project_of: &'a (dyn Fn(&str) -> String + Sync),
}

impl Options<'_> {
    fn start(&self) -> u64 {
        self.since.map_or(0, |seconds| self.now.saturating_sub(seconds))
    }

    /// Recorded hook events have no times.
    fn day_of(&self, at: u64) -> Option<Date> {
        if at == 0 { None } else { Some(timestamp(at).to_zoned_datetime(self.zone.clone()).date()) }
    }
}

/// Takes in one recording after another. All that it keeps has a limit, but for a few bytes for
/// each session.
pub struct ReportBuilder<'a> {
    options: Options<'a>,
    /// The incident log, each entry with whether its session has been read.
    logged: Vec<(Entry, bool)>,
    totals: Totals,
    days: BTreeMap<Date, DayTotals>,
    sessions: Vec<SessionTotals>,
    recurrences: Recurrences,
    loops: Loops,
    /// How many incidents each session has, also from before the time that is covered.
    incidents: BTreeMap<Hash, u32>,
    runs: Runs,
}

impl<'a> ReportBuilder<'a> {
    pub fn new(options: Options<'a>, logged: Vec<Entry>) -> Self {
        Self {
            logged: logged.into_iter().map(|entry| (entry, false)).collect(),
            options,
            totals: Totals::default(),
            days: BTreeMap::new(),
            sessions: Vec::new(),
            recurrences: Recurrences::default(),
            loops: Loops::default(),
            incidents: BTreeMap::new(),
            runs: Runs::default(),
        }
    }

    /// Adds a project's runs that were not started, after the recordings have been played.
    pub fn add_refusals(&mut self, history: &ProjectHistory) {
        let project = (self.options.project_of)(&history.repository);
        for refusal in history.refusals.iter().filter(|_| self.options.since.is_some()) {
            if refusal.at >= self.options.start() {
                self.runs.add_refused(refusal, project.clone());
            }
        }
    }

    /// `covers` says whether a logged incident belongs here although its session was not read.
    pub fn finish(mut self, covers: impl Fn(&Entry) -> bool) -> Report {
        for (entry, was_read) in std::mem::take(&mut self.logged) {
            self.count_incident(&entry);
            let is_recent = entry.at >= self.options.start();
            let is_current = is_recent || self.options.standing.contains(&entry.id);
            if !is_current || !(was_read || covers(&entry)) {
                continue;
            }
            if !was_read && is_recent && self.options.since.is_some() {
                self.runs.add_unread(&entry, (self.options.project_of)(&entry.project));
            }
            if matches!(entry.rule, Cause::Loop(_)) {
                self.add_loop(PastLoop::logged(entry));
            } else {
                self.runs.note_incident(&entry);
            }
        }
        let recurring = self.recurrences.finish();
        for failure in &recurring {
            self.totals.in_recurring += failure.effort;
            for (date, count) in &failure.days {
                self.days.entry(*date).or_default().recurring += count;
            }
        }
        self.sessions.sort_by_key(|session| session.ended);
        let mut loops = self.loops.finish();
        for past in &mut loops {
            past.shares_session = self.incidents.get(&Hash::of(&past.entry.session_id)) > Some(&1);
        }
        Report {
            since: self.options.since,
            totals: self.totals,
            days: self.days,
            sessions: self.sessions,
            recurring,
            loops,
            runs: self.runs.finish(self.options.now),
        }
    }

    fn count_incident(&mut self, entry: &Entry) {
        *self.incidents.entry(Hash::of(&entry.session_id)).or_default() += 1;
    }

    fn add_loop(&mut self, mut past: PastLoop) {
        past.project = (self.options.project_of)(&past.entry.project);
        self.totals.loops += 1;
        self.totals.in_loops += past.effort();
        self.runs.note_incident(&past.entry);
        self.loops.add(past);
    }

    fn count(&mut self, session: &SessionMessages) {
        self.totals.sessions += 1;
        self.totals.projects.insert(session.project.clone());
        self.totals.hosts.insert(session.host.clone());
        let unpriced = session.models.iter().filter(|model| !self.options.prices.knows(model));
        self.totals.unpriced_models.extend(unpriced.map(|model| shown_model(model)));
        let mut own = SessionTotals { id: session.id.clone(), ..SessionTotals::default() };
        for message in session.own_messages() {
            own.add(message);
            self.totals.add(message);
            if let Some(date) = self.options.day_of(message.at) {
                self.days.entry(date).or_default().add(message);
            }
        }
        if own.effort.tokens > 0 {
            self.sessions.push(own);
        }
    }
}

impl Listener for ReportBuilder<'_> {
    type Notes = Notes;

    fn note(&self, notes: &mut Notes, applied: &Applied) {
        if applied.at >= self.options.start() {
            notes.see(applied, self.options.since.is_some());
        }
    }

    fn add_notes(&mut self, notes: Notes, originals: &mut Originals) {
        for SessionNotes { mut session, occurrences, runs } in notes.into_sessions() {
            session.mark_copies(originals);
            if session.is_copy() {
                continue;
            }
            session.project = (self.options.project_of)(&session.project);
            for (entry, was_read) in &mut self.logged {
                *was_read |= entry.session_id == session.id;
            }
            self.count(&session);
            self.recurrences.add(&session, &occurrences, |at| self.options.day_of(at));
            self.runs.add(&session, &runs);
        }
    }

    fn add_incident(&mut self, found: Found) {
        self.count_incident(&found.entry);
        if found.last_round_at >= self.options.start() && matches!(found.entry.rule, Cause::Loop(_))
        {
            let project_of = self.options.project_of;
            let is_same = |(entry, _): &(Entry, bool)| loops::is_same(entry, &found, project_of);
            let logged = self.logged.iter().position(is_same);
            let logged = logged.map(|at| self.logged.remove(at).0);
            self.add_loop(PastLoop::replayed(found, logged, self.options.now));
        }
    }
}
