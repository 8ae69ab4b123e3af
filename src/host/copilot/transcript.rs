//! Turns a Copilot CLI session's `events.jsonl` into records.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::Copilot;
use super::tools::{self, TOOLS};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{Kind, Prompt, Sender, Tokens, Usage};
use crate::host::Host;
use crate::host::json::{self, Field, Nested};
use crate::host::tools::Use;
use crate::host::transcript::{Lines, Opening, Reader, Record, Transcripts};

pub const FILE: &str = "events.jsonl";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    id: Field<'a>,
    timestamp: Field<'a>,
    agent_id: Field<'a>,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Data<'a> {
    session_id: Field<'a>,
    context: Nested<Details<'a>>,
    content: Field<'a>,
    tool_call_id: Field<'a>,
    parent_tool_call_id: Field<'a>,
    tool_name: Field<'a>,
    arguments: Field<'a>,
    result: Nested<Details<'a>>,
    error: Nested<Details<'a>>,
    usage: Nested<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    cwd: Field<'a>,
    content: Field<'a>,
    message: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Counts<'a> {
    model: Field<'a>,
    /// With those from and for the cache.
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    cache_read_tokens: Field<'a>,
    cache_write_tokens: Field<'a>,
}

impl Row<'_> {
    fn usage(&self) -> Option<Usage> {
        let counts = self.data.usage.object().filter(|_| self.kind.is("session.usage_record"))?;
        let cache_read = counts.cache_read_tokens.count();
        let cache_written = counts.cache_write_tokens.count();
        let cached = cache_read.saturating_add(cache_written);
        let input = counts.input_tokens.count().saturating_sub(cached);
        Some(Usage {
            message: Hash::of(&*self.id.text()),
            model: counts.model.owned(),
            tokens: Tokens {
                input,
                output: counts.output_tokens.count(),
                cache_written,
                cache_read,
                ..Tokens::default()
            },
            time: self.timestamp.time(),
        })
    }

    fn cwd(&self) -> Option<String> {
        self.data.context.object()?.cwd.owned()
    }
}

/// Tool events do not name it.
pub fn of_session(id: &str) -> Option<String> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let folder = Copilot.folder().filter(|_| is_plain)?;
    folder.join(id).join(FILE).into_os_string().into_string().ok()
}

impl Transcripts for Copilot {
    fn folder(&self) -> Option<PathBuf> {
        Some(self.config_dir()?.join("session-state"))
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.contains("session.start")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        let mut lines = Lines::glance(path)?;
        let line = lines.next_line()?.unwrap_or_default();
        let row = json::object::<Row>(&line).filter(|row| row.kind.is("session.start"));
        Ok(row.map(|row| Opening {
            session_id: row.data.session_id.owned(),
            cwd: row.cwd(),
            time: row.timestamp.time().unwrap_or(0),
            ..Opening::default()
        }))
    }

    fn reader(&self, _: &Path, time: u64) -> Box<dyn Reader> {
        Box::new(EventReader { time, ..EventReader::default() })
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        json::object::<Row>(line)?.usage()
    }
}

#[derive(Default)]
struct EventReader {
    time: u64,
    cwd: String,
    /// The calls that await their result, by id: each one's tool and input.
    open: HashMap<String, (String, Value)>,
}

impl Reader for EventReader {
    fn take(&mut self, line: &str, records: &mut VecDeque<Record>) -> Option<()> {
        let row: Row = json::object(line)?;
        self.time = row.timestamp.time().unwrap_or(self.time);
        let agent_id = row.agent_id.owned().or_else(|| row.data.parent_tool_call_id.owned());
        let kind =
            self.read(&row).filter(|kind| agent_id.is_none() || !matches!(kind, Kind::Prompt(_)));
        records.extend(kind.map(|kind| Record::new(self.time, agent_id, kind)));
        Some(())
    }
}

impl EventReader {
    fn read(&mut self, row: &Row) -> Option<Kind> {
        let data = &row.data;
        match &*row.kind.text() {
            "session.start" | "session.resume" => {
                self.cwd = row.cwd()?;
                None
            }
            "user.message" => Some(Kind::Prompt(Prompt::new(Sender::Person, &data.content.text()))),
            "tool.execution_start" => {
                let input = data.arguments.parse().unwrap_or_default();
                self.open.insert(data.tool_call_id.owned()?, (data.tool_name.owned()?, input));
                None
            }
            "tool.execution_complete" => self.completed(data).map(Kind::lone_call),
            "session.compaction_complete" => Some(Kind::Compacted),
            _ => row.usage().map(Kind::spent),
        }
    }

    fn completed(&mut self, data: &Data) -> Option<Call> {
        let (id, (name, input)) = self.open.remove_entry(&*data.tool_call_id.text())?;
        let used = Use { tools: TOOLS, id: Some(&id), name: &name, input: &input, cwd: &self.cwd };
        Some(match (data.error.object(), data.result.object()) {
            (Some(error), _) => used.failed(&error.message.text()),
            (None, Some(result)) => tools::returned(&used, &result.content.text()),
            (None, None) => used.unreadable(),
        })
    }
}
