//! Reads what `gemini --output-format stream-json` prints. It has no folder and no exit codes, and
//! of a result only what the person would have been shown.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::tools::{self, TOOLS};
use crate::engine::call::Call;
use crate::engine::event::{Kind, Tokens};
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{Opening, Reader, Recorder};
use crate::host::tools::{Tool, ToolUse, input};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct LogRow<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    session_id: Field<'a>,
    model: Field<'a>,
    role: Field<'a>,
    content: Field<'a>,
    tool_name: Field<'a>,
    tool_id: Field<'a>,
    parameters: Field<'a>,
    status: Field<'a>,
    output: Field<'a>,
    error: Nested<ToolError<'a>>,
    stats: Nested<Stats>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ToolError<'a> {
    message: Field<'a>,
}

/// Those of a whole run, with its subagents.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    /// With the model's thoughts, which no other field has.
    total_tokens: u64,
    /// With the cached.
    input_tokens: u64,
    output_tokens: u64,
    cached: u64,
    /// Older versions lack it.
    models: BTreeMap<String, Stats>,
}

impl Stats {
    fn tokens(&self) -> Tokens {
        let output = self.total_tokens.saturating_sub(self.input_tokens).max(self.output_tokens);
        let input = self.input_tokens;
        Tokens { input, output, cache_read: self.cached, ..Tokens::default() }.with_cache_in_input()
    }
}

pub fn opening_in(line: &str) -> Option<Opening> {
    if !line.contains("\"init\"") {
        return None;
    }
    let row = json::object::<LogRow>(line).filter(|row| row.kind.is("init"))?;
    Some(Opening::of_log(row.session_id.owned()?, row.timestamp.time().unwrap_or(0)))
}

#[derive(Default)]
pub struct LogReader {
    session_id: Option<String>,
}

impl Reader for LogReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: LogRow = json::object(line)?;
        out.set_time(row.timestamp);
        match &*row.kind.text() {
            "init" => {
                out.carried.model = row.model.owned();
                self.session_id = row.session_id.owned();
            }
            "message" if row.role.is("user") => {
                out.start_run(self.session_id.clone(), &row.content.text());
            }
            "tool_use" => {
                out.start_call(TOOLS, row.tool_id, &row.tool_name.text(), input(row.parameters));
            }
            "tool_result" => {
                if let Some(used) = out.end_call(row.tool_id) {
                    out.push_call(answered(&used, &row));
                }
            }
            "result" => {
                if let Some(stats) = row.stats.object() {
                    take_stats(stats, out);
                }
                out.push(Kind::turn_ended());
            }
            _ => {}
        }
        Some(())
    }
}

fn answered(used: &ToolUse, row: &LogRow) -> Call {
    let output = row.output.text();
    if row.status.is("error") {
        return tools::failed(used, &row.error.object().map_or(output, |it| it.message.text()));
    }
    match used.tool {
        Tool::Shell { .. } | Tool::Edit { .. } | Tool::Write { .. } => used.succeeded(&output),
        Tool::Other if !output.is_empty() => used.succeeded(&output),
        // A summary such as "Found 3 matches" is alike for different results.
        _ => used.unreadable(),
    }
}

fn take_stats(stats: &Stats, out: &mut Recorder) {
    if stats.models.is_empty() {
        out.push_sum(out.stamp(), out.carried.model.clone(), stats.tokens());
    }
    for (model, stats) in &stats.models {
        out.push_sum(out.stamp().then(model), Some(model.clone()), stats.tokens());
    }
}
