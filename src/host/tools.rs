//! Reads a use of a tool into a call, from a host's table of what its tools do.

use std::borrow::Cow;

use serde_json::Value;

use super::patch;
use crate::engine::call::{Action, Call, FileEdit, Hash, Outcome, Replacement, Request, Response};
use crate::engine::event::SIGNATURE;
use crate::engine::text::prefix;

/// Input fields that do not change what a call does.
const INCIDENTAL_FIELDS: &[&str] = &["description", "timeout", "timeout_ms", "wait_for_previous"];
/// Input fields that say in a few words what a call is about.
const SUBJECT_FIELDS: &[&str] = &["pattern", "url", "query", "file_path", "skill", "subject"];
/// A host puts at most this much of its own before the reason for a denial.
const DENIAL_OPENING_BYTES: usize = 120;

/// What a tool does, with the names of the input fields that say how.
#[derive(Clone, Copy)]
pub enum Tool {
    Shell {
        command: &'static str,
    },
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
    Look,
    Poll,
}

/// Each row names the tools that do one thing. A tool that is in none may do anything.
pub type Tools = &'static [(&'static [&'static str], Tool)];

pub struct Use<'a> {
    pub tools: Tools,
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub input: &'a Value,
    pub cwd: &'a str,
}

impl Use<'_> {
    pub fn tool(&self) -> Option<Tool> {
        self.tools.iter().find(|(names, _)| names.contains(&self.name)).map(|(_, tool)| *tool)
    }

    pub fn call(&self, response: &Response) -> Call {
        let edits = match self.tool() {
            Some(Tool::Patch { text }) => {
                patch::edits(self.input.as_str().or(self.input[text].as_str()).unwrap_or_default())
            }
            _ => Vec::new(),
        };
        self.call_editing(&edits, response)
    }

    /// For a patch that the host has taken apart already.
    pub fn call_editing(&self, edits: &[FileEdit], response: &Response) -> Call {
        let action = self.action().unwrap_or(Action::Other);
        let input = match &action {
            Action::Shell(_) => Hash::default(),
            // The model's own account of an edit is no part of it.
            Action::Edit { path, changes } => (changes.iter())
                .fold(Hash::of(path), |hash, change| hash.then(change.old).then(change.new)),
            _ => input_hash(self.input),
        };
        let request = Request {
            id: self.id,
            tool: self.name,
            input,
            action,
            summary: &summary(self.input),
            cwd: self.cwd,
        };
        Call::of_patch(edits, &request, response)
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

    /// It ran, and may have changed things, but its result is like no other.
    pub fn unreadable(&self) -> Call {
        let result = Hash::of(self.id.unwrap_or_default());
        Call { outcome: Outcome::Passed(result), ..self.call(&Response::Detached) }
    }

    fn action(&self) -> Option<Action<'_>> {
        let text = |field: &str| self.input[field].as_str();
        Some(match self.tool()? {
            Tool::Shell { command } => Action::Shell(text(command)?),
            Tool::Edit { path, old, new, all } => {
                let everywhere = self.input[all] == true;
                let change = Replacement { old: text(old)?, new: text(new)?, everywhere };
                Action::Edit { path: text(path)?, changes: vec![change] }
            }
            Tool::Write { path, content } => {
                Action::Write { path: text(path)?, content: text(content)? }
            }
            Tool::Read { path } => Action::Read { path: text(path)? },
            Tool::Patch { .. } => Action::Other,
            Tool::Look => Action::Look,
            Tool::Poll => Action::Poll,
        })
    }
}

pub fn summary(input: &Value) -> Cow<'_, str> {
    let named = SUBJECT_FIELDS.iter().find_map(|field| input[field].as_str());
    match named.or(input["prompt"].as_str().and(input["description"].as_str())) {
        Some(text) => text.into(),
        None if input.as_object().is_none_or(|fields| fields.is_empty()) => "".into(),
        None => input.to_string().into(),
    }
}

/// serde_json keeps an object's keys sorted. A host may fill in `replace_all` for some events only.
pub fn input_hash(input: &Value) -> Hash {
    let Some(fields) = input.as_object() else { return Hash::of(input.to_string()) };
    let essential = fields.iter().filter(|(name, value)| {
        !INCIDENTAL_FIELDS.contains(&name.as_str()) && (*name != "replace_all" || **value == true)
    });
    essential.fold(Hash::default(), |hash, (name, value)| match value {
        Value::String(text) => hash.then(name).then("\"").then(text),
        _ => hash.then(name).then(value.to_string()),
    })
}
