//! Copilot CLI's tools, and the text in which their outcomes arrive.

use crate::call::{Call, Response};
use crate::host::tools::{Tool, Tools, Use};

/// Hooks get Claude Code's names for the tools, and transcripts Copilot's own.
pub const TOOLS: Tools = &[
    (&["Bash", "bash", "powershell"], Tool::Shell { command: "command" }),
    (&["Edit", "edit"], Tool::Edit { path: "path", old: "old_str", new: "new_str", all: "" }),
    (&["Write", "create"], Tool::Write { path: "path", content: "file_text" }),
    (&["Read", "view"], Tool::Read { path: "path" }),
    (&["apply_patch"], Tool::Patch { text: "input" }),
    (
        &[
            "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "AskUserQuestion", "grep", "rg",
            "glob", "web_fetch", "web_search", "update_todo", "report_intent", "ask_user", "skill",
        ],
        Tool::Look,
    ),
    (&["read_bash", "read_powershell", "list_bash", "read_agent", "list_agents"], Tool::Poll),
];

/// A command that fails is a success to Copilot, with its exit code in a last line of its own.
pub fn returned(used: &Use, text: &str) -> Call {
    let (output, closing) = text.rsplit_once("<shellId: ").unwrap_or((text, ""));
    // Only the first 500 characters are given, which are alike whether or not anything has changed.
    if output.starts_with("Output too large to read at once") {
        return used.unreadable();
    }
    let code = closing.split_once("exit code ").and_then(|(_, rest)| rest.split_once('>'));
    match (used.tool(), code.and_then(|(code, _)| code.parse().ok())) {
        (Some(Tool::Shell { .. }), Some(code)) => used.exited(code, output),
        (Some(Tool::Shell { .. }), None) => used.call(&Response::Detached),
        _ => used.succeeded(text),
    }
}
