//! Copilot CLI's tools, and the text in which their outcomes arrive.

use std::fs;

use crate::engine::call::{Call, Response};
use crate::engine::text::file_name;
use crate::host::tools::{Tool, ToolUse, Tools};

const TOO_LARGE: &str = "Output too large to read at once";
const CLOSING: &str = "<shellId: ";
/// In the name of each file in which the client saves a long output.
const SAVED_OUTPUT: &str = "-copilot-tool-output-";
const MAX_SAVED_BYTES: u64 = 8 << 20;

/// Hooks get Claude Code's names for the tools, and transcripts Copilot's own.
pub const TOOLS: Tools = &[
    (&["Bash", "bash", "powershell"], Tool::Shell { command: "command" }),
    (&["Edit", "edit"], Tool::Edit { path: "path", old: "old_str", new: "new_str", all: "" }),
    (&["Write", "create"], Tool::Write { path: "path", content: "file_text" }),
    (&["Read", "view"], Tool::Read { path: "path" }),
    (&["apply_patch"], Tool::Patch { text: "input" }),
    (
        &[
            "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "grep", "rg", "glob",
            "web_fetch", "web_search", "update_todo", "report_intent", "skill",
        ],
        Tool::Look,
    ),
    (
        &[
            "read_bash", "read_powershell", "list_bash", "read_agent", "list_agents",
            "AskUserQuestion", "ask_user",
        ],
        Tool::Poll,
    ),
    (&["task_complete"], Tool::End),
];

/// The result with a long output whole, from the file in which the client has just saved that.
pub fn with_saved_output(text: &str) -> Option<String> {
    let (_, path) = text.strip_prefix(TOO_LARGE)?.lines().next()?.split_once("Saved to: ")?;
    let found = fs::symlink_metadata(path).ok()?;
    if !file_name(path).contains(SAVED_OUTPUT) || !found.is_file() || found.len() > MAX_SAVED_BYTES
    {
        return None;
    }
    let saved = fs::read(path).ok()?;
    let saved = String::from_utf8_lossy(&saved);
    let output = saved.rsplit_once(CLOSING).map_or(&*saved, |(output, _)| output);
    Some(format!("{output}{}", text.rfind(CLOSING).map_or("", |at| &text[at..])))
}

/// A command that fails is a success to Copilot, with its exit code in a last line of its own.
pub fn returned(used: &ToolUse, text: &str) -> Call {
    let (output, closing) = text.rsplit_once(CLOSING).unwrap_or((text, ""));
    // Only the first 500 characters are given, which are alike whether or not anything has changed.
    if output.starts_with(TOO_LARGE) {
        return used.unreadable();
    }
    let code = closing.split_once("exit code ").and_then(|(_, rest)| rest.split_once('>'));
    match (used.tool, code.and_then(|(code, _)| code.parse().ok())) {
        (Tool::Shell { .. }, Some(code)) => used.exited(code, output),
        (Tool::Shell { .. }, None) => used.call(&Response::Detached),
        _ => used.succeeded(text),
    }
}
