//! What `report` says about many sessions, as data. Pure.

mod fields;
mod loops;
mod messages;
pub mod recurring;
mod runs;
mod totals;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;

pub use loops::PastLoop;
pub use runs::{MAX_RUNS, PastRun, RunGroup, RunOutcome, join_attempts};
pub use totals::{DayTotals, ReportTotals, SessionTotals};

use crate::engine::call::Hash;
use crate::engine::prices::{Prices, shown_model};
use crate::engine::units::timestamp;
use crate::engine::{Entry, ProjectHistory, Scope};
use crate::replay::{Applied, Found, Listener, Originals};
use messages::SessionMessages;
use recurring::{Occurrences, Recurrences, Recurring};
use runs::{PastRuns, RunDrafts};

/// The totals count older ones too, and `replay` lists them.
const MAX_LOOPS: usize = 200;

#[derive(Default)]
pub struct Report {
    /// How many seconds back it looks, if it does not cover all time.
    pub since: Option<u64>,
    pub totals: ReportTotals,
    /// Only those with a session.
    pub days: BTreeMap<Date, DayTotals>,
    /// Only those that recorded tokens, in the order in which they ended.
    pub sessions: Vec<SessionTotals>,
    /// Those with a line to paste first, and those that have stopped last.
    pub recurring: Vec<Recurring>,
    /// The latest first.
    pub loops: Vec<PastLoop>,
    /// The earliest first. They are gathered only with `since`.
    pub runs: Vec<PastRun>,
}

pub struct ReportOptions<'a> {
    /// Seconds since 1970.
    pub now: u64,
    pub since: Option<u64>,
    pub zone: TimeZone,
    pub prices: &'a Prices,
    /// The logged incidents that still hold a project's schedule, however old they are.
    pub standing: Vec<Hash>,
    /// The project that a session's folder belongs to, given its recording if that was read.
    pub project_of: &'a (dyn Fn(&str, Option<&Path>) -> String + Sync),
}

impl ReportOptions<'_> {
    fn start(&self) -> u64 {
        self.since.map_or(0, |seconds| self.now.saturating_sub(seconds))
    }

    /// Recorded hook events have no times.
    fn day_of(&self, at: u64) -> Option<Date> {
        if at == 0 { None } else { Some(self.zone.to_datetime(timestamp(at)).date()) }
    }
}

/// What is kept of a session between playing it and adding it to the report. Recordings are played
/// side by side, so which of their messages are a fork's copies is not known until then.
#[derive(Default)]
pub struct SessionNotes {
    session: SessionMessages,
    occurrences: Occurrences,
    runs: RunDrafts,
}

/// Takes in one recording after another. All that it keeps has a limit, but for a few bytes for
/// each session.
pub struct ReportBuilder<'a> {
    options: ReportOptions<'a>,
    report: Report,
    /// The incident log, each entry with whether its session has been read.
    logged: Vec<(Entry, bool)>,
    /// The replayed loops that may be in the log too.
    unjoined: Vec<PastLoop>,
    /// By session: the incidents in the log and in the replay together, however old they are.
    incidents: FxHashMap<String, usize>,
    /// A log may hold several sessions.
    incidents_in_file: FxHashMap<PathBuf, usize>,
    /// By folder.
    projects: FxHashMap<String, String>,
    recurrences: Recurrences,
    runs: PastRuns,
}

impl<'a> ReportBuilder<'a> {
    pub fn new(options: ReportOptions<'a>, logged: Vec<Entry>) -> Self {
        Self {
            report: Report { since: options.since, ..Report::default() },
            options,
            logged: logged.into_iter().map(|entry| (entry, false)).collect(),
            unjoined: Vec::new(),
            incidents: FxHashMap::default(),
            incidents_in_file: FxHashMap::default(),
            projects: FxHashMap::default(),
            recurrences: Recurrences::default(),
            runs: PastRuns::default(),
        }
    }

    /// Adds a project's runs that were not started, after the recordings have been played.
    pub fn add_refusals(&mut self, history: &ProjectHistory) {
        let project = self.project_of(&history.repository, None);
        for refusal in history.refusals.iter().filter(|_| self.options.since.is_some()) {
            if refusal.at >= self.options.start() {
                self.runs.add_refused(refusal, project.clone());
            }
        }
    }

    /// `covers` says whether a logged incident belongs here although its session was not read.
    pub fn finish(mut self, covers: impl Fn(&Entry) -> bool) -> Report {
        self.add_log(covers);
        let mut report = self.report;
        report.recurring = self.recurrences.finish();
        for failure in &report.recurring {
            report.totals.in_recurring += failure.seen.effort;
            for (date, count) in &failure.seen.days {
                report.days.entry(*date).or_default().recurring += count;
            }
        }
        for past in &mut report.loops {
            let id = &past.entry.session_id;
            let replayed_here = past.replayed.iter().filter(|it| it.entry.session_id == *id);
            let own = replayed_here.count() + usize::from(past.was_logged);
            let file = past.replayed.as_ref().and_then(|it| it.transcript.as_ref());
            past.is_one_of_several = self.incidents.get(id) > Some(&own)
                || file.is_some_and(|file| self.incidents_in_file.get(file) > Some(&1));
        }
        report.sessions.sort_by_key(|session| session.ended);
        report.runs = self.runs.finish(self.options.now);
        report
    }

    fn add_log(&mut self, covers: impl Fn(&Entry) -> bool) {
        let mut joinable = Vec::new();
        for (entry, was_read) in std::mem::take(&mut self.logged) {
            *self.incidents.entry(entry.session_id.clone()).or_default() += 1;
            let is_recent = entry.at >= self.options.start();
            let is_standing = self.options.standing.contains(&entry.id);
            let is_here = was_read || covers(&entry);
            let project = self.project_of(&entry.project, None);
            if is_here && is_recent && !was_read && self.options.since.is_some() {
                self.runs.add_unread(&entry, project.clone());
            }
            if !entry.is_a_loop() {
                if is_recent {
                    self.runs.note_incident(&entry);
                }
            } else if was_read || (is_here && is_standing) {
                joinable.push(PastLoop::logged(entry, project));
            } else if is_here && is_recent {
                self.add_loop(PastLoop::logged(entry, project));
            }
        }
        for past in loops::join(joinable, std::mem::take(&mut self.unjoined)) {
            let is_recent = past.replayed.is_some() || past.entry.at >= self.options.start();
            if is_recent || self.options.standing.contains(&past.entry.id) {
                self.add_loop(past);
            }
        }
    }

    fn project_of(&mut self, folder: &str, recording: Option<&Path>) -> String {
        let known = self.projects.entry(folder.to_owned());
        known.or_insert_with(|| (self.options.project_of)(folder, recording)).clone()
    }

    fn add_loop(&mut self, past: PastLoop) {
        let Report { totals, loops, .. } = &mut self.report;
        totals.loops += 1;
        totals.in_loops += past.effort();
        self.runs.note_incident(&past.entry);
        loops.insert(loops.partition_point(|known| known.entry.at > past.entry.at), past);
        loops.truncate(MAX_LOOPS);
    }

    fn count(&mut self, session: &SessionMessages) {
        let Report { totals, days, sessions, .. } = &mut self.report;
        totals.sessions += 1;
        totals.projects.insert(session.project.clone());
        totals.hosts.insert(session.host.clone());
        let unpriced = session.models.iter().filter(|model| !self.options.prices.knows(model));
        totals.unknown_models.extend(unpriced.map(|model| shown_model(model)));
        let mut own = SessionTotals { id: session.id.clone(), ..SessionTotals::default() };
        for message in session.own_messages() {
            own.effort += message.effort;
            totals.failed += message.failed;
            if message.effort.tokens > 0 {
                own.ended = message.at;
                totals.requests += 1;
                totals.cached_tokens = totals.cached_tokens.saturating_add(message.cached_tokens);
            }
            if let Some(date) = self.options.day_of(message.at) {
                let day = days.entry(date).or_default();
                day.effort += message.effort;
                day.failed += message.failed;
            }
        }
        totals.effort += own.effort;
        if own.effort.tokens > 0 {
            sessions.push(own);
        }
    }
}

impl Listener for ReportBuilder<'_> {
    /// By session. Recorded hook events can hold several.
    type Notes = BTreeMap<Hash, SessionNotes>;

    fn note(&self, notes: &mut Self::Notes, applied: &Applied) {
        if applied.at < self.options.start() {
            return;
        }
        let notes = notes.entry(Hash::of(&applied.session.id)).or_insert_with(|| SessionNotes {
            session: SessionMessages::of(applied),
            ..SessionNotes::default()
        });
        let index = notes.session.messages.len();
        notes.session.see(applied);
        notes.occurrences.see(applied, index);
        if self.options.since.is_some() {
            notes.runs.see(applied, index);
        }
    }

    fn add_notes(&mut self, notes: Self::Notes, originals: &mut Originals) {
        for SessionNotes { mut session, occurrences, runs } in notes.into_values() {
            session.mark_copies(originals);
            if session.is_copy() {
                continue;
            }
            session.project = self.project_of(&session.project, Some(&session.file));
            for (entry, was_read) in &mut self.logged {
                *was_read |= entry.session_id == session.id;
            }
            self.count(&session);
            self.recurrences.add(&session, occurrences, |at| self.options.day_of(at));
            self.runs.add(&session, &runs);
        }
    }

    fn add_incident(&mut self, found: Found) {
        let entry = &found.entry;
        *self.incidents.entry(entry.session_id.clone()).or_default() += 1;
        if let Some(file) = &found.transcript {
            *self.incidents_in_file.entry(file.clone()).or_default() += 1;
        }
        if found.last_round_at < self.options.start() || !entry.is_a_loop() {
            return;
        }
        let may_be_logged = entry.rule.scope() == Scope::Project
            || self.logged.iter().any(|(logged, _)| logged.session_id == entry.session_id);
        let project = self.project_of(&entry.project, None);
        let past = PastLoop::replayed(found, project, self.options.now);
        if may_be_logged { self.unjoined.push(past) } else { self.add_loop(past) }
    }
}
