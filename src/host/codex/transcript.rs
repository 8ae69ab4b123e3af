//! Turns Codex's rollouts, one for each thread, into records.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::log::{self, LogReader};
use super::product::config_dir;
use super::rollout::{self, Item, Payload, RolloutRow};
use super::tools::TOOLS;
use crate::engine::call::{Call, FileChange, FileEdit, Hash, Response};
use crate::engine::event::{FollowUp, Kind, Presence, Usage};
use crate::host::reading::{
    Layout, Nearby, Opening, Reader, Recorder, Source, Transcripts, entries,
};
use crate::host::tools::{self, Tool, ToolUse};
use crate::host::{json, patch};

/// The tool that runs a script, from which current models call the others.
const SCRIPT_TOOL: &str = "exec";
const THREAD_ROW: &str = "session_meta";
/// Rollouts are filed under `YEAR/MONTH/DAY` there, until `codex archive` moves one.
const SESSIONS: &str = "sessions";
const ARCHIVE: &str = "archived_sessions";

pub struct Rollouts;

impl Transcripts for Rollouts {
    fn folders(&self) -> Vec<PathBuf> {
        config_dir().iter().flat_map(|home| [home.join(SESSIONS), home.join(ARCHIVE)]).collect()
    }

    fn claims(&self, line: &str) -> bool {
        line.contains(THREAD_ROW) || line.contains(log::FIRST_EVENT)
    }

    fn opening(&self, source: &Source) -> io::Result<Option<Opening>> {
        let mut lines = source.glance()?;
        let line = lines.next_line()?.unwrap_or_default();
        let Some(row) = thread_row(&line) else { return log::opening(source) };
        let payload = &row.payload;
        let parent = payload.parent();
        let is_fork = parent.is_none() && payload.forked_from_id.raw().is_some();
        let mut opening = Opening {
            session_id: parent.clone().or_else(|| payload.id.owned()),
            thread: payload.id.text().into_owned(),
            parent,
            cwd: payload.cwd.owned(),
            time: began(&row),
            presence: if payload.source.is("exec") { Presence::Absent } else { Presence::Unknown },
            layout: Layout::Rows,
        };
        // An older fork goes on with copies of its ancestors' rows. It sorts just after them.
        let mut generation = 0;
        while is_fork
            && let Some(line) = lines.next_line()?
            && let Some(ancestor) = thread_row(&line)
        {
            generation += 1;
            opening.time = began(&ancestor) + generation;
        }
        Ok(Some(opening))
    }

    fn reader(&self, _: &Path, layout: Layout, _: &mut Recorder) -> Box<dyn Reader> {
        match layout {
            Layout::Log => Box::<LogReader>::default(),
            _ => Box::<RolloutReader>::default(),
        }
    }

    /// A thread is filed under the day on which it began, which for a subagent can be a later one.
    fn nearby(&self, main: &Path) -> Nearby {
        let own = main.parent().unwrap_or(main);
        let mut folders = vec![own.to_owned()];
        let is_root = |folder: &&Path| folder.ends_with(SESSIONS) || folder.ends_with(ARCHIVE);
        if let Some(root) = main.ancestors().take(5).find(is_root) {
            let sessions = root.with_file_name(SESSIONS);
            let first_day = if root == sessions { own } else { &sessions };
            let mut level = vec![sessions.clone()];
            for _ in ["year", "month", "day"] {
                let inner = level.iter().flat_map(|folder| entries(folder));
                level = inner
                    .filter(|it| it.as_path() > first_day || first_day.starts_with(it))
                    .collect();
            }
            folders.extend(level);
            folders.push(root.with_file_name(ARCHIVE));
        }
        Nearby { folders, prefix: "" }
    }
}

fn thread_row(line: &str) -> Option<RolloutRow<'_>> {
    json::object::<RolloutRow>(line).filter(|row| row.kind.is(THREAD_ROW))
}

fn began(thread: &RolloutRow) -> u64 {
    thread.payload.timestamp.time().or(thread.timestamp.time()).unwrap_or(0)
}

#[derive(Default)]
struct RolloutReader {
    /// Commands, patches and MCP calls that ran each have an item of their own.
    has_items: bool,
}

impl Reader for RolloutReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: RolloutRow = json::object(line)?;
        out.set_time(row.timestamp);
        take_usage(&row.payload, out);
        let payload = &row.payload;
        match &*payload.kind.string().unwrap_or_else(|| row.kind.text()) {
            // A fork can stamp its copies with a new time, so a row is dated by its thread and turn.
            THREAD_ROW => {
                self.has_items |= payload.history_mode.is("paginated");
                let origin = payload.forked_from_id.string().unwrap_or(payload.id.text());
                out.carried.origin = Hash::of(&*origin);
                out.carried.stamp = Some(out.carried.origin);
            }
            "turn_context" => {
                out.carried.stamp = Some(out.carried.origin.then(&*payload.turn_id.text()));
                out.carried.model = payload.model.owned();
                out.cwd = payload.cwd.owned().unwrap_or_default();
            }
            _ if out.skips_calls => {}
            "function_call" | "custom_tool_call" => {
                let name = format!("{}{}", payload.namespace.text(), payload.name.text());
                let arguments =
                    payload.arguments.string().and_then(|json| serde_json::from_str(&json).ok());
                let input = arguments.unwrap_or_else(|| payload.input.text().into());
                out.start_call(TOOLS, payload.call_id, &name, input);
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(used) = out.end_call(payload.call_id)
                    && let Some(call) = self.answered(used, &payload.output.text())
                {
                    out.push_call(call);
                }
            }
            "item_completed" => {
                if let Some(item) = payload.item.object() {
                    take_item(item, out);
                }
            }
            "user_message" => out.push_prompt(&payload.message.text()),
            "compacted" => out.push(Kind::Compacted),
            "task_complete" if out.agent_id.is_some() => out.push(Kind::AgentStopped),
            "task_complete" => out.push(match payload.ended_by_api() {
                Some(end) => Kind::TurnEnded(end),
                None => Kind::turn_ended_before(FollowUp::Goal),
            }),
            _ => {}
        }
        Some(())
    }
}

/// Two rows report each request, of which only the first may name the model, and a new turn
/// repeats the last. The thread's total shows when it is the same request.
fn take_usage(payload: &Payload, out: &mut Recorder) {
    out.carried.is_fast = payload.is_fast().unwrap_or(out.carried.is_fast);
    let Some((tokens, total)) = payload.spent() else { return };
    if out.gain("thread", total).total() == 0 {
        return;
    }
    let message = out.stamp().then(total.prompt().to_le_bytes()).then(total.output.to_le_bytes());
    let tier = if out.carried.is_fast { Usage::FAST } else { "" };
    let model = payload.model.owned().or_else(|| out.carried.model.clone());
    out.push(Kind::spent(out.usage(message, model.map(|model| model + tier), tokens)));
}

fn take_item(item: &Item, out: &mut Recorder) {
    if item.kind.is("UserMessage") {
        out.push_prompt(&item.content.text());
    } else if let Some(call) = completed(item, &out.cwd) {
        out.end_call(item.id);
        out.push_call(call);
    }
}

fn completed(item: &Item, thread_cwd: &str) -> Option<Call> {
    let id = item.id.owned()?;
    let cwd = item.cwd.text();
    let cwd = cwd.strip_prefix("file://").unwrap_or(thread_cwd);
    let used = |name: &str, input| ToolUse::new(TOOLS, Some(id), name, input, cwd);
    let failed = item.status.is("failed");
    match &*item.kind.text() {
        "CommandExecution" => {
            // The shell, its flags, and then the line.
            let line = item.command.parse::<Vec<String>>()?.pop()?;
            let used = used("Bash", json!({"command": line}));
            Some(used.exited(item.exit_code.parse()?, &item.aggregated_output.text()))
        }
        "FileChange" => {
            let changes: BTreeMap<String, Change> = item.changes.parse()?;
            let edits: Vec<_> = changes.iter().map(|(path, each)| each.edit(path)).collect();
            let error = item.stderr.text();
            let response = if failed {
                Response::Failed { output: &error, status: "Failed" }
            } else {
                Response::Succeeded { output: "", original: None }
            };
            Some(used("apply_patch", tools::input(item.changes)).call_editing(&edits, &response))
        }
        "McpToolCall" => {
            let name = format!("mcp__{}__{}", item.server.text(), item.tool.text());
            let used = used(&name, tools::input(item.arguments));
            let said = rollout::result_text(item.result) + item.error.text();
            Some(if failed { used.failed(&said) } else { used.succeeded(&said) })
        }
        _ => None,
    }
}

impl RolloutReader {
    /// `None` for a call that is counted by its item.
    fn answered(&self, mut used: ToolUse, whole: &str) -> Option<Call> {
        #[derive(Deserialize)]
        struct Structured {
            output: String,
            exit_code: Option<i64>,
            #[serde(default)]
            metadata: Value,
        }
        let preamble = rollout::preamble(whole);
        let mut output = whole[preamble.len()..].trim().to_owned();
        let script_failed = preamble.starts_with("Script failed");
        if used.name == SCRIPT_TOOL {
            if self.has_items && !script_failed {
                return None;
            }
            if let Some((name, input)) = sole_call(used.input.as_str()?) {
                used = ToolUse::new(TOOLS, used.id, &name, input, &used.cwd);
            }
        }
        let mut code = ["Process exited with code ", "Exit code: "]
            .iter()
            .find_map(|words| preamble.split_once(words)?.1.lines().next()?.parse().ok());
        if let Some(structured) = json::object::<Structured>(&output) {
            code = structured.exit_code.or(structured.metadata["exit_code"].as_i64());
            output = structured.output;
        }
        if let Some(workdir) = used.input["workdir"].as_str() {
            used.cwd = workdir.to_owned();
        }
        let is_running = preamble.contains(" running with ");
        Some(match (used.tool, code) {
            _ if script_failed => used.failed(output.trim_start_matches("Script error:")),
            (Tool::Shell { .. }, _) if is_running && self.has_items => return None,
            (Tool::Shell { .. }, _) if is_running => used.call(&Response::Detached),
            (Tool::Shell { .. } | Tool::Patch { .. }, Some(code)) => used.exited(code, &output),
            // With no word of how it ended, it never started.
            (Tool::Shell { .. } | Tool::Patch { .. }, None) if preamble.is_empty() => {
                used.failed(&output)
            }
            _ => used.succeeded(&output),
        })
    }
}

/// The command or patch of a script that makes just one call, and spells it out.
fn sole_call(script: &str) -> Option<(String, Value)> {
    let [_, call] = script.split("tools.").collect::<Vec<_>>()[..] else { return None };
    let (name, arguments) = call.split_once('(')?;
    let literal =
        |text: &str| String::deserialize(&mut serde_json::Deserializer::from_str(text)).ok();
    let field = |name| literal(arguments.split_once(name)?.1.split_once(':')?.1);
    let input = match name {
        "apply_patch" => literal(arguments)?.into(),
        "exec_command" => json!({"cmd": field("cmd")?, "workdir": field("workdir")}),
        _ => return None,
    };
    Some((name.to_owned(), input))
}

#[derive(Deserialize)]
struct Change {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default, alias = "unified_diff")]
    content: String,
}

impl Change {
    fn edit<'a>(&self, path: &'a str) -> FileEdit<'a> {
        let change = match &*self.kind {
            "add" => FileChange::Content(self.content.clone()),
            "delete" => FileChange::Removal,
            _ => FileChange::Hunks(patch::hunks(&self.content)),
        };
        FileEdit { path, change }
    }
}
