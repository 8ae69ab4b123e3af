//! Turns the rows of one transcript file into prompts and model messages.

use std::collections::{HashMap, VecDeque};

use super::row::{Block, Row, Tokens};
use crate::call::{Call, Hash};
use crate::host::claude::event::is_from_the_person;
use crate::host::claude::json::decode;
use crate::host::claude::tasks::TaskChange;
use crate::host::claude::tools::{Report, ToolUse, launched_agent, text_of};

/// Something that happened in a session.
#[derive(Debug)]
pub struct Item {
    /// Milliseconds since 1970.
    pub time: u64,
    pub agent: Option<String>,
    pub what: What,
}

#[derive(Debug)]
pub enum What {
    Prompt(String),
    /// One model message, with the calls of it that got a result.
    Message {
        id: Hash,
        calls: Vec<Call>,
        tokens: Tokens,
    },
    Launched {
        agent: String,
        description: String,
    },
    Task(TaskChange),
}

#[derive(Default)]
pub struct Reader {
    pub items: VecDeque<Item>,
    /// The subagent whose own file this is.
    owner: Option<String>,
    time: u64,
    open: Vec<OpenMessage>,
    /// Old versions name no agent in a side chain, so each row's chain is traced to its first row.
    chains: HashMap<Hash, Hash>,
}

struct OpenMessage {
    agent: Option<String>,
    id: Hash,
    time: u64,
    tokens: Tokens,
    uses: Vec<OpenUse>,
}

struct OpenUse {
    id: String,
    name: String,
    input: Option<String>,
    cwd: String,
    call: Option<Call>,
}

impl Reader {
    pub fn new(owner: Option<String>) -> Self {
        Self { owner, ..Self::default() }
    }

    pub fn take(&mut self, row: &Row) {
        self.time = row.time().unwrap_or(self.time);
        if row.kind == "progress" {
            if let Some(inner) =
                row.progress_row.filter(|_| !row.progress_agent.is_empty()).and_then(Row::parse)
            {
                self.take_message(&inner, Some(row.progress_agent.to_string()), &row.cwd);
            }
        } else if row.attachment_kind == "queued_command" {
            self.take_prompt(&text_of(row.attached_prompt), self.owner.clone());
        } else {
            let agent = self.agent_of(row);
            self.take_message(row, agent, &row.cwd);
        }
    }

    pub fn finish(&mut self) {
        while !self.open.is_empty() {
            self.close(0);
        }
    }

    fn agent_of(&mut self, row: &Row) -> Option<String> {
        if self.owner.is_some() || !row.is_sidechain {
            return self.owner.clone();
        }
        if !row.agent_id.is_empty() {
            return Some(row.agent_id.to_string());
        }
        let own = Hash::of(&*row.uuid);
        let root = self.chains.get(&Hash::of(&*row.parent_uuid)).copied().unwrap_or(own);
        self.chains.insert(own, root);
        Some(root.to_string())
    }

    fn take_message(&mut self, row: &Row, agent: Option<String>, cwd: &str) {
        let Some(message) = &row.message else { return };
        let of_kind = |kind| message.content.iter().filter(move |block| block.kind == kind);
        if row.kind == "assistant" {
            let at =
                self.open_message(agent, Some(&*message.id).filter(|id| !id.is_empty()), &row.uuid);
            let open = &mut self.open[at];
            // Every row of a message repeats its usage, and the last has the final count.
            open.tokens = message.usage.unwrap_or(open.tokens);
            for block in of_kind("tool_use") {
                if !open.uses.iter().any(|known| known.id == block.id) {
                    // Most messages make one call, and room for a call is large.
                    open.uses.reserve_exact(1);
                    open.uses.push(OpenUse {
                        id: block.id.to_string(),
                        name: block.name.to_string(),
                        input: block.input.map(str::to_owned),
                        cwd: cwd.to_owned(),
                        call: None,
                    });
                }
            }
        } else if row.kind == "user" && of_kind("tool_result").next().is_some() {
            let structured = row.tool_use_result.filter(|_| of_kind("tool_result").count() == 1);
            of_kind("tool_result").for_each(|block| self.take_result(block, structured));
        } else if row.kind == "user" && !row.is_meta && !row.is_compact_summary {
            let texts: Vec<_> =
                message.content.iter().filter_map(|block| decode(block.text?)).collect();
            self.take_prompt(&texts.join("\n"), agent);
        }
    }

    /// The index of the agent's open message with this id, after closing any other.
    fn open_message(&mut self, agent: Option<String>, id: Option<&str>, row_id: &str) -> usize {
        if let Some(at) = self.open.iter().position(|open| open.agent == agent) {
            let open = &self.open[at];
            if id.map_or_else(
                || open.uses.iter().all(|used| used.call.is_none()),
                |id| Hash::of(id) == open.id,
            ) {
                return at;
            }
            self.close(at);
        }
        let id = Hash::of(id.unwrap_or(row_id));
        self.open.push(OpenMessage {
            agent,
            id,
            time: self.time,
            tokens: Tokens::default(),
            uses: Vec::new(),
        });
        self.open.len() - 1
    }

    fn take_result(&mut self, block: &Block, structured: Option<&str>) {
        let id = &*block.id;
        for open in &mut self.open {
            let Some(used) = open.uses.iter_mut().find(|used| used.id == id && used.call.is_none())
            else {
                continue;
            };
            let tool = ToolUse {
                id: Some(id),
                name: &used.name,
                input: used.input.as_deref(),
                cwd: &used.cwd,
            };
            let failed = block.is_error;
            let structured = structured.filter(|result| !failed && result.starts_with('{'));
            let call =
                tool.call(structured.map_or(Report::Seen(block.content, Some(failed)), |result| {
                    Report::Structured(Some(result))
                }));
            let launched = structured
                .and_then(|result| launched_agent(&tool, result))
                .map(|(agent, description)| What::Launched { agent, description });
            let task =
                (!failed).then(|| TaskChange::of(&tool, block.content)).flatten().map(What::Task);
            self.items.extend(launched.into_iter().chain(task).map(|what| Item {
                time: self.time,
                agent: open.agent.clone(),
                what,
            }));
            (used.call, used.input, open.time) = (Some(call), None, self.time);
            return;
        }
    }

    fn take_prompt(&mut self, text: &str, agent: Option<String>) {
        // A subagent's prompts come from its parent.
        if agent.is_none() && is_from_the_person(text) && !text.starts_with("[Request interrupted")
        {
            if let Some(at) = self.open.iter().position(|open| {
                open.agent.is_none() && open.uses.iter().all(|used| used.call.is_some())
            }) {
                self.close(at);
            }
            self.items.push_back(Item {
                time: self.time,
                agent,
                what: What::Prompt(text.to_owned()),
            });
        }
    }

    fn close(&mut self, at: usize) {
        let OpenMessage { agent, id, time, tokens, uses } = self.open.remove(at);
        let calls = uses.into_iter().filter_map(|used| used.call).collect();
        self.items.push_back(Item { time, agent, what: What::Message { id, calls, tokens } });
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
            let used = |n: usize| json!({"type": "assistant", "message": {"id": "m", "content": [{"type": "tool_use", "id": n.to_string(), "name": "Bash", "input": {"command": "make"}}]}});
            let answer = |n: &usize| json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": n.to_string(), "content": output}]}});
            let mut reader = Reader::new(None);
            // Every row comes twice, as after a resume in older versions.
            for row in (0..6).map(used).chain(answers[..answered].iter().map(answer)).flat_map(|row| [row.to_string(), row.to_string()]) {
                reader.take(&Row::parse(&row).unwrap());
            }
            reader.finish();
            let Some(Item { what: What::Message { calls, .. }, .. }) = reader.items.pop_front() else { panic!("a message") };
            let expected: Vec<_> = (0..6).filter(|n| answers[..answered].contains(n)).map(|n| Some(n.to_string())).collect();
            prop_assert_eq!(calls.into_iter().map(|call| call.id).collect::<Vec<_>>(), expected);
            prop_assert!(reader.items.is_empty());
        }
    }
}
