//! Gemini CLI's tools, and the text in which their outcomes arrive.

use crate::engine::call::{Call, Response};
use crate::host::tools::{Tool, ToolUse, Tools};

pub const TOOLS: Tools = &[
    (&["run_shell_command"], Tool::Shell { command: "command" }),
    (
        &["replace"],
        Tool::Edit {
            path: "file_path",
            old: "old_string",
            new: "new_string",
            all: "allow_multiple",
        },
    ),
    (&["write_file"], Tool::Write { path: "file_path", content: "content" }),
    (&["read_file"], Tool::Read { path: "file_path" }),
    (
        &[
            "read_many_files", "list_directory", "glob", "grep_search", "search_file_content",
            "web_fetch", "google_web_search", "write_todos", "update_topic", "activate_skill",
            "complete_task",
        ],
        Tool::Look,
    ),
    (&["read_background_output", "list_background_processes", "ask_user"], Tool::Poll),
];

pub fn failed(used: &ToolUse, error: &str) -> Call {
    if error.starts_with("[Operation Cancelled]") {
        let by_person = error.contains("User denied");
        return used.call(if by_person { &Response::RefusedByPerson } else { &Response::NotRun });
    }
    used.failed(unwrapped(error))
}

/// `original` is an edited file's earlier content.
pub fn returned(used: &ToolUse, text: &str, original: Option<&str>) -> Call {
    let text = unwrapped(text);
    if !used.is_shell() {
        return used.call(&Response::Succeeded { output: text, original });
    }
    if text.starts_with("Command moved to background") || text.starts_with("Command is running") {
        return used.call(&Response::Detached);
    }
    if text.starts_with("Command was automatically cancelled") {
        return used.call(&Response::Failed { output: text, status: "Timed out" });
    }
    if text.starts_with("Command was cancelled") {
        return used.pending();
    }
    let mut output = text.strip_prefix("Output: ").unwrap_or(text);
    let mut take_last = |label: &str| {
        let (before, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        output = before;
        Some(value.trim().parse().unwrap_or(1))
    };
    take_last("Process Group PGID: ");
    take_last("Background PIDs: ");
    // As a shell would report it.
    let signal = take_last("Signal: ").map(|signal: i64| signal.saturating_add(128));
    let code = take_last("Exit Code: ").or(signal).unwrap_or(0);
    used.exited(code, if output == "(empty)" { "" } else { output })
}

/// Without the client's tags, and without what a hook added.
fn unwrapped(text: &str) -> &str {
    let text = text.split("<hook_context>").next().unwrap_or(text).trim();
    let text = text.strip_prefix("<untrusted_context>").unwrap_or(text);
    text.strip_suffix("</untrusted_context>").unwrap_or(text).trim()
}
