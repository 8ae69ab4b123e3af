//! Reads a use of a tool into a call, from a host's table of what its tools do.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::json::{Field, HUGE_BYTES};
use super::known::AGENTS;
use super::patch;
use crate::engine::call::{Action, Call, FileEdit, Hash, Outcome, Replacement, Request, Response};
use crate::engine::event::SIGNATURE;
use crate::engine::text::prefix;

/// Input fields that do not change what a call does.
const INCIDENTAL_FIELDS: &[&str] = &["description", "timeout", "timeout_ms", "wait_for_previous"];
/// Input fields that say in a few words what a call is about.
const SUBJECT_FIELDS: &[&str] = &["pattern", "url", "query", "file_path", "skill", "subject"];
/// Input fields that say where a search looks.
const PLACE_FIELDS: &[&str] = &["path", "dir_path", "glob", "include", "type"];
/// A host puts at most this much of its own before the reason for a denial.
const DENIAL_OPENING_BYTES: usize = 120;

/// What a tool does, with the names of the input fields that say how.
#[derive(Clone, Copy)]
pub enum Tool {
    Shell {
        command: &'static str,
    },
    /// The fields of a replacement lie in the input itself, or in each item of its list `edits`.
    Edit {
        path: &'static str,
        old: &'static str,
        new: &'static str,
        all: &'static str,
    },
    Write {
        path: &'static str,
        content: &'static str,
    },
    Read {
        path: &'static str,
    },
    /// The whole input may also be the patch.
    Patch {
        text: &'static str,
    },
    /// It changes nothing, like a search.
    Look,
    /// It waits, after which anything may have changed.
    Poll,
    /// It sends another agent a message.
    Message,
    /// It tells the client that the work is over.
    End,
    /// It may do anything.
    Other,
}

/// Each row names the tools that do one thing.
pub type Tools = &'static [(&'static [&'static str], Tool)];

impl Tool {
    pub fn named(tools: Tools, name: &str) -> Self {
        let row = tools.iter().find(|(names, _)| names.contains(&name));
        row.map_or(Self::Other, |(_, tool)| *tool)
    }
}

/// A call as the model made it, before its outcome is known.
pub struct ToolUse {
    pub id: Option<String>,
    pub name: String,
    pub tool: Tool,
    pub input: Value,
    pub cwd: String,
}

impl ToolUse {
    pub fn new(tools: Tools, id: Option<String>, name: &str, input: Value, cwd: &str) -> Self {
        let tool = Tool::named(tools, name);
        Self { id, name: name.to_owned(), tool, input, cwd: cwd.to_owned() }
    }

    /// The command line, if it is a shell command.
    pub fn command(&self) -> Option<&str> {
        let Tool::Shell { command } = self.tool else { return None };
        self.input[command].as_str()
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.tool, Tool::Shell { .. })
    }

    pub fn call(&self, response: &Response) -> Call {
        let edits = match self.tool {
            Tool::Patch { text } => {
                patch::edits(self.input.as_str().or(self.input[text].as_str()).unwrap_or_default())
            }
            _ => Vec::new(),
        };
        self.call_editing(&edits, response)
    }

    /// For a patch that the host has taken apart already.
    pub fn call_editing(&self, edits: &[FileEdit], response: &Response) -> Call {
        let action = self.action().unwrap_or(Action::Other);
        let summary = match action {
            Action::Look | Action::Poll | Action::Other => summary(&self.input),
            _ => "".into(),
        };
        let places = PLACE_FIELDS.iter().filter_map(|field| self.input[field].as_str());
        let request = Request {
            id: self.id.as_deref(),
            tool: &self.name,
            input: self.input_hash(&action),
            action,
            summary: &summary,
            place: places.fold(Hash::default(), Hash::then),
            cwd: &self.cwd,
            agents: AGENTS,
        };
        let talks = matches!(self.tool, Tool::Message);
        Call { talks, ..Call::of_patch(edits, &request, response) }
    }

    pub fn pending(&self) -> Call {
        self.call(&Response::NotRun)
    }

    pub fn succeeded(&self, output: &str) -> Call {
        self.call(&Response::Succeeded { output: output.trim(), original: None })
    }

    /// A call that the breaker itself denied did not run.
    pub fn failed(&self, error: &str) -> Call {
        if prefix(error, DENIAL_OPENING_BYTES).contains(SIGNATURE) {
            return self.pending();
        }
        self.call(&Response::Failed { output: error.trim(), status: "Failed" })
    }

    pub fn exited(&self, code: i64, output: &str) -> Call {
        if code == 0 {
            return self.succeeded(output);
        }
        self.call(&Response::Failed { output: output.trim(), status: &format!("Exit code {code}") })
    }

    /// It ran and may have changed things, but its result is unknown, so it repeats no other.
    pub fn unreadable(&self) -> Call {
        let result = Hash::of(self.id.as_deref().unwrap_or_default());
        Call { outcome: Outcome::Passed(result), ..self.call(&Response::Detached) }
    }

    /// `None` if the input lacks what the tool needs.
    fn action(&self) -> Option<Action<'_>> {
        let text = |field: &str| self.input[field].as_str();
        Some(match self.tool {
            Tool::Shell { command } => Action::Shell(text(command)?),
            Tool::Edit { path, old, new, all } => {
                let listed = self.input["edits"].as_array();
                let edits = listed.map_or(std::slice::from_ref(&self.input), Vec::as_slice);
                let changes = edits.iter().filter_map(|edit| {
                    Some(Replacement {
                        old: edit[old].as_str()?,
                        new: edit[new].as_str()?,
                        everywhere: edit[all] == true,
                    })
                });
                Action::Edit { path: text(path)?, changes: changes.collect() }
            }
            Tool::Write { path, content } => {
                Action::Write { path: text(path)?, content: text(content).unwrap_or_default() }
            }
            Tool::Read { path } => Action::Read { path: text(path)? },
            Tool::Look => Action::Look,
            Tool::Poll => Action::Poll,
            Tool::Patch { .. } | Tool::Message | Tool::End | Tool::Other => Action::Other,
        })
    }

    /// Key order plays no part, since serde_json keeps an object's keys sorted.
    fn input_hash(&self, action: &Action) -> Hash {
        if matches!(action, Action::Shell(_)) {
            return Hash::default();
        }
        let Some(fields) = self.input.as_object() else { return Hash::of(self.input.to_string()) };
        let essential = fields.iter().filter(|(name, value)| self.is_essential(name, value));
        essential.fold(Hash::default(), |hash, (name, value)| match value {
            Value::String(text) => hash.then(name).then("\"").then(text),
            _ => hash.then(name).then(value.to_string()),
        })
    }

    fn is_essential(&self, field: &str, value: &Value) -> bool {
        match self.tool {
            // A host fills in this default for some events only.
            Tool::Edit { all, .. } if field == all => *value == true,
            // It is the model's own account of the edit.
            Tool::Edit { .. } if field == "instruction" => false,
            _ => !INCIDENTAL_FIELDS.contains(&field),
        }
    }
}

/// A tool's input. A tree can take many times its size, so in a huge one each field that is a list
/// or an object is left as its JSON text.
pub fn input(field: Field) -> Value {
    if field.raw().is_none_or(|raw| raw.len() <= HUGE_BYTES) {
        return field.parse().unwrap_or_default();
    }
    let shallow = |field: Field| match field.raw() {
        Some(raw) if raw.starts_with(['[', '{']) => raw.into(),
        _ => field.parse::<Value>().unwrap_or_default(),
    };
    match field.parse::<BTreeMap<String, Field>>() {
        Some(fields) => fields.into_iter().map(|(name, field)| (name, shallow(field))).collect(),
        None => shallow(field),
    }
}

fn summary(input: &Value) -> Cow<'_, str> {
    let named = SUBJECT_FIELDS.iter().find_map(|field| input[field].as_str());
    match named.or(input["prompt"].as_str().and(input["description"].as_str())) {
        Some(text) => text.into(),
        None if input.as_object().is_none_or(|fields| fields.is_empty()) => "".into(),
        None => input.to_string().into(),
    }
}
