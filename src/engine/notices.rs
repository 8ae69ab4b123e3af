//! Which messages go into an event's reply, and which wait for the main thread's next event.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::event::{Event, Kind, Reply};
use super::words::signed;

/// Each reader gets this many waiting messages in full, and the number of the others.
const MAX_NOTICES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notices {
    pub person: Queue,
    pub model: Queue,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Queue {
    texts: Vec<String>,
    left_out: usize,
}

impl Queue {
    pub fn extend(&mut self, texts: &[String]) {
        for text in texts {
            if self.texts.contains(text) {
                continue;
            }
            // One more is kept, since a line that says "and 1 more" would take its room.
            if self.texts.len() <= MAX_NOTICES {
                self.texts.push(text.clone());
            } else {
                self.left_out += 1;
            }
        }
    }

    fn take(&mut self) -> Vec<String> {
        let Self { mut texts, left_out } = std::mem::take(self);
        if left_out > 0 {
            texts.pop();
            let more = left_out + 1;
            texts.push(signed(&format!("and {more} more, which `retry-breaker log` lists.")));
        }
        texts
    }
}

impl Notices {
    pub fn is_empty(&self) -> bool {
        self.person.texts.is_empty() && self.model.texts.is_empty()
    }

    /// The main view shows nothing that a subagent's hook says, so that waits. So does what the
    /// reply to this event cannot tell the model.
    pub fn route(&mut self, event: &Event, can_tell_model: bool, decision: &Decision) -> Reply {
        let mut reply = Reply {
            model: decision.model.clone(),
            deny: decision.deny.clone(),
            stop: decision.refusal.as_deref().map(signed),
            ..Reply::default()
        };
        if event.agent_id.is_some() {
            self.person.extend(&decision.person);
            self.model.extend(&decision.parent);
            return reply;
        }
        reply.person = decision.person.clone();
        reply.person.extend(self.person.take());
        reply.person.extend(reply.stop.clone());
        if can_tell_model && reply.stop.is_none() {
            reply.model.extend(self.model.take());
        }
        self.model.extend(&decision.parent);
        let is_told = can_tell_model || matches!(event.kind, Kind::CallEnded { .. });
        if !is_told && decision.parked.is_none() {
            self.model.extend(&std::mem::take(&mut reply.model));
        }
        reply
    }
}
