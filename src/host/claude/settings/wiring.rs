//! The hook entries, status line and slash command that connect Claude Code to the binary.

use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;
use serde_json::Value;

use crate::call::shell::{Invocation, parse};
use crate::host::claude::event::Kind;

pub const PROGRAM: &str = "retry-breaker";

/// The events that are wired. The first three alone give a working hook that sees less.
pub const EVENTS: [Kind; 13] = [
    Kind::PreToolUse,
    Kind::PostToolUse,
    Kind::PostToolUseFailure,
    Kind::PostToolBatch,
    Kind::UserPromptSubmit,
    Kind::UserPromptExpansion,
    Kind::PermissionRequest,
    Kind::Interrupt,
    Kind::SubagentStop,
    Kind::Stop,
    Kind::StopFailure,
    Kind::SessionStart,
    Kind::SessionEnd,
];

/// What may follow `/retry-breaker`.
pub const SLASH_VERBS: &str = "status | threshold N | mode M | off | on | dismiss | pause | resume";

/// The client needs this file to know the command. The hook answers it, so the text is only ever read
/// by the model of someone who lacks the binary.
pub fn slash_command() -> String {
    format!(
        "---
description: Show or change what retry-breaker is doing
argument-hint: \"[{SLASH_VERBS}]\"
disable-model-invocation: true
---
Tell the user that retry-breaker's hook did not answer this command, so it is not installed or not wired, and that `retry-breaker doctor` says which. Do nothing else.
"
    )
}

/// How the client finds the binary.
#[derive(Clone, Debug, PartialEq)]
pub enum Launcher {
    /// On PATH, through a shell that stays silent when it is not there. Safe to share.
    Path,
    /// By this absolute path, with no shell.
    Absolute(String),
}

impl Launcher {
    /// The hook's command in a project's settings, and in the plugin.
    pub fn shared_command() -> String {
        guarded("hook", None)
    }

    /// One entry of an event's list.
    pub fn group(&self, event: Kind) -> CstInputValue {
        let hook = self.hook();
        match event {
            Kind::UserPromptExpansion => {
                json!({"matcher": "^retry-breaker(:.+)?$", "hooks": [hook]})
            }
            _ => json!({"hooks": [hook]}),
        }
    }

    fn hook(&self) -> CstInputValue {
        match self {
            Self::Path => json!({"type": "command", "command": (Self::shared_command())}),
            Self::Absolute(path) => {
                json!({"type": "command", "command": (path.as_str()), "args": ["hook"]})
            }
        }
    }

    pub fn is_behind(&self, hook: &Value) -> bool {
        hook["async"] != true
            && match self {
                Self::Path => hook["command"] == Self::shared_command().as_str(),
                Self::Absolute(path) => {
                    hook["command"] == path.as_str() && hook["args"] == serde_json::json!(["hook"])
                }
            }
    }

    /// `below` is the status line that this one replaces. Without one, `inherit` shows that of a settings file with lower precedence.
    pub fn status_line(&self, below: Option<&str>, inherit: bool) -> String {
        let arguments = match below {
            Some(command) => format!("statusline --then {}", quoted(command)),
            None if inherit => "statusline --inherit".to_owned(),
            None => "statusline".to_owned(),
        };
        match self {
            Self::Path => guarded(&arguments, below),
            Self::Absolute(path) => format!("{} {arguments}", quoted(path)),
        }
    }
}

fn guarded(arguments: &str, otherwise: Option<&str>) -> String {
    let otherwise =
        otherwise.map(|command| format!(" else eval {};", quoted(command))).unwrap_or_default();
    format!(
        "if command -v {PROGRAM} >/dev/null 2>&1; then exec {PROGRAM} {arguments};{otherwise} fi"
    )
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The arguments with which a shell line runs the binary, if it does.
fn own_arguments(line: &str) -> Option<Vec<String>> {
    parse(line)
        .iter()
        .map(Invocation::of)
        .find(|run| run.program == PROGRAM)
        .map(|run| run.args.to_vec())
}

/// Whether a hook entry runs the binary's hook, however it was wired.
pub fn is_own_hook(hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default();
    let arguments = match hook["args"].as_array() {
        Some(args) => own_arguments(&quoted(command))
            .map(|_| args.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
        None => own_arguments(command),
    };
    arguments.is_some_and(|arguments| arguments.first().is_none_or(|verb| verb == "hook"))
}

/// For the binary's own status line: the one that it replaced, if any.
pub fn own_status_line(command: &str) -> Option<Option<String>> {
    let arguments = own_arguments(command)
        .filter(|arguments| arguments.first().is_some_and(|verb| verb == "statusline"))?;
    Some(arguments.into_iter().skip_while(|argument| argument != "--then").nth(1))
}

/// The person's own part of a status line: all of it, or what the binary's replaced.
pub fn foreign_status_line(command: &str) -> Option<String> {
    own_status_line(command).unwrap_or_else(|| Some(command.to_owned()))
}

/// Whether the binary that a hook entry names can be found from here.
pub fn resolves(hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default();
    let words = if hook["args"].is_array() {
        vec![command.to_owned()]
    } else {
        parse(command).into_iter().flat_map(|simple| simple.words).collect()
    };
    // What only the client or a shell can expand gets the benefit of the doubt.
    words
        .iter()
        .filter(|word| word.contains(PROGRAM))
        .any(|word| word.contains(['$', '~']) || which::which(word).is_ok())
}
