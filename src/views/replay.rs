//! The incidents in past sessions, as `replay` lists them and as `card` needs them.

use std::collections::HashMap;

use rustc_hash::FxHashSet;

use crate::engine::Entry;
use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::record::Record;
use crate::replay::{Applied, Found, Listener, Originals};

/// What all recordings held from `start` on, which is in seconds since 1970.
#[derive(Default)]
pub struct PastIncidents {
    pub start: u64,
    pub found: Vec<Found>,
    pub calls: u64,
    pub sessions: usize,
}

impl Listener for PastIncidents {
    /// Each event's identity, time and number of calls, and the sessions that had events.
    type Notes = (Vec<(Hash, u64, u64)>, FxHashSet<Hash>);

    fn note(&self, (events, sessions): &mut Self::Notes, applied: &Applied) {
        if applied.at >= self.start {
            events.push((applied.identity, applied.at, applied.effort.calls));
            sessions.insert(Hash::of(&applied.session.id));
        }
    }

    fn add_notes(&mut self, (events, sessions): Self::Notes, originals: &mut Originals) {
        self.sessions += sessions.len();
        for (identity, at, calls) in events {
            if calls > 0 && originals.is_own(identity, at) {
                self.calls += calls;
            }
        }
    }

    fn add_incident(&mut self, found: Found) {
        if found.entry.at >= self.start {
            self.found.push(found);
        }
    }
}

/// What recordings held of the sessions in the first of them. Only a log has more than one.
#[derive(Default)]
pub struct PastSessions {
    /// The latest first.
    pub incidents: Vec<Entry>,
    /// By session.
    pub records: HashMap<String, Record>,
}

impl Listener for PastSessions {
    type Notes = HashMap<String, Record>;

    fn note(&self, notes: &mut Self::Notes, Applied { session, event, .. }: &Applied) {
        if self.records.is_empty() && matches!(event.kind, Kind::SessionEnded) {
            notes.insert(session.id.clone(), session.record.clone());
        }
    }

    fn add_notes(&mut self, notes: Self::Notes, _: &mut Originals) {
        self.records.extend(notes);
    }

    fn add_incident(&mut self, found: Found) {
        if self.records.contains_key(&found.entry.session_id) {
            self.incidents.insert(0, found.entry);
        }
    }
}
