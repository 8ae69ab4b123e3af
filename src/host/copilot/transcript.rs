//! Turns a Copilot CLI session's `events.jsonl` into records.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::product::config_dir;
use super::tools::{self, TOOLS};
use crate::engine::call::Hash;
use crate::engine::event::{Kind, Tokens, Usage};
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{Lines, Opening, Reader, Recorder, Transcripts};
use crate::host::tools::input;

pub const FILE: &str = "events.jsonl";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct EventRow<'a> {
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

impl EventRow<'_> {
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
    let folder = EventLogs.folder().filter(|_| is_plain)?;
    folder.join(id).join(FILE).into_os_string().into_string().ok()
}

pub struct EventLogs;

impl Transcripts for EventLogs {
    fn folder(&self) -> Option<PathBuf> {
        Some(config_dir()?.join("session-state"))
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.contains("session.start")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        let mut lines = Lines::glance(path)?;
        let line = lines.next_line()?.unwrap_or_default();
        let row = json::object::<EventRow>(&line).filter(|row| row.kind.is("session.start"));
        Ok(row.map(|row| Opening {
            session_id: row.data.session_id.owned(),
            cwd: row.cwd(),
            time: row.timestamp.time().unwrap_or(0),
            ..Opening::default()
        }))
    }

    fn reader(&self, _: &Path, _: &mut Recorder) -> Box<dyn Reader> {
        Box::new(EventReader)
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        json::object::<EventRow>(line)?.usage()
    }
}

struct EventReader;

impl Reader for EventReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: EventRow = json::object(line)?;
        let data = &row.data;
        out.set_time(row.timestamp);
        out.agent_id = row.agent_id.owned().or_else(|| data.parent_tool_call_id.owned());
        if let Some(usage) = row.usage() {
            out.push(Kind::spent(usage));
        }
        match &*row.kind.text() {
            "session.start" | "session.resume" => {
                if let Some(cwd) = row.cwd() {
                    out.cwd = cwd;
                }
            }
            "user.message" => out.push_prompt(&data.content.text()),
            "tool.execution_start" => {
                let name = data.tool_name.text();
                out.start_call(TOOLS, data.tool_call_id, &name, input(data.arguments));
            }
            "tool.execution_complete" => take_result(data, out),
            "session.compaction_complete" => out.push(Kind::Compacted),
            _ => {}
        }
        Some(())
    }
}

fn take_result(data: &Data, out: &mut Recorder) {
    let Some(used) = out.end_call(data.tool_call_id) else { return };
    out.push(Kind::lone_call(match (data.error.object(), data.result.object()) {
        (Some(error), _) => used.failed(&error.message.text()),
        (None, Some(result)) => tools::returned(&used, &result.content.text()),
        (None, None) => used.unreadable(),
    }));
}
