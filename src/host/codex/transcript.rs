//! Turns Codex's rollouts, one for each thread, into records.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::{Value, json};

use super::product::config_dir;
use super::rollout::{self, Item, RolloutRow};
use super::tools::TOOLS;
use crate::engine::call::{Call, FileChange, FileEdit, Response};
use crate::engine::event::{Kind, Presence, Usage};
use crate::host::reading::{Lines, Opening, Reader, Recorder, Transcripts};
use crate::host::tools::{self, Tool, ToolUse};
use crate::host::{json, patch};

/// The tool that runs a script, from which current models call the others.
const SCRIPT_TOOL: &str = "exec";

/// A rollout's first line.
struct Thread {
    opening: Opening,
    /// Its own id, if it is a subagent's.
    agent_id: Option<String>,
}

fn thread(path: &Path) -> io::Result<Option<Thread>> {
    let mut lines = Lines::glance(path)?;
    let line = lines.next_line()?.unwrap_or_default();
    let row = json::object::<RolloutRow>(&line).filter(|row| row.kind.is("session_meta"));
    Ok(row.map(|RolloutRow { timestamp, payload, .. }| {
        let session_id = payload.session_id.owned().or_else(|| payload.id.owned());
        let time = timestamp.time().unwrap_or(0);
        let presence = if payload.source.is("exec") { Presence::Absent } else { Presence::Unknown };
        Thread {
            agent_id: payload.id.owned().filter(|id| Some(id) != session_id.as_ref()),
            opening: Opening { session_id, cwd: payload.cwd.owned(), time, presence },
        }
    }))
}

/// The files of the same day.
fn siblings(file: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = file.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path())
}

fn is_of_thread(file: &Path, id: &str) -> bool {
    file.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(id))
}

pub struct Rollouts;

impl Transcripts for Rollouts {
    fn folder(&self) -> Option<PathBuf> {
        Some(config_dir()?.join("sessions"))
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.contains("session_meta")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        Ok(thread(path)?.map(|thread| thread.opening))
    }

    fn reader(&self, path: &Path, out: &mut Recorder) -> Box<dyn Reader> {
        out.agent_id = thread(path).ok().flatten().and_then(|thread| thread.agent_id);
        Box::<RolloutReader>::default()
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        memchr::memmem::find(line.as_bytes(), b"token_usage\"")?;
        json::object::<RolloutRow>(line)?.usage()
    }

    fn subagent_files(&self, main: &Path) -> Vec<PathBuf> {
        // A file's name starts with its time.
        let later = siblings(main).filter(|file| file.as_path() > main);
        later.filter(|file| self.main_of(file).is_some_and(|owner| owner == main)).collect()
    }

    fn main_of(&self, file: &Path) -> Option<PathBuf> {
        let thread = thread(file).ok()??;
        let session_id = thread.agent_id.and(thread.opening.session_id)?;
        siblings(file).find(|other| is_of_thread(other, &session_id))
    }
}

#[derive(Default)]
struct RolloutReader {
    model: Option<String>,
    /// Commands, patches and MCP calls that ran each have an item of their own.
    has_items: bool,
}

impl Reader for RolloutReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: RolloutRow = json::object(line)?;
        out.set_time(row.timestamp);
        if let Some(usage) = row.usage() {
            let model = usage.model.or_else(|| self.model.clone());
            out.push(Kind::spent(Usage { model, ..usage }));
            return Some(());
        }
        let payload = &row.payload;
        match &*payload.kind.string().unwrap_or_else(|| row.kind.text()) {
            "session_meta" | "turn_context" => {
                self.has_items |= payload.history_mode.is("paginated");
                self.model = payload.model.owned();
                out.cwd = payload.cwd.owned().unwrap_or_default();
            }
            "function_call" | "custom_tool_call" => {
                let name = format!("{}{}", payload.namespace.text(), payload.name.text());
                let arguments = serde_json::from_str(&payload.arguments.text()).ok();
                let input = arguments.unwrap_or_else(|| payload.input.text().into());
                out.start_call(TOOLS, payload.call_id, &name, input);
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(used) = out.end_call(payload.call_id)
                    && let Some(call) = self.answered(used, &payload.output.text())
                {
                    out.push(Kind::lone_call(call));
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
            "task_complete" => out.push(Kind::turn_ended()),
            _ => {}
        }
        Some(())
    }
}

fn take_item(item: &Item, out: &mut Recorder) {
    if item.kind.is("UserMessage") {
        out.push_prompt(&item.content.text());
    } else if let Some(call) = completed(item, &out.cwd) {
        out.end_call(item.id);
        out.push(Kind::lone_call(call));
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
