//! Follows a replay's incidents: the calls around each alarm, and what was spent after it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::wide::{RecordedRun, WideTracker};
use crate::breaker::{Decision, Entry, Mark, Session};
use crate::call::Hash;
use crate::detect::remember;
use crate::event::{Event, Kind};

const MARKS_BEFORE: usize = 16;
const MARKS_AFTER: usize = 40;

#[derive(Debug)]
pub struct Found {
    pub entry: Entry,
    pub file: PathBuf,
    /// The same in a fork that copied the incident's calls.
    pub identity: Hash,
    /// The calls up to and including the one at which it fired, and those after it.
    pub before: Vec<Mark>,
    pub after: Vec<Mark>,
    /// From the alarm to the last time that the loop went round.
    pub calls_after: u64,
    pub tokens_after: u64,
    pub told_person: Vec<String>,
    pub told_model: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Played {
    pub found: Vec<Found>,
    /// One for each call, the same in a fork that copied it.
    pub calls: Vec<Hash>,
    pub damaged_lines: usize,
    pub runs: Vec<RecordedRun>,
}

#[derive(Default)]
pub struct Tracker {
    played: Played,
    wide: WideTracker,
    trails: FxHashMap<Hash, Trail>,
}

/// The recent past of one loop.
#[derive(Default)]
struct Trail {
    marks: Vec<Mark>,
    /// All of this turn's calls, hashed.
    chain: Hash,
    /// The index of its open incident, and what has been spent since that last went round.
    open: Option<usize>,
    step: u32,
    unsettled: Vec<Mark>,
    unsettled_tokens: u64,
}

impl Tracker {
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
        let (agent, calls) = (event.agent(), &decision.judged);
        let tokens = match &event.kind {
            Kind::MessageEnded { usage: Some(usage), .. } => usage.tokens.total(),
            _ => 0,
        };
        let trail = self
            .trails
            .entry(Hash::of(&session.id).then(agent.id.unwrap_or_default()))
            .or_default();
        let (found, incident) =
            (&mut self.played.found, session.find(agent.id).and_then(|own| own.incident.as_ref()));
        if let Some(at) = trail.open {
            trail.unsettled.extend(calls.iter().filter(|call| call.ran()).map(Mark::of));
            trail.unsettled_tokens = trail.unsettled_tokens.saturating_add(tokens);
            let open = &mut found[at];
            match incident.filter(|incident| incident.entry.id == open.entry.id) {
                Some(incident) if incident.step != trail.step => {
                    trail.step = incident.step;
                    open.calls_after += trail.unsettled.len() as u64;
                    open.tokens_after = open
                        .tokens_after
                        .saturating_add(std::mem::take(&mut trail.unsettled_tokens));
                    open.after
                        .extend(trail.unsettled.drain(..).take(MARKS_AFTER - open.after.len()));
                    open.told_model.extend(decision.model.iter().cloned());
                }
                Some(_) => {}
                None => trail.open = None,
            }
        }
        let mut opened = std::mem::take(&mut decision.opened);
        for call in calls {
            trail.chain = trail
                .chain
                .then(call.id.as_deref().unwrap_or_default())
                .and(call.key)
                .then(time.to_le_bytes());
            self.played.calls.push(trail.chain);
            if call.ran() {
                remember(&mut trail.marks, MARKS_BEFORE, Mark::of(call));
            }
            for entry in
                opened.extract_if(.., |entry| entry.tool_use_id == call.id && !entry.rule.is_wide())
            {
                if let Some(incident) = incident.filter(|incident| incident.entry.id == entry.id) {
                    (trail.open, trail.step, trail.unsettled_tokens) =
                        (Some(found.len()), incident.step, 0);
                    trail.unsettled.clear();
                }
                let about = |texts: &[String]| {
                    texts.iter().filter(|text| text.contains(&entry.summary)).cloned().collect()
                };
                found.push(Found {
                    file: file.to_owned(),
                    identity: trail.chain.then(entry.rule.name()),
                    before: trail.marks.clone(),
                    after: Vec::new(),
                    calls_after: 0,
                    tokens_after: 0,
                    told_person: about(&decision.person),
                    told_model: about(&decision.model),
                    entry,
                });
            }
        }
        decision.opened = opened;
        let trail = (&trail.marks[..], trail.chain);
        self.wide.follow(session, &decision, tokens, trail, file, &mut self.played);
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
                .loops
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
