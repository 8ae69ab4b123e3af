//! Follows a replay's incidents: the calls around each alarm, and what was spent after it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::task::TaskName;
use super::wide::{RecordedRun, WideTracker};
use super::{Applied, Effort};
use crate::engine::call::{Call, ErrorLine, Hash, Label};
use crate::engine::event::{Event, Kind};
use crate::engine::prices::Prices;
use crate::engine::recent::remember;
use crate::engine::{Decision, Entry, Mark, Session};

const STEPS_BEFORE: usize = 16;
const STEPS_AFTER: usize = 40;

#[derive(Debug)]
pub struct Found {
    pub entry: Entry,
    pub file: PathBuf,
    /// Its session's main file, if that is a transcript.
    pub transcript: Option<PathBuf>,
    /// Empty where no prompt was recorded.
    pub task: String,
    /// The same in a fork that copied the incident's calls.
    pub identity: Hash,
    /// The calls up to and including the one at which it fired, and those after it.
    pub before: Vec<Step>,
    pub after: Vec<Step>,
    /// From the first of the repeated calls among `before` to the alarm.
    pub spent_before: Effort,
    /// From the alarm to the last time that the loop went round.
    pub spent_after: Effort,
    pub last_round_at: u64,
    /// All that was said for the event at which it opened, and to the model as it went on.
    pub told_person: Vec<String>,
    pub told_model: Vec<String>,
}

/// A call near an alarm.
#[derive(Clone, Debug)]
pub struct Step {
    pub mark: Mark,
    pub label: Label,
    pub error: Option<ErrorLine>,
    key: Hash,
    root_error: Option<Hash>,
    /// What it took, until an incident has been charged with that.
    uncharged: Effort,
}

#[derive(Debug, Default)]
pub struct Played {
    pub found: Vec<Found>,
    pub damaged_lines: usize,
    pub runs: Vec<RecordedRun>,
}

pub struct Tracker<'a> {
    prices: &'a Prices,
    visit: &'a mut dyn FnMut(&Applied),
    played: Played,
    wide: WideTracker,
    /// By session.
    tasks: FxHashMap<Hash, TaskName>,
    trails: FxHashMap<Hash, Trail>,
}

/// The recent past of one loop.
#[derive(Default)]
pub struct Trail {
    pub steps: Vec<Step>,
    /// All of this turn's calls, hashed.
    pub chain: Hash,
    /// The index of its open incident, and what has been spent since that last went round.
    open: Option<usize>,
    step: u32,
    unsettled: Vec<Step>,
    unsettled_effort: Effort,
}

impl Step {
    fn of(call: &Call, uncharged: Effort) -> Self {
        Self {
            mark: Mark::of(call),
            label: call.label.clone(),
            error: call.failure().map(|failure| failure.error.clone()),
            key: call.key,
            root_error: call.failure().map(|failure| failure.root),
            uncharged,
        }
    }

    fn repeats(&self, other: &Self) -> bool {
        self.key == other.key || (self.root_error.is_some() && self.root_error == other.root_error)
    }
}

impl Found {
    pub(super) fn new(entry: Entry, file: &Path, task: &str, decision: &Decision) -> Self {
        Self {
            file: file.to_owned(),
            transcript: None,
            task: task.to_owned(),
            identity: entry.id,
            before: Vec::new(),
            after: Vec::new(),
            spent_before: Effort::default(),
            spent_after: Effort::default(),
            last_round_at: entry.at,
            told_person: decision.person.clone(),
            told_model: decision.model.clone(),
            entry,
        }
    }
}

impl Trail {
    /// Charges its open incident with what came before that went round again.
    fn follow_open(&mut self, applied: &Applied, told_model: &[String], found: &mut [Found]) {
        let Some(at) = self.open else { return };
        let open = &mut found[at];
        let own = applied.session.find(applied.event.agent().id);
        let incident = own.and_then(|own| own.incident.as_ref());
        let Some(incident) = incident.filter(|incident| incident.entry.id == open.entry.id) else {
            self.open = None;
            return;
        };
        let ran = || applied.calls.iter().filter(|call| call.ran());
        let room = STEPS_AFTER - open.after.len() - self.unsettled.len();
        self.unsettled.extend(ran().take(room).map(|call| Step::of(call, Effort::default())));
        self.unsettled_effort += Effort { calls: ran().count() as u64, ..applied.effort };
        if incident.calls.step != self.step {
            self.step = incident.calls.step;
            open.spent_after += std::mem::take(&mut self.unsettled_effort);
            open.last_round_at = applied.at;
            open.after.append(&mut self.unsettled);
            open.told_model.extend(told_model.iter().cloned());
        }
    }

    /// What the `rounds` that led up to the latest call took, with the calls between them.
    fn charge_lead_up(&mut self, rounds: u32) -> Effort {
        let Some(alarm) = self.steps.last() else { return Effort::default() };
        let repeats = (0..self.steps.len()).rev().filter(|&at| self.steps[at].repeats(alarm));
        let first = repeats.take(rounds as usize).last().unwrap_or(self.steps.len());
        self.steps[first..].iter_mut().map(|step| std::mem::take(&mut step.uncharged)).sum()
    }
}

impl<'a> Tracker<'a> {
    pub fn new(prices: &'a Prices, visit: &'a mut dyn FnMut(&Applied)) -> Self {
        Self {
            prices,
            visit,
            played: Played::default(),
            wide: WideTracker::default(),
            tasks: FxHashMap::default(),
            trails: FxHashMap::default(),
        }
    }

    /// Takes in one event, found in `file` at `time`.
    pub fn follow(
        &mut self,
        session: &Session,
        event: &Event,
        mut decision: Decision,
        (file, time): (&Path, u64),
    ) {
        if event.is_persons_prompt() {
            self.trails.values_mut().for_each(|trail| trail.chain = Hash::default());
        }
        let task = self.tasks.entry(Hash::of(&session.id)).or_default();
        task.see(event);
        let mut opened = std::mem::take(&mut decision.opened);
        let applied = Applied {
            session,
            event,
            calls: &decision.judged,
            effort: Effort::of(event, decision.judged.len(), self.prices),
            identity: identity(event, &decision.judged, time),
            at: time / 1000,
            task: task.as_str(),
            file,
        };
        (self.visit)(&applied);

        let agent = event.agent().id;
        let trail = Hash::of(&session.id).then(agent.unwrap_or_default());
        let trail = self.trails.entry(trail).or_default();
        let found = &mut self.played.found;
        trail.follow_open(&applied, &decision.model, found);
        let incident = session.find(agent).and_then(|own| own.incident.as_ref());
        for call in applied.calls {
            let id = call.id.as_deref().unwrap_or_default();
            trail.chain = trail.chain.then(id).and(call.key).then(time.to_le_bytes());
            if call.ran() {
                let share = if trail.open.is_some() {
                    Effort::default()
                } else {
                    applied.effort.per_call()
                };
                remember(&mut trail.steps, STEPS_BEFORE, Step::of(call, share));
            }
            let fired_here =
                |entry: &mut Entry| entry.tool_use_id == call.id && !entry.rule.is_wide();
            for entry in opened.extract_if(.., fired_here) {
                let mut spent_before = Effort::default();
                if let Some(incident) = incident.filter(|incident| incident.entry.id == entry.id) {
                    (trail.open, trail.step) = (Some(found.len()), incident.calls.step);
                    (trail.unsettled, trail.unsettled_effort) = Default::default();
                    spent_before = trail.charge_lead_up(entry.count);
                }
                found.push(Found {
                    identity: trail.chain.then(entry.rule.name()),
                    before: trail.steps.clone(),
                    spent_before,
                    ..Found::new(entry, file, applied.task, &decision)
                });
            }
        }
        self.wide.follow(&applied, &decision, trail, &mut self.played);
        decision.updated.into_iter().for_each(|entry| self.update(entry));
    }

    fn update(&mut self, entry: Entry) {
        if let Some(found) = self.played.found.iter_mut().rfind(|found| found.entry.id == entry.id)
        {
            found.entry = entry;
        }
    }

    pub fn finish(mut self, sessions: &[Session], damaged_lines: usize) -> Played {
        for session in sessions {
            session
                .agents
                .iter()
                .filter_map(|each| each.incident.as_ref())
                .for_each(|incident| self.update(incident.entry.clone()));
            // A foreground subagent's description arrives only after its calls.
            for found in
                self.played.found.iter_mut().filter(|found| found.entry.session_id == session.id)
            {
                found.entry.label = session
                    .find(found.entry.agent_id.as_deref())
                    .map_or(found.entry.label.clone(), |own| own.label());
            }
        }
        Played { damaged_lines, ..self.played }
    }
}

fn identity(event: &Event, calls: &[Call], time: u64) -> Hash {
    let own = match &event.kind {
        Kind::MessageEnded { usage: Some(usage), .. } => usage.message,
        Kind::Prompt(prompt) => prompt.digest(),
        _ => Hash::default(),
    };
    calls.iter().fold(own.then(time.to_le_bytes()), |identity, call| {
        identity.then(call.id.as_deref().unwrap_or_default()).and(call.key)
    })
}
