//! Turns the rows of one transcript file into prompts and model messages.

use std::collections::{HashMap, VecDeque};

use super::row::{Block, Message, Row};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{Kind, Launch, Presence, Prompt, Sender, TurnEnd, Usage};
use crate::host::claude::tools::{Report, ToolUse, agent_description, launched_agent};
use crate::host::claude::{prompt, tasks};
use crate::host::transcript::{Reader, Record};

#[derive(Default)]
pub struct RowReader {
    records: VecDeque<Record>,
    /// The subagent whose own file this is.
    owner: Option<String>,
    time: u64,
    cwd: String,
    /// In a stream-json log, the session that is being written.
    streamed_session: Option<String>,
    open: Vec<OpenMessage>,
    /// A Stop hook has sent the model back for the turn under way.
    forced: bool,
    /// Old versions name no agent in a side chain, so each row's chain is traced to its first row.
    chains: HashMap<Hash, Hash>,
}

struct OpenMessage {
    agent: Option<String>,
    time: u64,
    usage: Usage,
    uses: Vec<OpenUse>,
}

struct OpenUse {
    id: String,
    name: String,
    input: Option<String>,
    cwd: String,
    call: Option<Call>,
}

impl Reader for RowReader {
    fn take(&mut self, line: &str, records: &mut VecDeque<Record>) -> Option<()> {
        self.take_row(&Row::parse(line)?);
        records.append(&mut self.records);
        Some(())
    }

    fn finish(&mut self, records: &mut VecDeque<Record>) -> Option<()> {
        self.end_turn();
        self.close_all();
        if self.owner.is_some() {
            self.record(self.owner.clone(), Kind::AgentStopped);
        }
        records.append(&mut self.records);
        Some(())
    }
}

impl RowReader {
    pub fn new(owner: Option<&str>, describe: impl FnOnce() -> Option<String>, time: u64) -> Self {
        let mut reader = Self { owner: owner.map(str::to_owned), time, ..Self::default() };
        if let Some(agent_id) = reader.owner.clone()
            && let Some(description) = describe()
        {
            reader.record(None, Kind::AgentLaunched(Launch { agent_id, description }));
        }
        reader
    }

    fn record(&mut self, agent: Option<String>, kind: Kind) {
        self.records.push_back(Record::new(self.time, agent, kind));
    }

    fn take_row(&mut self, row: &Row) {
        self.time = row.timestamp.time().unwrap_or(self.time);
        if let Some(cwd) = row.cwd.string().filter(|cwd| *cwd != self.cwd) {
            self.cwd = cwd.into_owned();
        }
        let queued = row.attachment.object().filter(|attached| attached.kind.is("queued_command"));
        if row.kind.is("progress") {
            if let Some(progress) = row.data.object()
                && let Some(agent) = progress.agent_id.owned()
                && let Some(inner) = progress.message.raw().and_then(Row::parse)
            {
                self.take_message(&inner, Some(agent));
            }
        } else if let Some(queued) = queued {
            self.take_prompt(row, &queued.prompt.text(), self.owner.clone());
        } else if row.subtype.is("init") {
            self.start_streamed_session(row.streamed_session_id.owned());
        } else {
            let agent = self.agent_of(row);
            self.take_message(row, agent);
        }
    }

    /// A scripted loop appends run after run to one log, which does not hold their prompts.
    fn start_streamed_session(&mut self, id: Option<String>) {
        if self.streamed_session != id {
            self.streamed_session = id;
            self.end_turn();
            self.close_all();
            self.record(None, Kind::ClientStarted);
            self.record(None, Kind::Prompt(Prompt { sender: Sender::Person, text: String::new() }));
        }
    }

    fn agent_of(&mut self, row: &Row) -> Option<String> {
        if self.owner.is_some() || !row.is_sidechain.is_true() {
            return self.owner.clone().or_else(|| row.parent_tool_use_id.owned());
        }
        row.agent_id.owned().or_else(|| {
            let own = Hash::of(&*row.uuid.text());
            let parent = Hash::of(&*row.parent_uuid.text());
            let root = self.chains.get(&parent).copied().unwrap_or(own);
            self.chains.insert(own, root);
            Some(root.to_string())
        })
    }

    fn take_message(&mut self, row: &Row, agent: Option<String>) {
        let Some(message) = row.message.object() else { return };
        if row.kind.is("assistant") {
            return self.take_answer(row, message, agent);
        }
        if !row.kind.is("user") {
            return;
        }
        let results = message.blocks("tool_result").count();
        for block in message.blocks("tool_result") {
            self.take_result(block, row.tool_use_result.raw().filter(|_| results == 1));
        }
        if results == 0 {
            self.take_prompt(row, &message.text(), agent);
        }
    }

    fn take_answer(&mut self, row: &Row, message: &Message, agent: Option<String>) {
        let at = self.open_message(agent.clone(), message.id.string().as_deref(), &row.uuid.text());
        // Every row of a message repeats its usage, and the last has the final count.
        if let Some(usage) = message.usage("") {
            self.open[at].usage = Usage { message: self.open[at].usage.message, ..usage };
        }
        for block in message.blocks("tool_use") {
            let used = OpenUse {
                id: block.id.owned().unwrap_or_default(),
                name: block.name.owned().unwrap_or_default(),
                input: block.input.raw().map(str::to_owned),
                cwd: self.cwd.clone(),
                call: None,
            };
            let is_copy = |known: &OpenUse| known.id == used.id && known.input == used.input;
            if self.open[at].uses.iter().any(is_copy) {
                continue;
            }
            // A stream-json log knows a subagent by the call that started it.
            if row.streamed_session_id.raw().is_some()
                && let Some(description) = agent_description(&used.name, block.input.raw())
            {
                let launch = Launch { agent_id: used.id.clone(), description };
                self.record(agent.clone(), Kind::AgentLaunched(launch));
            }
            self.open[at].uses.push(used);
        }
    }

    /// The index of the agent's open message with this id, after closing any other.
    fn open_message(&mut self, agent: Option<String>, id: Option<&str>, row_id: &str) -> usize {
        if let Some(at) = self.open.iter().position(|open| open.agent == agent) {
            let open = &self.open[at];
            let continues = match id {
                Some(id) => Hash::of(id) == open.usage.message,
                None => open.uses.iter().all(|used| used.call.is_none()),
            };
            if continues {
                return at;
            }
            self.close(at);
        }
        let usage = Usage { message: Hash::of(id.unwrap_or(row_id)), ..Usage::default() };
        self.open.push(OpenMessage { agent, time: self.time, usage, uses: Vec::new() });
        self.open.len() - 1
    }

    fn take_result(&mut self, block: &Block, structured: Option<&str>) {
        let id = block.tool_use_id.text();
        for open in &mut self.open {
            let Some(used) = open.uses.iter_mut().find(|used| used.id == id && used.call.is_none())
            else {
                continue;
            };
            let input = used.input.as_deref();
            let tool = ToolUse { id: Some(&id), name: &used.name, input, cwd: &used.cwd };
            let failed = block.is_error.is_true();
            let structured = structured.filter(|result| !failed && result.starts_with('{'));
            let call = tool.call(match structured {
                Some(_) => Report::Structured(structured),
                None => Report::Seen(block.content.raw(), Some(failed)),
            });
            let launched = launched_agent(&used.name, input, structured).map(Kind::AgentLaunched);
            let tasks = tasks::change(&tool, block.content.raw()).filter(|_| !failed);
            for kind in launched.into_iter().chain(tasks.map(Kind::TasksChanged)) {
                self.records.push_back(Record::new(self.time, open.agent.clone(), kind));
            }
            used.call = Some(call);
            open.time = self.time;
            return;
        }
    }

    fn take_prompt(&mut self, row: &Row, text: &str, agent: Option<String>) {
        // A subagent's prompts come from its parent.
        if agent.is_some() || text.starts_with("[Request interrupted") {
            return;
        }
        if row.is_compact_summary.is_true() {
            self.close_answered();
            return self.record(None, Kind::Compacted);
        }
        if text.starts_with(prompt::STOP_FEEDBACK) {
            self.end_turn();
            self.forced = true;
            return;
        }
        let mut prompt = prompt::read(text);
        if row.wakeup_source.raw().is_some() {
            prompt.sender = Sender::Timer;
        }
        let is_note = prompt.sender == Sender::Person && row.is_meta.is_true();
        if is_note || prompt.sender == Sender::Machine {
            return;
        }
        self.end_turn();
        self.close_answered();
        // `claude -p --continue` adds each run to one transcript.
        if prompt.sender == Sender::Person && row.presence() == Presence::Absent {
            self.record(None, Kind::ClientStarted);
        }
        self.record(None, Kind::Prompt(prompt));
    }

    /// No row marks a turn's end: it is over if the main thread's last message made no call.
    fn end_turn(&mut self) {
        if self.open.iter().any(|open| open.agent.is_none() && open.uses.is_empty()) {
            self.close_answered();
            let forced = std::mem::take(&mut self.forced);
            self.record(None, Kind::TurnEnded(TurnEnd { forced, ..TurnEnd::default() }));
        }
    }

    /// Closes the main thread's message, unless it still waits for a result.
    fn close_answered(&mut self) {
        let is_over = |open: &OpenMessage| {
            open.agent.is_none() && open.uses.iter().all(|used| used.call.is_some())
        };
        if let Some(at) = self.open.iter().position(is_over) {
            self.close(at);
        }
    }

    fn close_all(&mut self) {
        while !self.open.is_empty() {
            self.close(0);
        }
    }

    fn close(&mut self, at: usize) {
        let OpenMessage { agent, time, usage, uses } = self.open.remove(at);
        let calls = uses.into_iter().filter_map(|used| used.call).map(Into::into).collect();
        let kind = Kind::MessageEnded { calls, usage: Some(usage) };
        self.records.push_back(Record::new(time, agent, kind));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_answered_call_comes_out_once_in_its_messages_order(
            answers in Just((0..6).collect::<Vec<usize>>()).prop_shuffle(),
            answered in 0..=6_usize,
            output in "\\PC{0,40}",
        ) {
            let used = |n: usize| {
                let input = json!({"command": "make"});
                let id = n.to_string();
                let block = json!({"type": "tool_use", "id": id, "name": "Bash", "input": input});
                json!({"type": "assistant", "message": {"id": "m", "content": [block]}})
            };
            let answer = |n: &usize| {
                let id = n.to_string();
                let block = json!({"type": "tool_result", "tool_use_id": id, "content": output});
                json!({"type": "user", "message": {"content": [block]}})
            };
            let mut reader = RowReader::default();
            // Every row comes twice, as after a resume in older versions.
            let rows = (0..6).map(used).chain(answers[..answered].iter().map(answer));
            for row in rows.flat_map(|row| [row.to_string(), row.to_string()]) {
                reader.take_row(&Row::parse(&row).unwrap());
            }
            reader.close_all();
            let first = reader.records.pop_front().unwrap().event.kind;
            let Kind::MessageEnded { calls, .. } = first else { panic!("a message") };
            let ended = (0..6).filter(|n| answers[..answered].contains(n));
            let expected: Vec<_> = ended.map(|n| Some(n.to_string())).collect();
            prop_assert_eq!(calls.into_iter().map(|call| call.id).collect::<Vec<_>>(), expected);
            prop_assert!(reader.records.is_empty());
        }
    }
}
