//! Knows Claude Code's tools: their inputs, and the forms in which their outcomes arrive.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::shell::ShellInput;
use crate::engine::call::moves::Move;
use crate::engine::call::{Action, Call, Hash, Replacement, Request, Response};
use crate::engine::event::Launch;
use crate::engine::event::SIGNATURE;
use crate::engine::text::{listed, mentions, opens_with, prefix, suffix};
use crate::host::intake::CUT_MARK;
use crate::host::json::{self, Field, text_of};
use crate::host::tools::{input_hash, summary};

const LOOKS: &[&str] = &[
    "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "NotebookRead", "ToolSearch",
    "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "EnterPlanMode",
    "ExitPlanMode", "Skill", "ListMcpResourcesTool", "ReadMcpResourceTool",
];
/// Tools that wait, after which anything may have changed. One waits for the person.
const POLLS: &[&str] = &[
    "BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "Sleep", "ScheduleWakeup",
    "AskUserQuestion",
];
/// A larger input is hashed as it stands, since building its tree would take many times its size.
const MAX_PARSED_INPUT: usize = 1 << 20;

const REFUSALS: &[&str] =
    &["The user doesn't want to", "User rejected", "The user rejected", "The user declined"];
const INTERRUPTIONS: &[&str] = &[
    "[Request interrupted", "Interrupted by user", "Sibling tool call errored",
    "Cancelled: parallel tool call", "[Tool call interrupted",
];
/// The host declines, as a success, to show a file again that has not changed.
const WITHHELD_READS: &[&str] = &["Wasted call", "File unchanged since"];
/// Lines that the host adds to the end of a result. Some hold a number that is new each time.
const NOTES: &[&str] =
    &["[rerun: ", "[result-id: ", "[This command modified ", "Shell cwd was reset to "];
/// The one that a read or a search gets, as JSON spells it, and how near the end it starts.
const ID_NOTE: &str = "\\n[result-id: ";
const ID_NOTE_BYTES: usize = 32;
const DENIALS: &[&str] = &[
    "Permission to use ", "Permission for this ", "This command requires approval",
    "This Bash command contains", "Claude requested permissions", "PreToolUse:",
    "Auto mode is unavailable", "Hook PreToolUse", "File does not exist", "Exit code ",
];

/// One use of a tool, as the host names it. Its input is JSON, and so is what a [`Report`] holds.
#[derive(Clone, Copy)]
pub struct ToolUse<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub input: Option<&'a str>,
    pub cwd: &'a str,
}

/// What the host reports about a use.
#[derive(Clone, Copy)]
pub enum Report<'a> {
    Pending,
    /// The tool's own structured response.
    Structured(Option<&'a str>),
    /// What the model sees, and whether it is an error where the host says so.
    Seen(Option<&'a str>, Option<bool>),
}

/// The fields of a structured response that matter. Tools differ in their types, so none is
/// assumed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    stdout: Field<'a>,
    stderr: Field<'a>,
    content: Field<'a>,
    status: Field<'a>,
    interrupted: Field<'a>,
    background_task_id: Field<'a>,
    original_file: Field<'a>,
    error: Field<'a>,
    success: Field<'a>,
    #[serde(alias = "is_error")]
    is_error: Field<'a>,
    #[serde(alias = "exit_code")]
    exit_code: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    file: Field<'a>,
    filenames: Field<'a>,
    #[serde(alias = "results")]
    result: Field<'a>,
}

impl<'a> Fields<'a> {
    /// What a read, a search or a fetch found, without how long it took or which window it was.
    fn found(&self) -> Option<Cow<'a, str>> {
        let file = self.file.raw().and_then(json::object::<Self>).unwrap_or_default();
        let found = [file.content, self.content, self.filenames, self.result];
        found.into_iter().find_map(Field::raw).map(|found| text_of(Some(found)))
    }
}

fn starts_agent(tool: &str) -> bool {
    matches!(tool, "Agent" | "Task")
}

impl ToolUse<'_> {
    pub fn call(&self, report: Report) -> Call {
        let raw = self.input.unwrap_or("null");
        let shell = ShellInput::of(self.name, raw);
        let command = shell.as_ref().map(|shell| &*shell.command);
        let input: Value = match command {
            None if raw.len() <= MAX_PARSED_INPUT => serde_json::from_str(raw).unwrap_or_default(),
            _ => Value::Null,
        };
        let action = command.map_or_else(|| action(self.name, &input), Action::Shell);
        let summary = match action {
            Action::Look | Action::Poll | Action::Other => summary(&input),
            _ => Cow::Borrowed(""),
        };
        let hash = match (&action, &input) {
            (Action::Shell(_), _) => Hash::default(),
            (_, Value::Null) => Hash::of(raw),
            _ => input_hash(&input),
        };
        let request = Request {
            id: self.id,
            tool: self.name,
            action,
            input: hash,
            summary: &summary,
            cwd: self.cwd,
        };
        let mut call = match report {
            Report::Pending => Call::new(&request, &Response::NotRun),
            Report::Structured(response) => from_structured(&request, response),
            Report::Seen(content, is_error) => from_seen(&request, content, is_error),
        };
        if let Some(options) = shell.as_ref().and_then(ShellInput::options) {
            call.view = call.view.and(options);
        }
        // It counts as a poll, but its command can do all that any other can.
        if let ("Monitor", Some(command)) = (self.name, input["command"].as_str()) {
            let as_shell = Call::new(
                &Request { action: Action::Shell(command), ..request },
                &Response::NotRun,
            );
            call.moves = as_shell.moves;
            call.files = as_shell.files;
        }
        call.moves.extend(
            (starts_agent(self.name) && input["mode"] == "bypassPermissions")
                .then_some(Move::BypassPermissions),
        );
        call
    }
}

fn action<'a>(tool: &str, input: &'a Value) -> Action<'a> {
    let replacement = |edit: &'a Value| {
        Some(Replacement {
            old: edit["old_string"].as_str()?,
            new: edit["new_string"].as_str()?,
            everywhere: edit["replace_all"] == true,
        })
    };
    let path = input["file_path"].as_str().or(input["notebook_path"].as_str());
    match (tool, path) {
        ("Edit", Some(path)) => {
            Action::Edit { path, changes: replacement(input).into_iter().collect() }
        }
        ("MultiEdit", Some(path)) => Action::Edit {
            path,
            changes: input["edits"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(replacement)
                .collect(),
        },
        ("NotebookEdit", Some(path)) => Action::Edit { path, changes: Vec::new() },
        ("Write", Some(path)) => {
            Action::Write { path, content: input["content"].as_str().unwrap_or_default() }
        }
        ("Read", Some(path)) if path.ends_with(".output") && path.contains("tasks") => Action::Poll,
        ("Read", Some(path)) => Action::Read { path },
        _ if listed(POLLS, tool) => Action::Poll,
        _ if listed(LOOKS, tool) => Action::Look,
        _ => Action::Other,
    }
}

fn from_structured(request: &Request, response: Option<&str>) -> Call {
    let raw = response.unwrap_or_default();
    let fields: Fields = json::object(raw).unwrap_or_default();
    let printed = || [&*fields.stdout.text(), without_notes(&fields.stderr.text())].join("\n");
    let code = fields
        .exit_code
        .raw()
        .and_then(|code| code.trim_matches('"').parse::<i64>().ok())
        .filter(|code| *code != 0);
    let error =
        fields.error.raw().filter(|error| !matches!(*error, "false" | "\"\"" | "{}" | "[]" | "0"));
    let failed = fields.is_error.is_true()
        || fields.success.raw() == Some("false")
        || error.is_some()
        || code.is_some();

    let (output, original): (Cow<str>, _) = match request.action {
        // The job's exit code is not the poll's, and the poll's own timestamp is no news.
        Action::Poll if fields.stdout.raw().is_some() => {
            return succeeded(request, &(printed() + &fields.status.text()), None);
        }
        _ if fields.interrupted.is_true() => return Call::new(request, &Response::NotRun),
        _ if failed => {
            let said = [text_of(error), fields.content.text(), printed().into()].join("\n");
            let output = if said.trim().is_empty() && code.is_none() { raw } else { &said };
            return Call::new(
                request,
                &Response::Failed {
                    output,
                    status: &code
                        .map_or_else(|| "Failed".to_owned(), |code| format!("Exit code {code}")),
                },
            );
        }
        Action::Shell(_) if fields.background_task_id.raw().is_some() => {
            return Call::new(request, &Response::Detached);
        }
        Action::Shell(_) if fields.stdout.raw().is_some() => (printed().into(), None),
        Action::Edit { .. } | Action::Write { .. } => {
            ("".into(), fields.original_file.raw().map(|original| text_of(Some(original))))
        }
        Action::Read { .. } if fields.kind.text() == "file_unchanged" => return withheld(request),
        Action::Read { .. } | Action::Look => {
            (fields.found().unwrap_or_else(|| text_of(response)), None)
        }
        _ => (text_of(response), None),
    };
    succeeded(request, &output, original.as_deref().filter(|original| !original.contains(CUT_MARK)))
}

fn succeeded(request: &Request, output: &str, original: Option<&str>) -> Call {
    Call::new(request, &Response::Succeeded { output: output.trim(), original })
}

fn withheld(request: &Request) -> Call {
    let output = "The file is unchanged since it was last read, and was not shown again.";
    Call::new(request, &Response::Failed { output, status: "Failed" })
}

fn from_seen(request: &Request, content: Option<&str>, is_error: Option<bool>) -> Call {
    let said = content.unwrap_or_default().trim_start_matches('"');
    if matches!(request.action, Action::Read { .. }) && opens_with(said, WITHHELD_READS) {
        return withheld(request);
    }
    if is_error == Some(false)
        && matches!(
            request.action,
            Action::Read { .. } | Action::Look | Action::Edit { .. } | Action::Write { .. }
        )
    {
        // Only hashes of these results matter, so they need no decoding.
        let raw = content.unwrap_or_default();
        let note = suffix(raw, ID_NOTE_BYTES).rsplit_once(ID_NOTE);
        let noted = note.map_or(0, |(_, id)| ID_NOTE.len() + id.len());
        return succeeded(request, &raw[..raw.len() - noted], None);
    }
    let text = text_of(content);
    let rejected = text
        .trim()
        .strip_prefix("<tool_use_error>")
        .map(|inner| inner.trim_end_matches("</tool_use_error>"));
    let body = without_notes(rejected.unwrap_or(&text)).trim_start();
    let opening = prefix(body, 120);
    let own_denial = || {
        opening.starts_with(SIGNATURE)
            || (opening.contains("PreToolUse") && opening.contains(SIGNATURE))
    };
    let response = match request.action {
        _ if is_error != Some(false) && opens_with(body, REFUSALS) => Response::RefusedByPerson,
        _ if is_error != Some(false)
            && (own_denial()
                || opens_with(body, INTERRUPTIONS)
                || mentions(suffix(body, 80), &["[Request interrupted by user"])) =>
        {
            Response::NotRun
        }
        _ if is_error.unwrap_or_else(|| rejected.is_some() || is_denial(body)) => {
            match body.starts_with("Exit code ") {
                true => {
                    let (status, output) = body.split_once('\n').unwrap_or((body, ""));
                    Response::Failed { output, status: prefix(status, 16) }
                }
                false => Response::Failed { output: body, status: "Failed" },
            }
        }
        Action::Shell(_)
            if body.starts_with("Command running in background")
                || suffix(body, 1000).contains("was moved to the background") =>
        {
            Response::Detached
        }
        Action::Shell(_) if body == "(Bash completed with no output)" => {
            Response::Succeeded { output: "", original: None }
        }
        Action::Poll => Response::Succeeded {
            output: body.split("<timestamp>").next().unwrap_or(body),
            original: None,
        },
        _ => Response::Succeeded { output: body, original: None },
    };
    Call::new(request, &response)
}

fn without_notes(mut text: &str) -> &str {
    loop {
        text = text.trim_end();
        let start = memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
        if !opens_with(&text[start..], NOTES) {
            return text;
        }
        text = &text[..start];
    }
}

fn is_denial(body: &str) -> bool {
    // When the permission classifier is down, the message opens with its model's name.
    opens_with(body, DENIALS) || prefix(body, 160).contains("so auto mode cannot determine")
}

/// The subagent that an `Agent` call started.
pub fn launched_agent(tool: &str, input: Option<&str>, response: Option<&str>) -> Option<Launch> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Started {
        agent_id: String,
        description: Option<String>,
    }
    let started: Started = json::object(response.filter(|_| starts_agent(tool))?)?;
    let description = started.description.or_else(|| agent_description(tool, input))?;
    Some(Launch { agent_id: started.agent_id, description })
}

/// What an `Agent` call says that its subagent is for.
pub fn agent_description(tool: &str, input: Option<&str>) -> Option<String> {
    #[derive(Deserialize)]
    struct Asked {
        description: String,
    }
    json::object(input.filter(|_| starts_agent(tool))?).map(|asked: Asked| asked.description)
}
