//! Turns the rows of one transcript file into prompts and model messages.

use std::collections::HashMap;

use super::row::{Block, Row, RowMessage};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{Event, Kind, Launch, Presence, Sender, Tokens, TurnEnd, Usage};
use crate::host::claude::tools::{self, Reported, TOOLS};
use crate::host::claude::{prompt, tasks};
use crate::host::reading::{Reader, Record, Recorder};
use crate::host::tools::{ToolUse, input};

/// It pairs calls with results within each message, since behind a gateway all calls can share an
/// id, and the calls of one message count as one attempt.
#[derive(Default)]
pub struct RowReader {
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
    /// Each with its call, once the result has come.
    uses: Vec<(ToolUse, Option<Box<Call>>)>,
}

impl Reader for RowReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        self.take_row(out, &Row::parse(line)?);
        Some(())
    }

    fn finish(&mut self, out: &mut Recorder) {
        self.end_turn(out);
        self.close_all(out);
        if out.agent_id.is_some() {
            out.push(Kind::AgentStopped);
        }
    }
}

impl RowReader {
    fn take_row(&mut self, out: &mut Recorder, row: &Row) {
        out.set_time(row.timestamp);
        if let Some(cwd) = row.cwd.string().filter(|cwd| *cwd != out.cwd) {
            out.cwd = cwd.into_owned();
        }
        let queued = row.attachment.object().filter(|attached| attached.kind.is("queued_command"));
        if row.kind.is("progress") {
            if let Some(progress) = row.data.object()
                && let Some(agent) = progress.agent_id.owned()
                && let Some(inner) = progress.message.raw().and_then(Row::parse)
            {
                self.take_message(out, &inner, Some(agent));
            }
        } else if let Some(queued) = queued {
            self.take_prompt(out, row, &queued.prompt.text(), out.agent_id.clone());
        } else if row.subtype.is("init") {
            self.start_streamed_session(out, row.streamed_session_id.owned());
        } else {
            let agent = self.agent_of(out, row);
            self.take_message(out, row, agent);
        }
    }

    fn start_streamed_session(&mut self, out: &mut Recorder, id: Option<String>) {
        if self.streamed_session != id {
            self.streamed_session = id;
            self.end_turn(out);
            self.close_all(out);
            out.carried.stamp = self.streamed_session.as_ref().map(Hash::of);
            out.start_run(self.streamed_session.clone(), "");
        }
    }

    fn agent_of(&mut self, out: &mut Recorder, row: &Row) -> Option<String> {
        if out.agent_id.is_some() || !row.is_sidechain.is_true() {
            return out.agent_id.clone().or_else(|| row.parent_tool_use_id.owned());
        }
        row.agent_id.owned().or_else(|| {
            let own = Hash::of(&*row.uuid.text());
            let parent = Hash::of(&*row.parent_uuid.text());
            let root = self.chains.get(&parent).copied().unwrap_or(own);
            self.chains.insert(own, root);
            Some(root.to_string())
        })
    }

    fn take_message(&mut self, out: &mut Recorder, row: &Row, agent: Option<String>) {
        let Some(message) = row.message.object() else { return };
        if row.is_api_error_message.is_true() && agent.is_none() {
            self.close_answered(out);
            let error = Some(row.error.owned().unwrap_or_else(|| "unknown".to_owned()));
            return out.push_for(None, Kind::TurnEnded(TurnEnd { error, ..TurnEnd::default() }));
        }
        if row.kind.is("assistant") {
            return self.take_answer(out, row, message, agent);
        }
        if !row.kind.is("user") {
            return;
        }
        if out.skips_calls {
            // No call is open to show where a message without an id ends.
            return self.close_all(out);
        }
        let results = message.blocks("tool_result").count();
        for block in message.blocks("tool_result") {
            self.take_result(out, block, row.tool_use_result.raw().filter(|_| results == 1));
        }
        if results == 0 {
            self.take_prompt(out, row, &message.text(), agent);
        }
    }

    fn take_answer(
        &mut self,
        out: &mut Recorder,
        row: &Row,
        message: &RowMessage,
        agent: Option<String>,
    ) {
        let at =
            self.open_message(out, agent.clone(), message.id.string().as_deref(), &row.uuid.text());
        // Every row of a message repeats its usage, and the last has the final count.
        let usage = &mut self.open[at].usage;
        if let Some((model, tokens)) = message.spent() {
            usage.model = model;
            usage.tokens = tokens;
        }
        for (number, (model, tokens)) in message.further_requests().enumerate() {
            let [message, identity] =
                [usage.message, usage.identity].map(|own| own.then(number.to_le_bytes()));
            let further = Usage { message, identity, model, tokens, ..usage.clone() };
            out.push_for(agent.clone(), Kind::spent(further));
        }
        if out.skips_calls {
            return;
        }
        for block in message.blocks("tool_use") {
            let id = Some(block.id.text().into_owned());
            let used = ToolUse::new(TOOLS, id, &block.name.text(), input(block.input), &out.cwd);
            let uses = &mut self.open[at].uses;
            if uses.iter().any(|(known, _)| known.id == used.id && known.input == used.input) {
                continue;
            }
            // A stream-json log knows a subagent by the call that started it.
            if row.streamed_session_id.raw().is_some()
                && tools::starts_agent(&used.name)
                && let Some(description) = used.input["description"].as_str()
            {
                let agent_id = block.id.text().into_owned();
                let launch = Launch { agent_id, description: description.to_owned() };
                out.push_for(agent.clone(), Kind::AgentLaunched(launch));
            }
            uses.push((used, None));
        }
    }

    /// The index of the agent's open message with this id, after closing any other.
    fn open_message(
        &mut self,
        out: &mut Recorder,
        agent: Option<String>,
        id: Option<&str>,
        row_id: &str,
    ) -> usize {
        if let Some(at) = self.open.iter().position(|open| open.agent == agent) {
            let open = &self.open[at];
            let continues = match id {
                Some(id) => Hash::of(id) == open.usage.message,
                None => open.uses.iter().all(|(_, call)| call.is_none()),
            };
            if continues {
                return at;
            }
            self.close(out, at);
        }
        let usage = out.usage(Hash::of(id.unwrap_or(row_id)), None, Tokens::default());
        self.open.push(OpenMessage { agent, time: out.time, usage, uses: Vec::new() });
        self.open.len() - 1
    }

    fn take_result(&mut self, out: &mut Recorder, block: &Block, structured: Option<&str>) {
        let id = block.tool_use_id.text();
        for open in &mut self.open {
            let Some((used, call)) = (open.uses.iter_mut())
                .find(|(used, call)| used.id.as_deref() == Some(&id) && call.is_none())
            else {
                continue;
            };
            let failed = block.is_error.is_true();
            let structured = structured.filter(|result| !failed && result.starts_with('{'));
            let report = match structured {
                Some(_) => Reported::Structured(structured),
                None => Reported::Seen(block.content.raw(), Some(failed)),
            };
            *call = Some(Box::new(tools::call(used, report)));
            if tools::starts_agent(&used.name)
                && let Some(launch) = tools::launched_agent(&used.input, structured)
            {
                out.push_for(open.agent.clone(), Kind::AgentLaunched(launch));
            }
            if !failed && let Some(change) = tasks::change(used, block.content.raw()) {
                out.push_for(open.agent.clone(), Kind::TasksChanged(change));
            }
            if !failed && let Some(plan) = tasks::agreed_plan(used, structured) {
                out.push_for(open.agent.clone(), Kind::PlanAgreed(plan));
            }
            open.time = out.time;
            return;
        }
    }

    fn take_prompt(&mut self, out: &mut Recorder, row: &Row, text: &str, agent: Option<String>) {
        // A subagent's prompts come from its parent.
        if agent.is_some() || text.starts_with("[Request interrupted") {
            return;
        }
        if row.is_compact_summary.is_true() {
            self.close_answered(out);
            return out.push_for(None, Kind::Compacted);
        }
        if text.starts_with(prompt::STOP_FEEDBACK) {
            self.end_turn(out);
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
        self.end_turn(out);
        self.close_answered(out);
        // `claude -p --continue` adds each run to one transcript.
        if prompt.sender == Sender::Person && row.presence() == Presence::Absent {
            out.push_for(None, Kind::ClientStarted);
        }
        out.push_for(None, Kind::Prompt(prompt));
    }

    /// No row marks a turn's end: it is over if the main thread's last message made no call.
    fn end_turn(&mut self, out: &mut Recorder) {
        if self.open.iter().any(|open| open.agent.is_none() && open.uses.is_empty()) {
            self.close_answered(out);
            let forced = std::mem::take(&mut self.forced);
            out.push_for(None, Kind::TurnEnded(TurnEnd { forced, ..TurnEnd::default() }));
        }
    }

    /// Closes the main thread's message, unless it still waits for a result.
    fn close_answered(&mut self, out: &mut Recorder) {
        let is_over = |open: &OpenMessage| {
            open.agent.is_none() && open.uses.iter().all(|(_, call)| call.is_some())
        };
        if let Some(at) = self.open.iter().position(is_over) {
            self.close(out, at);
        }
    }

    fn close_all(&mut self, out: &mut Recorder) {
        while !self.open.is_empty() {
            self.close(out, 0);
        }
    }

    fn close(&mut self, out: &mut Recorder, at: usize) {
        let OpenMessage { agent, time, usage, uses } = self.open.remove(at);
        let calls = uses.into_iter().filter_map(|(_, call)| Some(*call?)).collect();
        let stamp = usage.identity;
        let kind = Kind::MessageEnded { calls, usage: Some(usage) };
        out.records.push_back(Record::new(time, stamp, Event::by(agent, kind)));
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
            let out = &mut Recorder::default();
            // Every row comes twice, as after a resume in older versions.
            let rows = (0..6).map(used).chain(answers[..answered].iter().map(answer));
            for row in rows.flat_map(|row| [row.to_string(), row.to_string()]) {
                reader.take_row(out, &Row::parse(&row).unwrap());
            }
            reader.close_all(out);
            let first = out.records.pop_front().unwrap().event.kind;
            let Kind::MessageEnded { calls, .. } = first else { panic!("a message") };
            let ended = (0..6).filter(|n| answers[..answered].contains(n));
            let expected: Vec<_> = ended.map(|n| Some(n.to_string())).collect();
            prop_assert_eq!(calls.into_iter().map(|call| call.id).collect::<Vec<_>>(), expected);
            prop_assert!(out.records.is_empty());
        }
    }
}
