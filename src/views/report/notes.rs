//! What is kept of a recording between playing it and adding it to the report. Recordings are
//! played side by side, so which of their messages are a fork's copies is not known until then.

use std::collections::BTreeMap;

use super::messages::SessionMessages;
use super::recurring::Occurrences;
use super::runs::RunDrafts;
use crate::engine::call::Hash;
use crate::replay::Applied;

/// By session. Recorded hook events can hold several.
#[derive(Default)]
pub struct Notes(BTreeMap<Hash, SessionNotes>);

pub struct SessionNotes {
    pub session: SessionMessages,
    pub occurrences: Occurrences,
    pub runs: RunDrafts,
}

impl Notes {
    pub(super) fn see(&mut self, applied: &Applied, with_runs: bool) {
        let notes = self.0.entry(Hash::of(&applied.session.id)).or_insert_with(|| SessionNotes {
            session: SessionMessages::of(applied),
            occurrences: Occurrences::default(),
            runs: RunDrafts::default(),
        });
        let index = notes.session.messages.len();
        notes.session.see(applied);
        notes.occurrences.see(applied, index);
        if with_runs {
            notes.runs.see(applied, index);
        }
    }

    pub(super) fn into_sessions(self) -> impl Iterator<Item = SessionNotes> {
        self.0.into_values()
    }
}
