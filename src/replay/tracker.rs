//! Follows a replay's incidents: the calls around each alarm, and what was spent after it.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::applied::Applied;
use super::effort::Effort;
use super::found::Found;
use super::projects::RecordedRun;
use super::task::TaskName;
use super::trail::Trail;
use crate::engine::call::{Call, Hash};
use crate::engine::event::Kind;
use crate::engine::prices::{Prices, Tally};
use crate::engine::record::Starter;
use crate::engine::{Decision, Entry, Session};
use crate::host::transcript::{Record, Skipped};

#[derive(Debug, Default)]
pub struct Played {
    pub found: Vec<Found>,
    pub skipped: Skipped,
    pub runs: Vec<RecordedRun>,
}

pub struct Tracker<'a> {
    prices: &'a Prices,
    tally: Tally,
    shows_answers: bool,
    visit: &'a mut dyn FnMut(&Applied),
    played: Played,
    sessions: SessionTracker,
    /// By session.
    tasks: FxHashMap<Hash, TaskName>,
    trails: FxHashMap<Hash, Trail>,
}

/// Follows what belongs to a session as a whole: its own loops, and its runs.
#[derive(Default)]
struct SessionTracker {
    /// By incident: its place among those found, and what was spent since it last went round.
    open: FxHashMap<Hash, (usize, Effort)>,
    /// By session: what was spent since its last update.
    unreported: FxHashMap<Hash, Effort>,
    /// The latest call of any agent, with the calls of its turn before it.
    last_call: Hash,
}

impl SessionTracker {
    fn follow(
        &mut self,
        applied: &Applied,
        decision: &Decision,
        trail: &Trail,
        played: &mut Played,
    ) {
        let calls = applied.calls.iter().filter(|call| call.ran()).count() as u64;
        let effort = Effort { calls, ..applied.effort };
        if !applied.calls.is_empty() {
            self.last_call = trail.chain;
        }
        for incident in applied.session.own_loops() {
            let entry = &incident.entry;
            let Some((at, unsettled)) = self.open.get_mut(&entry.id) else {
                let is_of_turns =
                    matches!(applied.event.kind, Kind::TurnEnded(_)) && !trail.turns.is_empty();
                self.open.insert(entry.id, (played.found.len(), Effort::default()));
                played.found.push(Found {
                    identity: trail.chain.then(entry.rule.name()).then(entry.at.to_le_bytes()),
                    before: if is_of_turns { trail.turns.clone() } else { trail.steps.clone() },
                    ..Found::new(entry.clone(), applied.file, applied.task, decision)
                });
                continue;
            };
            *unsettled += effort;
            let found = &mut played.found[*at];
            if found.entry.count != entry.count {
                found.spent_after += std::mem::take(unsettled);
                found.last_round_at = applied.at;
                found.entry = entry.clone();
            }
        }
        let unreported = self.unreported.entry(Hash::of(&applied.session.id)).or_default();
        *unreported += effort;
        for update in &decision.runs {
            // A person's work opens no incident, so its calls are never drawn.
            let is_persons = update.run.starter == Starter::Person;
            played.runs.push(RecordedRun {
                update: update.clone(),
                file: applied.file.to_owned(),
                task: applied.task.to_owned(),
                identity: self.last_call.then(update.entry.at.to_le_bytes()),
                steps: if is_persons { Vec::new() } else { trail.steps.clone() },
                spent: std::mem::take(unreported),
            });
        }
    }
}

impl<'a> Tracker<'a> {
    pub fn new(
        prices: &'a Prices,
        shows_answers: bool,
        visit: &'a mut dyn FnMut(&Applied),
    ) -> Self {
        Self {
            prices,
            tally: Tally::default(),
            shows_answers,
            visit,
            played: Played::default(),
            sessions: SessionTracker::default(),
            tasks: FxHashMap::default(),
            trails: FxHashMap::default(),
        }
    }

    /// Takes in one event, found in `file`.
    pub fn follow(
        &mut self,
        session: &Session,
        record: &Record,
        file: &Path,
        mut decision: Decision,
    ) {
        let event = &record.event;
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
            effort: Effort::of(event, decision.judged.len(), &mut self.tally, self.prices),
            identity: identity(record, &decision.judged),
            at: record.time / 1000,
            task: task.as_str(),
            shows_answers: self.shows_answers,
            file,
        };
        (self.visit)(&applied);

        let agent = event.agent().id;
        let trail = Hash::of(&session.id).then(agent.unwrap_or_default());
        let trail = self.trails.entry(trail).or_default();
        let found = &mut self.played.found;
        trail.follow_turns(event);
        trail.follow_open(&applied, &decision.model, found);
        let incident = session.find(agent).and_then(|own| own.incident.as_ref());
        for call in applied.calls {
            trail.add(call, applied.effort, record.stamp);
            let fired_here =
                |entry: &mut Entry| entry.tool_use_id == call.id && !entry.rule.is_wide();
            for entry in opened.extract_if(.., fired_here) {
                let (began, spent_before) = match incident.filter(|open| open.entry.id == entry.id)
                {
                    Some(incident) => trail.open(found.len(), incident.calls.step, entry.count),
                    None => Default::default(),
                };
                found.push(Found {
                    identity: trail.chain.then(entry.rule.name()),
                    before: trail.steps.clone(),
                    began,
                    spent_before,
                    ..Found::new(entry, file, applied.task, &decision)
                });
            }
        }
        self.sessions.follow(&applied, &decision, trail, &mut self.played);
        decision.updated.into_iter().for_each(|entry| self.update(entry));
    }

    fn update(&mut self, entry: Entry) {
        if let Some(found) = self.played.found.iter_mut().rfind(|found| found.entry.id == entry.id)
        {
            found.entry = entry;
        }
    }

    pub fn finish(mut self, sessions: &[Session], skipped: Skipped) -> Played {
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
        Played { skipped, ..self.played }
    }
}

fn identity(record: &Record, calls: &[Call]) -> Hash {
    let own = match &record.event.kind {
        Kind::MessageEnded { usage: Some(usage), .. } => usage.identity,
        Kind::Prompt(prompt) => prompt.digest().and(record.stamp),
        _ => record.stamp,
    };
    calls.iter().fold(own, |identity, call| {
        identity.then(call.id.as_deref().unwrap_or_default()).and(call.key)
    })
}
