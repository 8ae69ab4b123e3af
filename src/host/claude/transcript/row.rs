//! One line of a transcript, in the shapes that the client's versions have written.

use std::borrow::Cow;

use serde::Deserialize;

use crate::engine::event::{Presence, Tokens, Usage};
use crate::host::json::{self, Field, Nested};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    session_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub cwd: Field<'a>,
    pub timestamp: Field<'a>,
    pub is_sidechain: Field<'a>,
    #[serde(alias = "isSynthetic")]
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    /// The client wrote this answer itself, as the API had given up with `error`.
    pub is_api_error_message: Field<'a>,
    pub error: Field<'a>,
    entrypoint: Field<'a>,
    /// Set on a timer's prompt.
    pub wakeup_source: Field<'a>,
    pub message: Nested<RowMessage<'a>>,
    #[serde(alias = "tool_use_result")]
    pub tool_use_result: Field<'a>,
    pub data: Nested<Progress<'a>>,
    pub attachment: Nested<Attachment<'a>>,
    /// This and the next are set in a `--output-format stream-json` log.
    #[serde(rename = "session_id")]
    pub streamed_session_id: Field<'a>,
    #[serde(rename = "parent_tool_use_id")]
    pub parent_tool_use_id: Field<'a>,
}

/// A subagent's own row, inside its parent's file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Progress<'a> {
    pub agent_id: Field<'a>,
    pub message: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    /// Typed while the agent was working.
    pub prompt: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RowMessage<'a> {
    pub id: Field<'a>,
    model: Field<'a>,
    content: Nested<Block<'a>>,
    usage: Nested<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Counts<'a> {
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    cache_creation_input_tokens: Field<'a>,
    cache_read_input_tokens: Field<'a>,
    cache_creation: Nested<CacheWrites<'a>>,
    speed: Field<'a>,
    iterations: Nested<Box<Counts<'a>>>,
    /// This and the next are those of an iteration.
    #[serde(rename = "type")]
    kind: Field<'a>,
    model: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CacheWrites<'a> {
    ephemeral_1h_input_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    text: Field<'a>,
    pub id: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub name: Field<'a>,
    pub input: Field<'a>,
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

impl<'a> Row<'a> {
    /// `None` for a damaged line.
    pub fn parse(line: &'a str) -> Option<Self> {
        json::object(line)
    }

    pub fn session_id(&self) -> Option<String> {
        self.session_id.owned().or_else(|| self.streamed_session_id.owned())
    }

    pub fn presence(&self) -> Presence {
        // Only a script keeps a stream-json log.
        let attended = if self.streamed_session_id.raw().is_some() { "0" } else { "" };
        crate::host::claude::prompt::presence(&self.entrypoint.text(), attended)
    }

    /// Whether it shows that its file is one of Claude Code's transcripts.
    pub fn is_own(&self) -> bool {
        self.kind.string().is_some_and(|kind| {
            self.session_id.raw().is_some()
                || (self.streamed_session_id.raw().is_some() && kind == "system")
                || self.message.object().is_some()
                || matches!(&*kind, "summary" | "file-history-snapshot")
        })
    }
}

impl<'a> RowMessage<'a> {
    pub fn blocks(&self, kind: &str) -> impl Iterator<Item = &Block<'a>> {
        self.content.list().iter().filter(move |block| block.kind.is(kind))
    }

    pub fn text(&self) -> Cow<'_, str> {
        if let Nested::Text(text) = &self.content {
            return text.into();
        }
        let texts: Vec<_> =
            self.content.list().iter().filter_map(|block| block.text.string()).collect();
        texts.join("\n").into()
    }

    /// Its own request's model and tokens.
    pub fn spent(&self) -> Option<(Option<String>, Tokens)> {
        let counts = self.usage.object()?;
        let tier = if counts.speed.is("fast") { Usage::FAST } else { "" };
        Some((self.model.owned().map(|model| model + tier), counts.tokens()))
    }

    /// The further requests that the service made for it. The counts of the message itself sum up
    /// only its iterations of the type `message`, not those of an advisor or a compaction.
    pub fn further_requests(&self) -> impl Iterator<Item = (Option<String>, Tokens)> {
        let iterations = self.usage.object().into_iter().flat_map(|all| all.iterations.list());
        let further =
            iterations.filter(|each| each.kind.is("advisor_message") || each.kind.is("compaction"));
        further.map(|each| (each.model.owned().or_else(|| self.model.owned()), each.tokens()))
    }
}

impl Counts<'_> {
    fn tokens(&self) -> Tokens {
        let written = self.cache_creation_input_tokens.count();
        let writes = self.cache_creation.object();
        let for_an_hour =
            writes.map_or(0, |all| all.ephemeral_1h_input_tokens.count().min(written));
        Tokens {
            input: self.input_tokens.count(),
            output: self.output_tokens.count(),
            cache_written: written - for_an_hour,
            hour_cache_written: for_an_hour,
            cache_read: self.cache_read_input_tokens.count(),
        }
    }
}
