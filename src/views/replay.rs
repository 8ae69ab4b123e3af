//! The incidents in past sessions, as `replay` lists them and as `card` needs them.

use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::record::Record;
use crate::engine::{Entry, shown_id};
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
    /// Each event's identity, time and number of calls.
    type Notes = Vec<(Hash, u64, u64)>;

    fn note(&self, notes: &mut Self::Notes, applied: &Applied) {
        if applied.at >= self.start {
            notes.push((applied.identity, applied.at, applied.effort.calls));
        }
    }

    fn add_notes(&mut self, notes: Self::Notes, originals: &mut Originals) {
        self.sessions += usize::from(!notes.is_empty());
        for (identity, at, calls) in notes {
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

/// What recordings held of one session.
#[derive(Default)]
pub struct PastSession {
    id: String,
    /// The latest first.
    pub incidents: Vec<Entry>,
    pub record: Record,
}

impl PastSession {
    pub fn named(id: &str) -> Self {
        Self { id: shown_id(id), ..Self::default() }
    }
}

impl Listener for PastSession {
    type Notes = Option<Record>;

    fn note(&self, notes: &mut Option<Record>, applied: &Applied) {
        if applied.session.id == self.id && matches!(applied.event.kind, Kind::SessionEnded) {
            *notes = Some(applied.session.record.clone());
        }
    }

    fn add_notes(&mut self, notes: Option<Record>, _: &mut Originals) {
        if let Some(record) = notes {
            self.record = record;
        }
    }

    fn add_incident(&mut self, found: Found) {
        if found.entry.session_id == self.id {
            self.incidents.insert(0, found.entry);
        }
    }
}
