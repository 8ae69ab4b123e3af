//! What is kept of a recording between playing it and adding it to the report. Recordings are
//! played side by side, so which of their messages are a fork's copies is not known until then.

use std::collections::{BTreeMap, BTreeSet};

use super::recurring::Occurrences;
use super::runs::RunDrafts;
use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::shown_id;
use crate::replay::{Applied, Effort, Originals};

/// By session. Recorded hook events can hold several.
#[derive(Default)]
pub struct Notes(BTreeMap<Hash, SessionNotes>);

#[derive(Default)]
pub struct SessionNotes {
    pub id: String,
    pub host: String,
    pub project: String,
    pub models: BTreeSet<String>,
    /// The other notes name a message by its index here.
    pub messages: Vec<Message>,
    pub occurrences: Occurrences,
    pub runs: RunDrafts,
}

/// A model's message with its calls, or a prompt.
pub struct Message {
    identity: Hash,
    pub at: u64,
    pub effort: Effort,
    pub cached_tokens: u64,
    pub failed: u64,
    pub is_copy: bool,
}

impl Notes {
    pub(super) fn see(&mut self, applied: &Applied, with_runs: bool) {
        let session = self.0.entry(Hash::of(&applied.session.id)).or_insert_with(|| SessionNotes {
            id: shown_id(&applied.session.id),
            host: applied.session.client.host.clone(),
            project: applied.session.project.clone(),
            ..SessionNotes::default()
        });
        let index = session.messages.len();
        let is_prompt = matches!(applied.event.kind, Kind::Prompt(_));
        if is_prompt || applied.effort != Effort::default() {
            session.add_message(applied);
        }
        session.occurrences.see(applied, index);
        if with_runs {
            session.runs.see(applied, index);
        }
    }

    pub(super) fn into_sessions(self) -> impl Iterator<Item = SessionNotes> {
        self.0.into_values()
    }
}

impl SessionNotes {
    fn add_message(&mut self, applied: &Applied) {
        let mut cached_tokens = 0;
        if let Kind::MessageEnded { usage: Some(usage), .. } = &applied.event.kind
            && applied.effort.tokens > 0
        {
            cached_tokens = usage.tokens.cache_read;
            let model = usage.model.as_deref().unwrap_or_default();
            if !self.models.contains(model) {
                self.models.insert(model.to_owned());
            }
        }
        self.messages.push(Message {
            identity: applied.identity,
            at: applied.at,
            effort: applied.effort,
            cached_tokens,
            failed: applied.calls.iter().filter(|call| call.failure().is_some()).count() as u64,
            is_copy: false,
        });
    }

    pub fn mark_copies(&mut self, originals: &mut Originals) {
        for message in &mut self.messages {
            // Two runs of one schedule can start in the same instant, with the same prompt.
            let can_be_told = message.effort != Effort::default();
            message.is_copy = can_be_told && !originals.is_own(message.identity, message.at);
        }
    }

    pub fn own_messages(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| !message.is_copy)
    }
}
