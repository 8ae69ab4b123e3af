//! What every transcript reader writes to: it pairs each call with its result, and queues events.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::engine::event::{Event, Kind, Prompt, Sender};
use crate::host::json::Field;
use crate::host::tools::{ToolUse, Tools};

/// Turns the lines of one file into events. `None` says that what it was given is damaged.
pub trait Reader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()>;

    fn finish(&mut self, _out: &mut Recorder) -> Option<()> {
        Some(())
    }
}

/// An event of a transcript.
pub struct Record {
    /// Milliseconds since 1970.
    pub time: u64,
    pub event: Event,
}

#[derive(Default)]
pub struct Recorder {
    /// That of the latest row that gave one, in milliseconds since 1970.
    pub time: u64,
    pub cwd: String,
    /// The subagent whose rows are being read.
    pub agent_id: Option<String>,
    /// The calls that await their result, by id.
    open: HashMap<String, ToolUse>,
    pub records: VecDeque<Record>,
}

impl Recorder {
    pub fn set_time(&mut self, timestamp: Field) {
        self.time = timestamp.time().unwrap_or(self.time);
    }

    pub fn start_call(&mut self, tools: Tools, id: Field, name: &str, input: Value) {
        let id = id.text().into_owned();
        self.open.insert(id.clone(), ToolUse::new(tools, Some(id), name, input, &self.cwd));
    }

    /// The call that a result belongs to. `None` if it has had its result, or was never started.
    pub fn end_call(&mut self, id: Field) -> Option<ToolUse> {
        self.open.remove(&*id.text())
    }

    pub fn push(&mut self, kind: Kind) {
        self.push_for(self.agent_id.clone(), kind);
    }

    pub fn push_for(&mut self, agent_id: Option<String>, kind: Kind) {
        self.records.push_back(Record { time: self.time, event: Event::by(agent_id, kind) });
    }

    /// A subagent's prompts come from its parent, not from the person, and are left out.
    pub fn push_prompt(&mut self, text: &str) {
        if self.agent_id.is_none() {
            self.push(Kind::Prompt(Prompt::new(Sender::Person, text)));
        }
    }
}
