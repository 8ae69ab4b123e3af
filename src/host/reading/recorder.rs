//! What every transcript reader writes to: it pairs each call with its result, and queues events.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::call::{Call, Hash};
use crate::engine::event::{Event, Kind, Prompt, Sender, Tokens, Usage};
use crate::host::json::Field;
use crate::host::tools::{ToolUse, Tools};

/// Turns the lines of one file into events. `None` says that what it was given is damaged.
pub trait Reader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()>;

    fn finish(&mut self, _out: &mut Recorder) {}
}

/// An event of a transcript.
pub struct Record {
    /// Milliseconds since 1970.
    pub time: u64,
    /// Dates it in a way that survives being copied into a fork or a backup.
    pub stamp: Hash,
    pub event: Event,
    /// In a log of several runs, the session to which this and the following records belong.
    pub session_id: Option<String>,
}

impl Record {
    pub fn new(time: u64, stamp: Hash, event: Event) -> Self {
        Self { time, stamp, event, session_id: None }
    }
}

/// What a reader must remember of earlier rows to read the usage in later ones. The hook reads a
/// transcript a piece at a time, and stores this in between.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carried {
    pub model: Option<String>,
    /// Requests go to the model's faster and dearer tier.
    pub is_fast: bool,
    /// The first thread of the history that the rows belong to.
    pub origin: Hash,
    /// Stands in for the time, where rows have none or get a new one when they are copied.
    pub stamp: Option<Hash>,
    /// The running totals last seen, where the client reports such totals.
    pub totals: BTreeMap<String, Tokens>,
}

struct OpenCall {
    used: ToolUse,
    agent_id: Option<String>,
    overlapped: u32,
}

#[derive(Default)]
pub struct Recorder {
    file: Hash,
    /// That of the latest row that gave one, in milliseconds since 1970.
    pub time: u64,
    pub cwd: String,
    /// The subagent whose rows are being read.
    pub agent_id: Option<String>,
    /// The calls that await their result, by id.
    open: HashMap<String, OpenCall>,
    /// The [`Call::overlapped`] of the call that has just ended.
    overlapped: u32,
    pub carried: Carried,
    /// Only usage is wanted, so no call need be read.
    pub skips_calls: bool,
    pub records: VecDeque<Record>,
}

impl Recorder {
    pub fn of_file(path: &Path) -> Self {
        Self { file: Hash::of(path.as_os_str().as_encoded_bytes()), ..Self::default() }
    }

    /// With nothing to date it, a row cannot be shown to be a copy of one in another file.
    pub fn stamp(&self) -> Hash {
        match (self.carried.stamp, self.time) {
            (Some(stamp), _) => stamp,
            (None, 0) => self.file,
            (None, time) => Hash::of(time.to_le_bytes()),
        }
    }

    /// The usage of a request that the current row records.
    pub fn usage(&self, message: Hash, model: Option<String>, tokens: Tokens) -> Usage {
        let time = Some(self.time).filter(|time| *time > 0);
        Usage { message, identity: message.and(self.stamp()), model, tokens, time, is_sum: false }
    }

    /// Records the tokens of many requests, which the client reports only as their sum.
    pub fn push_sum(&mut self, name: Hash, model: Option<String>, tokens: Tokens) {
        self.push(Kind::spent(Usage { is_sum: true, ..self.usage(name, model, tokens) }));
    }

    /// What a running total has gained since it was last seen. One that fell has started anew.
    pub fn gain(&mut self, name: &str, total: Tokens) -> Tokens {
        match self.carried.totals.insert(name.to_owned(), total) {
            Some(last) if last.total() <= total.total() => total.beyond(last),
            _ => total,
        }
    }

    /// A scripted loop appends run after run to one log, which may not hold their prompts.
    pub fn start_run(&mut self, session_id: Option<String>, prompt: &str) {
        self.open.clear();
        let start = Record::new(self.time, self.stamp(), Event::by(None, Kind::ClientStarted));
        self.records.push_back(Record { session_id, ..start });
        self.push_for(None, Kind::Prompt(Prompt::new(Sender::Person, prompt)));
    }

    pub fn set_time(&mut self, timestamp: Field) {
        self.time = timestamp.time().unwrap_or(self.time);
    }

    pub fn start_call(&mut self, tools: Tools, id: Field, name: &str, input: Value) {
        if self.skips_calls {
            return;
        }
        let id = id.text().into_owned();
        let used = ToolUse::new(tools, Some(id.clone()), name, input, &self.cwd);
        self.open.insert(id, OpenCall { used, agent_id: self.agent_id.clone(), overlapped: 0 });
    }

    /// The call that a result belongs to. `None` if it has had its result, or was never started.
    pub fn end_call(&mut self, id: Field) -> Option<ToolUse> {
        let ended = self.open.remove(&*id.text());
        self.overlapped = ended.as_ref().map_or(0, |ended| ended.overlapped);
        Some(ended?.used)
    }

    /// Records the call that has just ended, where the file does not show its model message.
    pub fn push_call(&mut self, call: Call) {
        for open in self.open.values_mut().filter(|open| open.agent_id == self.agent_id) {
            open.overlapped += 1;
        }
        let call = Call { overlapped: std::mem::take(&mut self.overlapped), ..call };
        self.push(Kind::MessageEnded { calls: vec![call], usage: None });
    }

    pub fn push(&mut self, kind: Kind) {
        self.push_for(self.agent_id.clone(), kind);
    }

    pub fn push_for(&mut self, agent_id: Option<String>, kind: Kind) {
        let event = Event::by(agent_id, kind);
        self.records.push_back(Record::new(self.time, self.stamp(), event));
    }

    /// A subagent's prompts come from its parent, not from the person, and are left out.
    pub fn push_prompt(&mut self, text: &str) {
        if self.agent_id.is_none() {
            self.push(Kind::Prompt(Prompt::new(Sender::Person, text)));
        }
    }
}
