//! Knows Claude Code's tools: their inputs, and the forms in which their outcomes arrive.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::engine::call::moves::Move;
use crate::engine::call::{Call, Hash, Response};
use crate::engine::event::{Launch, SIGNATURE};
use crate::engine::text::{opens_with, prefix, suffix};
use crate::host::json::{self, Field, Nested, text_of};
use crate::host::tools::{Tool, ToolUse, Tools};

pub const TOOLS: Tools = &[
    (&["Bash", "PowerShell"], Tool::Shell { command: "command" }),
    (
        &["Edit", "MultiEdit"],
        Tool::Edit { path: "file_path", old: "old_string", new: "new_string", all: "replace_all" },
    ),
    (&["NotebookEdit"], Tool::Edit { path: "notebook_path", old: "", new: "", all: "" }),
    (&["Write"], Tool::Write { path: "file_path", content: "content" }),
    (&["Read"], Tool::Read { path: "file_path" }),
    (
        &[
            "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "NotebookRead", "ToolSearch",
            "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList",
            "EnterPlanMode", "ExitPlanMode", "Skill", "ListMcpResourcesTool",
            "ReadMcpResourceTool",
        ],
        Tool::Look,
    ),
    (
        &[
            "BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "Sleep", "ScheduleWakeup",
            "AskUserQuestion",
        ],
        Tool::Poll,
    ),
    (&["SendMessage"], Tool::Message),
];

const REJECTION: &str = "<tool_use_error>";
const REFUSALS: &[&str] =
    &["The user doesn't want to", "User rejected", "The user rejected", "The user declined"];
const INTERRUPTIONS: &[&str] = &[
    "[Request interrupted", "Interrupted by user", "Sibling tool call errored",
    "Cancelled: parallel tool call", "[Tool call interrupted",
];
/// The host refuses to show an unchanged file again, and reports that as a success.
const WITHHELD_READS: &[&str] = &["Wasted call", "File unchanged since"];
/// Lines that the host adds to the end of a result. Some hold a number that is new each time.
const NOTES: &[&str] =
    &["[rerun: ", "[result-id: ", "[This command modified ", "Shell cwd was reset to "];
/// The note after a read or a search, as JSON spells it. It lies within the last `ID_NOTE_BYTES`.
const ID_NOTE: &str = "\\n[result-id: ";
const ID_NOTE_BYTES: usize = 32;
/// How errors start. A batch gives only the text of a result, with no flag for an error.
const ERRORS: &[&str] = &[
    "Permission to use ", "Permission for this ", "This command requires approval",
    "This Bash command contains", "Claude requested permissions", "PreToolUse:",
    "Auto mode is unavailable", "Hook PreToolUse", "File does not exist", "Exit code ",
];

/// What the host reports about a use, as JSON.
#[derive(Clone, Copy)]
pub enum Reported<'a> {
    Pending,
    /// The tool's own structured response.
    Structured(Option<&'a str>),
    /// What the model sees, and whether it is an error where the host says so.
    Seen(Option<&'a str>, Option<bool>),
}

impl<'a> Reported<'a> {
    /// The response, if the client took the call for a success.
    pub fn of_success(self) -> Option<&'a str> {
        match self {
            Self::Structured(response) | Self::Seen(response, Some(false)) => response,
            Self::Seen(Some(response), None) => {
                let opening = prefix(response, 200).trim_start_matches('"');
                let has_failed = opening.starts_with(REJECTION)
                    || opens_with(opening, REFUSALS)
                    || opens_with(opening, INTERRUPTIONS)
                    || is_own_denial(opening)
                    || reads_as_error(opening);
                if has_failed { None } else { Some(response) }
            }
            Self::Seen(..) | Self::Pending => None,
        }
    }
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
    file: Nested<Box<Fields<'a>>>,
    filenames: Field<'a>,
    #[serde(alias = "results")]
    result: Field<'a>,
}

impl<'a> Fields<'a> {
    /// What a read, a search or a fetch found, without how long it took or which window it was.
    fn found(&self) -> Option<Cow<'a, str>> {
        let of_file = self.file.object().map(|file| file.content).unwrap_or_default();
        let found = [of_file, self.content, self.filenames, self.result];
        found.into_iter().find_map(Field::raw).map(|found| text_of(Some(found)))
    }
}

pub fn starts_agent(tool: &str) -> bool {
    matches!(tool, "Agent" | "Task")
}

pub fn call(used: &mut ToolUse, report: Reported) -> Call {
    // The client polls a background job by reading the file of its output.
    let path = used.input["file_path"].as_str().unwrap_or_default();
    if used.name == "Read" && path.ends_with(".output") && path.contains("tasks") {
        used.tool = Tool::Poll;
    }
    let mut call = match report {
        Reported::Pending => used.pending(),
        Reported::Structured(response) => from_structured(used, response),
        Reported::Seen(content, is_error) => from_seen(used, content, is_error),
    };
    if let Some(options) = used.command().and_then(|_| shell_options(&used.input)) {
        call.view = call.view.and(options);
    }
    // It counts as a poll, but its command can do all that any other can.
    if used.name == "Monitor" {
        used.tool = Tool::Shell { command: "command" };
        let as_shell = used.pending();
        call.moves = as_shell.moves;
        call.files = as_shell.files;
    }
    if starts_agent(&used.name) && used.input["mode"] == "bypassPermissions" {
        call.moves.push(Move::BypassPermissions);
    }
    call
}

/// The identity of the options that may change a command's result, if it has any.
fn shell_options(input: &Value) -> Option<Hash> {
    let switches =
        ["run_in_background", "dangerouslyDisableSandbox"].map(|name| input[name] == true);
    let timeout = match &input["timeout"] {
        Value::Null if switches == [false; 2] => return None,
        Value::Null => String::new(),
        timeout => timeout.to_string(),
    };
    Some(Hash::of(timeout).then(switches.map(u8::from)))
}

fn from_structured(used: &ToolUse, response: Option<&str>) -> Call {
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

    match used.tool {
        // The job's exit code is not the poll's, and the poll's own timestamp is no news.
        Tool::Poll if fields.stdout.raw().is_some() => {
            used.succeeded(&(printed() + &fields.status.text()))
        }
        _ if fields.interrupted.is_true() => used.pending(),
        _ if failed => {
            let said = [text_of(error), fields.content.text(), printed().into()].join("\n");
            let output = if said.trim().is_empty() && code.is_none() { raw } else { &said };
            let status = code.map_or("Failed".to_owned(), |code| format!("Exit code {code}"));
            used.call(&Response::Failed { output, status: &status })
        }
        Tool::Shell { .. } if fields.background_task_id.raw().is_some() => {
            used.call(&Response::Detached)
        }
        Tool::Shell { .. } if fields.stdout.raw().is_some() => used.succeeded(&printed()),
        Tool::Edit { .. } | Tool::Write { .. } => {
            // An edit cannot be applied to the ends of a file.
            let whole = fields.original_file.raw().filter(|raw| raw.len() <= json::HUGE_BYTES);
            let original = whole.map(|original| text_of(Some(original)));
            used.call(&Response::Succeeded { output: "", original: original.as_deref() })
        }
        Tool::Read { .. } if fields.kind.is("file_unchanged") => withheld(used),
        Tool::Read { .. } | Tool::Look => {
            used.succeeded(&fields.found().unwrap_or_else(|| text_of(response)))
        }
        _ => used.succeeded(&text_of(response)),
    }
}

fn withheld(used: &ToolUse) -> Call {
    used.failed("The file is unchanged since it was last read, and was not shown again.")
}

fn from_seen(used: &ToolUse, content: Option<&str>, is_error: Option<bool>) -> Call {
    let raw = content.unwrap_or_default();
    if matches!(used.tool, Tool::Read { .. })
        && opens_with(raw.trim_start_matches('"'), WITHHELD_READS)
    {
        return withheld(used);
    }
    let may_have_failed = is_error != Some(false);
    if !may_have_failed && !matches!(used.tool, Tool::Shell { .. } | Tool::Poll | Tool::Other) {
        // Only hashes of these results matter, so they need no decoding.
        let note = suffix(raw, ID_NOTE_BYTES).rsplit_once(ID_NOTE);
        let noted = note.map_or(0, |(_, id)| ID_NOTE.len() + id.len());
        return used.succeeded(&raw[..raw.len() - noted]);
    }
    let text = text_of(content);
    let rejected = text
        .trim()
        .strip_prefix(REJECTION)
        .map(|inner| inner.trim_end_matches("</tool_use_error>"));
    let body = without_notes(rejected.unwrap_or(&text)).trim_start();
    let succeeded = |output| Response::Succeeded { output, original: None };
    used.call(&match used.tool {
        _ if may_have_failed && opens_with(body, REFUSALS) => Response::RefusedByPerson,
        _ if may_have_failed && (is_own_denial(body) || is_interruption(body)) => Response::NotRun,
        _ if is_error.unwrap_or_else(|| rejected.is_some() || reads_as_error(body)) => {
            failure(body)
        }
        Tool::Shell { .. } if is_in_background(body) => Response::Detached,
        Tool::Shell { .. } if body == "(Bash completed with no output)" => succeeded(""),
        Tool::Shell { .. } if body.starts_with("<persisted-output>") => {
            return used.succeeded(&without_saved_path(body));
        }
        Tool::Poll => succeeded(body.split("<timestamp>").next().unwrap_or(body)),
        _ => succeeded(body),
    })
}

/// Of a long output the model sees the size, the start, and a new file's path, which is no news.
fn without_saved_path(text: &str) -> String {
    let Some((size, rest)) = text.split_once("Full output saved to: ") else { return text.into() };
    [size, rest.split_once('\n').unwrap_or_default().1].concat()
}

fn failure(body: &str) -> Response<'_> {
    if !body.starts_with("Exit code ") {
        return Response::Failed { output: body, status: "Failed" };
    }
    let (status, output) = body.split_once('\n').unwrap_or((body, ""));
    Response::Failed { output, status: prefix(status, 16) }
}

fn without_notes(mut text: &str) -> &str {
    loop {
        text = text.trim_end();
        let start = text.rfind('\n').map_or(0, |at| at + 1);
        if !opens_with(&text[start..], NOTES) {
            return text;
        }
        text = &text[..start];
    }
}

fn is_own_denial(body: &str) -> bool {
    let opening = prefix(body, 120);
    opening.starts_with(SIGNATURE)
        || (opening.contains("PreToolUse") && opening.contains(SIGNATURE))
}

fn is_interruption(body: &str) -> bool {
    opens_with(body, INTERRUPTIONS) || suffix(body, 80).contains("[Request interrupted by user")
}

fn reads_as_error(body: &str) -> bool {
    // When the permission classifier is down, the message opens with its model's name.
    (opens_with(body, ERRORS) && !body.starts_with("Exit code 0"))
        || prefix(body, 160).contains("so auto mode cannot determine")
}

fn is_in_background(body: &str) -> bool {
    body.starts_with("Command running in background")
        || suffix(body, 1000).contains("was moved to the background")
}

/// The subagent that an `Agent` call started.
pub fn launched_agent(input: &Value, response: Option<&str>) -> Option<Launch> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Started {
        agent_id: String,
        description: Option<String>,
    }
    let started: Started = json::object(response?)?;
    let description = started.description.as_deref().or(input["description"].as_str())?;
    Some(Launch { agent_id: started.agent_id, description: description.to_owned() })
}
