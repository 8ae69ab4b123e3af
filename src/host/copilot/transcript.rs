//! Turns a Copilot CLI session's `events.jsonl` into records.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::product::config_dir;
use super::tools::{self, TOOLS};
use crate::engine::call::Hash;
use crate::engine::event::{Kind, Prompt, Sender, Tokens, TurnEnd};
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{Layout, Opening, Reader, Recorder, Source, Transcripts, is_json_lines};
use crate::host::tools::input;

pub const FILE: &str = "events.jsonl";
const SESSIONS: &str = "session-state";
/// How the prompt starts with which autopilot sends the model back after each turn.
pub const AUTOPILOT: &str = "You have not yet marked the task as complete";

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
    transformed_content: Field<'a>,
    tool_call_id: Field<'a>,
    parent_tool_call_id: Field<'a>,
    tool_name: Field<'a>,
    arguments: Field<'a>,
    result: Nested<Details<'a>>,
    error: Nested<Details<'a>>,
    usage: Nested<Counts<'a>>,
    model_metrics: Field<'a>,
    status_code: Field<'a>,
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

/// One model's share of a session, in `session.shutdown`.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ModelMetrics<'a> {
    usage: Counts<'a>,
}

impl Counts<'_> {
    fn tokens(&self) -> Tokens {
        let tokens = Tokens {
            input: self.input_tokens.count(),
            output: self.output_tokens.count(),
            cache_written: self.cache_write_tokens.count(),
            cache_read: self.cache_read_tokens.count(),
            ..Tokens::default()
        };
        tokens.with_cache_in_input()
    }
}

impl EventRow<'_> {
    fn cwd(&self) -> Option<String> {
        self.data.context.object()?.cwd.owned()
    }
}

fn folder() -> Option<PathBuf> {
    Some(config_dir()?.join(SESSIONS))
}

/// The transcript of a session. Tool events do not name it.
pub fn of_session(id: &str) -> Option<String> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let folder = folder().filter(|_| is_plain)?;
    folder.join(id).join(FILE).into_os_string().into_string().ok()
}

pub struct EventLogs;

impl Transcripts for EventLogs {
    fn folders(&self) -> Vec<PathBuf> {
        folder().into_iter().collect()
    }

    /// Older versions keep `SESSION.jsonl` in place of `SESSION/events.jsonl`.
    fn has_own_name(&self, file: &Path) -> bool {
        file.ends_with(FILE)
            || (is_json_lines(file) && file.parent().is_some_and(|it| it.ends_with(SESSIONS)))
    }

    fn claims(&self, line: &str) -> bool {
        line.contains("\"session.start\"") || line.contains("\"user.message\"")
    }

    /// What `--output-format json` prints has the same rows, less those about the session.
    fn opening(&self, source: &Source) -> io::Result<Option<Opening>> {
        source.first_match(|line| {
            let row = json::object::<EventRow>(line)
                .filter(|row| row.kind.is("session.start") || row.kind.is("user.message"))?;
            Some(Opening {
                session_id: row.data.session_id.owned(),
                thread: row.data.session_id.text().into_owned(),
                cwd: row.cwd(),
                time: row.timestamp.time().unwrap_or(0),
                ..Opening::default()
            })
        })
    }

    fn reader(&self, _: &Path, _: Layout, _: &mut Recorder) -> Box<dyn Reader> {
        Box::new(EventReader)
    }
}

struct EventReader;

impl Reader for EventReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: EventRow = json::object(line)?;
        let data = &row.data;
        out.set_time(row.timestamp);
        out.agent_id = row.agent_id.owned().or_else(|| data.parent_tool_call_id.owned());
        match &*row.kind.text() {
            "session.start" | "session.resume" => {
                if let Some(cwd) = row.cwd() {
                    out.cwd = cwd;
                }
            }
            "user.message"
                if data.content.string().is_none()
                    && data.transformed_content.text().contains(AUTOPILOT) =>
            {
                out.push(Kind::turn_ended());
                out.push(Kind::Prompt(Prompt::new(Sender::Agent, AUTOPILOT)));
            }
            "user.message" => out.push_prompt(&data.content.text()),
            "tool.execution_start" => {
                let name = data.tool_name.text();
                out.start_call(TOOLS, data.tool_call_id, &name, input(data.arguments));
            }
            "tool.execution_complete" => take_result(data, out),
            "session.usage_record" => {
                if let Some(counts) = data.usage.object() {
                    out.carried.model = Some(counts.model.text().into_owned());
                    let message = Hash::of(&*row.id.text());
                    out.push(Kind::spent(out.usage(
                        message,
                        counts.model.owned(),
                        counts.tokens(),
                    )));
                }
            }
            // An older version records no request by itself, only the totals when it exits.
            "session.shutdown" if out.carried.model.is_none() => take_totals(&row, out),
            "session.error" if data.status_code.raw().is_some() && out.agent_id.is_none() => {
                out.push(Kind::TurnEnded(TurnEnd::by_api(data.status_code.count())));
            }
            "session.compaction_complete" => out.push(Kind::Compacted),
            _ => {}
        }
        Some(())
    }
}

/// A session that is resumed goes on from its earlier totals.
fn take_totals(row: &EventRow, out: &mut Recorder) {
    let models: BTreeMap<String, ModelMetrics> = row.data.model_metrics.parse().unwrap_or_default();
    for (model, metrics) in models {
        let tokens = out.gain(&model, metrics.usage.tokens());
        out.push_sum(Hash::of(&*row.id.text()).then(&model), Some(model), tokens);
    }
}

fn take_result(data: &Data, out: &mut Recorder) {
    let Some(used) = out.end_call(data.tool_call_id) else { return };
    out.push_call(match (data.error.object(), data.result.object()) {
        (Some(error), _) => used.failed(&error.message.text()),
        (None, Some(result)) => tools::returned(&used, &result.content.text()),
        (None, None) => used.unreadable(),
    });
}
