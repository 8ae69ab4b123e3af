//! One session's messages, and what each took. The other notes name a message by its index here.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::shown_id;
use crate::replay::{Applied, Effort, Originals};

#[derive(Default)]
pub struct SessionMessages {
    pub id: String,
    pub host: String,
    pub file: PathBuf,
    pub project: String,
    pub models: BTreeSet<String>,
    pub messages: Vec<PastMessage>,
}

/// A model's message with its calls, or a prompt.
pub struct PastMessage {
    identity: Hash,
    pub at: u64,
    pub effort: Effort,
    pub cached_tokens: u64,
    pub failed: u64,
    pub is_copy: bool,
}

impl SessionMessages {
    pub fn of(applied: &Applied) -> Self {
        Self {
            id: shown_id(&applied.session.id),
            host: applied.session.client.host.clone(),
            file: applied.file.to_owned(),
            project: applied.session.project.clone(),
            ..Self::default()
        }
    }

    pub fn see(&mut self, applied: &Applied) {
        if applied.effort == Effort::default() && !matches!(applied.event.kind, Kind::Prompt(_)) {
            return;
        }
        let mut cached_tokens = 0;
        if let Kind::MessageEnded { usage: Some(usage), .. } = &applied.event.kind
            && applied.effort.tokens > 0
        {
            cached_tokens = usage.tokens.cache_read.min(applied.effort.tokens);
            let model = usage.model();
            if !self.models.contains(model) {
                self.models.insert(model.to_owned());
            }
        }
        self.messages.push(PastMessage {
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

    /// Whether all of its work was read before, as in a backup.
    pub fn is_copy(&self) -> bool {
        self.messages.iter().any(|message| message.is_copy)
            && self.own_messages().all(|message| message.effort == Effort::default())
    }

    pub fn own_messages(&self) -> impl Iterator<Item = &PastMessage> {
        self.messages.iter().filter(|message| !message.is_copy)
    }
}
