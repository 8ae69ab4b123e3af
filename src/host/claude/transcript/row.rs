//! One line of a transcript, in the shapes that the client's versions have written.

use std::borrow::Cow;

use crate::host::claude::json::Json;

/// A text that the row lacks is empty, and a `&str` is a value's own JSON.
#[derive(Default)]
pub struct Row<'a> {
    pub kind: Cow<'a, str>,
    pub uuid: Cow<'a, str>,
    pub parent_uuid: Cow<'a, str>,
    pub session_id: Cow<'a, str>,
    pub agent_id: Cow<'a, str>,
    pub cwd: Cow<'a, str>,
    timestamp: Cow<'a, str>,
    pub is_sidechain: bool,
    pub is_meta: bool,
    pub is_compact_summary: bool,
    pub message: Option<Message<'a>>,
    pub tool_use_result: Option<&'a str>,
    /// In a `progress` row, a subagent's id and its own row.
    pub progress_agent: Cow<'a, str>,
    pub progress_row: Option<&'a str>,
    pub attachment_kind: Cow<'a, str>,
    /// A prompt typed while the agent was working.
    pub attached_prompt: Option<&'a str>,
    /// Set when the line is a recorded hook event instead.
    pub hook_event: Cow<'a, str>,
}

#[derive(Default)]
pub struct Message<'a> {
    pub id: Cow<'a, str>,
    /// A bare string is read as one text block.
    pub content: Vec<Block<'a>>,
    pub usage: Option<Tokens>,
}

/// Tokens of every kind, and how many of them were read from the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub total: u64,
    pub cached: u64,
}

#[derive(Default)]
pub struct Block<'a> {
    pub kind: Cow<'a, str>,
    pub text: Option<&'a str>,
    /// The id of the call that it makes or answers.
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub input: Option<&'a str>,
    pub content: Option<&'a str>,
    pub is_error: bool,
}

impl<'a> Row<'a> {
    /// `None` for a damaged line.
    pub fn parse(line: &'a str) -> Option<Self> {
        if !line.trim_start().starts_with('{') {
            return None;
        }
        let mut row = Self::default();
        Json::read(line, |json, name| match name {
            "type" => json.string(&mut row.kind),
            "uuid" => json.string(&mut row.uuid),
            "parentUuid" => json.string(&mut row.parent_uuid),
            "sessionId" => json.string(&mut row.session_id),
            "agentId" => json.string(&mut row.agent_id),
            "cwd" => json.string(&mut row.cwd),
            "timestamp" => json.string(&mut row.timestamp),
            "isSidechain" => json.flag(&mut row.is_sidechain),
            "isMeta" => json.flag(&mut row.is_meta),
            "isCompactSummary" => json.flag(&mut row.is_compact_summary),
            "message" => row.message.insert(Message::default()).fill(json),
            "toolUseResult" => json.raw(&mut row.tool_use_result),
            "data" => json.fields(|json, name| match name {
                "agentId" => json.string(&mut row.progress_agent),
                "message" => json.raw(&mut row.progress_row),
                _ => json.skip(),
            }),
            "attachment" => json.fields(|json, name| match name {
                "type" => json.string(&mut row.attachment_kind),
                "prompt" => json.raw(&mut row.attached_prompt),
                _ => json.skip(),
            }),
            "hook_event_name" => json.string(&mut row.hook_event),
            _ => json.skip(),
        })?;
        Some(row)
    }

    /// Milliseconds since 1970.
    pub fn time(&self) -> Option<u64> {
        self.timestamp.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
    }
}

impl<'a> Message<'a> {
    fn fill(&mut self, json: &mut Json<'a>) -> Option<()> {
        json.fields(|json, name| match name {
            "id" => json.string(&mut self.id),
            "content" if json.is_list() => json.items(|json| self.new_block().fill(json)),
            "content" => json.raw(&mut self.new_block().text),
            "usage" => self.usage.insert(Tokens::default()).fill(json),
            _ => json.skip(),
        })
    }

    fn new_block(&mut self) -> &mut Block<'a> {
        let last = self.content.len();
        self.content.push(Block::default());
        &mut self.content[last]
    }
}

impl Tokens {
    fn fill(&mut self, json: &mut Json) -> Option<()> {
        json.fields(|json, name| {
            let count = json.count()?;
            if name == "cache_read_input_tokens" {
                self.cached = count;
            } else if !matches!(
                name,
                "input_tokens" | "output_tokens" | "cache_creation_input_tokens"
            ) {
                return Some(());
            }
            self.total = self.total.saturating_add(count);
            Some(())
        })
    }
}

impl<'a> Block<'a> {
    fn fill(&mut self, json: &mut Json<'a>) -> Option<()> {
        json.fields(|json, name| match name {
            "type" => json.string(&mut self.kind),
            "text" => json.raw(&mut self.text),
            "id" | "tool_use_id" => json.string(&mut self.id),
            "name" => json.string(&mut self.name),
            "input" => json.raw(&mut self.input),
            "content" => json.raw(&mut self.content),
            "is_error" => json.flag(&mut self.is_error),
            _ => json.skip(),
        })
    }
}
