//! Codex's tools.

use crate::host::tools::{Tool, Tools};

/// Hooks call the shell `Bash`, and join a tool's namespace to its name, as in `clocksleep`.
pub const TOOLS: Tools = &[
    (&["Bash", "shell_command"], Tool::Shell { command: "command" }),
    (&["exec_command"], Tool::Shell { command: "cmd" }),
    (&["apply_patch"], Tool::Patch { text: "command" }),
    (&["view_image"], Tool::Read { path: "path" }),
    (&["update_plan", "web_search", "read_mcp_resource", "list_mcp_resources"], Tool::Look),
    (
        &[
            "wait", "write_stdin", "clocksleep", "collaborationwait_agent",
            "collaborationlist_agents",
        ],
        Tool::Poll,
    ),
    (&["collaborationsend_message"], Tool::Message),
    (&["update_goal", "goalsupdate_goal"], Tool::End),
];
