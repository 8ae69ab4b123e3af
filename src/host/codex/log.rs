//! Reads what `codex exec --json` prints. It has no times, folder, model, prompts or diffs.

use std::collections::HashMap;
use std::io;

use serde::Deserialize;
use serde_json::json;

use super::rollout::{self, Counts, Item};
use super::tools::TOOLS;
use crate::engine::call::{Call, FileChange, FileEdit, Hash, Response};
use crate::engine::event::Kind;
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{Opening, Reader, Recorder, Source};
use crate::host::tools::{self, ToolUse};

pub const FIRST_EVENT: &str = "thread.started";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct LogRow<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    thread_id: Field<'a>,
    item: Nested<Item<'a>>,
    /// The thread's total so far.
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct ChangedFile {
    path: String,
}

pub fn opening(source: &Source) -> io::Result<Option<Opening>> {
    source.first_match(|line| {
        let row = json::object::<LogRow>(line).filter(|row| row.kind.is(FIRST_EVENT))?;
        Some(Opening::of_log(row.thread_id.owned()?, 0))
    })
}

#[derive(Default)]
pub struct LogReader {
    thread: String,
    /// How often each thread has been started or resumed.
    runs: HashMap<String, u32>,
}

impl Reader for LogReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: LogRow = json::object(line)?;
        match (&*row.kind.text(), row.item.object(), row.usage) {
            (FIRST_EVENT, ..) => {
                self.thread = row.thread_id.text().into_owned();
                out.carried.stamp = Some(Hash::of(&self.thread));
                *self.runs.entry(self.thread.clone()).or_default() += 1;
                out.start_run(row.thread_id.owned(), "");
            }
            ("item.completed", Some(item), _) => {
                // Each run numbers its items anew.
                let id =
                    format!("{}_{}", item.id.text(), self.runs.get(&self.thread).unwrap_or(&0));
                if let Some(call) = completed(item, id) {
                    out.push_call(call);
                }
            }
            ("turn.completed", _, Some(total)) => {
                let total = total.tokens();
                let tokens = out.gain(&self.thread, total);
                out.push_sum(out.stamp().then(total.total().to_le_bytes()), None, tokens);
                out.push(Kind::turn_ended());
            }
            _ => {}
        }
        Some(())
    }
}

fn completed(item: &Item, id: String) -> Option<Call> {
    let used = |name: &str, input| ToolUse::new(TOOLS, Some(id.clone()), name, input, "");
    let failed = item.status.is("failed");
    match &*item.kind.text() {
        "command_execution" => {
            let used = used("Bash", json!({"command": typed_line(&item.command.text())}));
            let code = item.exit_code.parse();
            Some(
                code.map_or(used.pending(), |code| {
                    used.exited(code, &item.aggregated_output.text())
                }),
            )
        }
        "file_change" => {
            // What changed is not given, so each edit is taken to be like no other.
            let files: Vec<ChangedFile> = item.changes.parse()?;
            let change = || FileChange::Hunks(vec![(String::new(), id.clone())]);
            let edits: Vec<_> =
                files.iter().map(|file| FileEdit { path: &file.path, change: change() }).collect();
            let response = if failed {
                Response::Failed { output: "the patch did not apply", status: "Failed" }
            } else {
                Response::Succeeded { output: "", original: None }
            };
            Some(used("apply_patch", json!(id)).call_editing(&edits, &response))
        }
        "mcp_tool_call" => {
            let name = format!("mcp__{}__{}", item.server.text(), item.tool.text());
            let used = used(&name, tools::input(item.arguments));
            let said = rollout::result_text(item.result) + item.error.text();
            Some(if failed { used.failed(&said) } else { used.succeeded(&said) })
        }
        // Subagents work out of the log's sight, and may change anything.
        "collab_tool_call" => Some(used(&item.tool.text(), json!(id)).unreadable()),
        _ => None,
    }
}

/// The log gives a command with the shell that ran it, as in `/bin/bash -lc 'make test'`.
fn typed_line(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, .., flag, line]) if ["-lc", "-c", "-Command"].contains(&flag.as_str()) => {
            line.clone()
        }
        _ => command.to_owned(),
    }
}
