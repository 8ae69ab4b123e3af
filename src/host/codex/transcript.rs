//! Turns Codex's rollouts, one for each thread, into records.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::{Value, json};

use super::rollout::{self, Item, Payload, Row};
use super::{Codex, TOOLS};
use crate::engine::call::{Call, FileChange, FileEdit, Response};
use crate::engine::event::{Kind, Presence, Prompt, Sender, Usage};
use crate::host::tools::{Tool, Use};
use crate::host::transcript::{Lines, Opening, Reader, Record, Transcripts};
use crate::host::{Host, json, patch};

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
    let row = json::object::<Row>(&line).filter(|row| row.kind.is("session_meta"));
    Ok(row.map(|Row { timestamp, payload, .. }| {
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

impl Transcripts for Codex {
    fn folder(&self) -> Option<PathBuf> {
        Some(self.config_dir()?.join("sessions"))
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.contains("session_meta")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        Ok(thread(path)?.map(|thread| thread.opening))
    }

    fn reader(&self, path: &Path, time: u64) -> Box<dyn Reader> {
        let agent_id = thread(path).ok().flatten().and_then(|thread| thread.agent_id);
        Box::new(RolloutReader { agent_id, time, ..RolloutReader::default() })
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        memchr::memmem::find(line.as_bytes(), b"token_usage\"")?;
        json::object::<Row>(line)?.usage()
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
    agent_id: Option<String>,
    time: u64,
    cwd: String,
    model: Option<String>,
    /// Commands, patches and MCP calls that ran each have an item of their own.
    has_items: bool,
    /// The calls that await their output, by id: each one's tool and input.
    open: HashMap<String, (String, Value)>,
}

impl Reader for RolloutReader {
    fn take(&mut self, line: &str, records: &mut VecDeque<Record>) -> Option<()> {
        let row: Row = json::object(line)?;
        self.time = row.timestamp.time().unwrap_or(self.time);
        if let Some(kind) = self.read(&row) {
            records.push_back(Record::new(self.time, self.agent_id.clone(), kind));
        }
        Some(())
    }
}

impl RolloutReader {
    fn read(&mut self, row: &Row) -> Option<Kind> {
        let Row { kind, payload, .. } = row;
        if let Some(usage) = row.usage() {
            let model = usage.model.or_else(|| self.model.clone());
            return Some(Kind::spent(Usage { model, ..usage }));
        }
        match &*payload.kind.string().or_else(|| kind.string())? {
            "session_meta" | "turn_context" => {
                self.has_items |= payload.history_mode.is("paginated");
                self.cwd = payload.cwd.owned().unwrap_or_default();
                self.model = payload.model.owned();
                None
            }
            "function_call" | "custom_tool_call" => {
                let name = format!("{}{}", payload.namespace.text(), payload.name.text());
                let arguments = serde_json::from_str(&payload.arguments.text()).ok();
                let input = arguments.unwrap_or_else(|| payload.input.text().into());
                self.open.insert(payload.call_id.owned()?, (name, input));
                None
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.answered(payload).map(Kind::lone_call)
            }
            "item_completed" => match payload.item.object()? {
                item if item.kind.is("UserMessage") => self.prompt(&item.content.text()),
                item => self.completed(item).map(Kind::lone_call),
            },
            "user_message" => self.prompt(&payload.message.text()),
            "compacted" => Some(Kind::Compacted),
            "task_complete" if self.agent_id.is_some() => Some(Kind::AgentStopped),
            "task_complete" => Some(Kind::turn_ended()),
            _ => None,
        }
    }

    /// A subagent's prompts come from its parent.
    fn prompt(&self, text: &str) -> Option<Kind> {
        Some(Kind::Prompt(Prompt::new(Sender::Person, text))).filter(|_| self.agent_id.is_none())
    }

    fn completed(&mut self, item: &Item) -> Option<Call> {
        let id = item.id.owned()?;
        let cwd = item.cwd.text();
        let cwd = cwd.strip_prefix("file://").unwrap_or(&self.cwd);
        let unnamed = Use { tools: TOOLS, id: Some(&id), name: "", input: &Value::Null, cwd };
        let failed = item.status.is("failed");
        let call = match &*item.kind.text() {
            "CommandExecution" => {
                // The shell, its flags, and then the line.
                let input = json!({"command": item.command.parse::<Vec<String>>()?.pop()?});
                Use { name: "Bash", input: &input, ..unnamed }
                    .exited(item.exit_code.parse()?, &item.aggregated_output.text())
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
                let input = item.changes.parse()?;
                Use { name: "apply_patch", input: &input, ..unnamed }
                    .call_editing(&edits, &response)
            }
            "McpToolCall" => {
                let name = format!("mcp__{}__{}", item.server.text(), item.tool.text());
                let input = item.arguments.parse().unwrap_or_default();
                let said = rollout::result_text(item.result) + item.error.text();
                let used = Use { name: &name, input: &input, ..unnamed };
                if failed { used.failed(&said) } else { used.succeeded(&said) }
            }
            _ => return None,
        };
        self.open.remove(&id);
        Some(call)
    }

    fn answered(&mut self, payload: &Payload) -> Option<Call> {
        #[derive(Deserialize)]
        struct Structured {
            output: String,
            exit_code: Option<i64>,
            #[serde(default)]
            metadata: Value,
        }
        let (id, (mut name, mut input)) = self.open.remove_entry(&*payload.call_id.text())?;
        let whole = payload.output.text();
        let preamble = rollout::preamble(&whole);
        let mut output = whole[preamble.len()..].trim().to_owned();
        let script_failed = preamble.starts_with("Script failed");
        if name == SCRIPT_TOOL {
            // The calls of a script that got through have been counted by their items.
            if self.has_items && !script_failed {
                return None;
            }
            (name, input) = sole_call(input.as_str()?).unwrap_or((name, input));
        }
        let mut code = ["Process exited with code ", "Exit code: "]
            .iter()
            .find_map(|words| preamble.split_once(words)?.1.lines().next()?.parse().ok());
        if let Some(structured) = json::object::<Structured>(&output) {
            code = structured.exit_code.or(structured.metadata["exit_code"].as_i64());
            output = structured.output;
        }
        let cwd = input["workdir"].as_str().unwrap_or(&self.cwd);
        let used = Use { tools: TOOLS, id: Some(&id), name: &name, input: &input, cwd };
        let is_running = preamble.contains(" running with ");
        Some(match (used.tool(), code) {
            _ if script_failed => used.failed(output.trim_start_matches("Script error:")),
            (Some(Tool::Shell { .. }), _) if is_running && self.has_items => return None,
            (Some(Tool::Shell { .. }), _) if is_running => used.call(&Response::Detached),
            (Some(Tool::Shell { .. } | Tool::Patch { .. }), Some(code)) => {
                used.exited(code, &output)
            }
            // With no word of how it ended, it never started.
            (Some(Tool::Shell { .. } | Tool::Patch { .. }), None) if preamble.is_empty() => {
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
