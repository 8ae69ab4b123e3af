//! Codex's `hooks.json`.

use serde_json::json;

use super::product::PRODUCT;
use super::trust::obstacle;
use crate::host::hooks_file::{Need, SimpleWiring, Subscription};
use crate::system::json_file::Dialect;

const TRUST_STEP: &str = "Codex runs a hook only once you have trusted it, and `codex exec` skips \
    others in silence. Start `codex` here, and accept the hooks when it asks, or under /hooks.";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: "hooks.json",
    project_file: ".codex/hooks.json",
    // In a linked worktree Codex reads the main checkout's hooks, and never the worktree's.
    project_folder: |folders| folders.main_checkout.as_ref().unwrap_or(&folders.root),
    folder_flags: &["-C", "--cd"],
    passed_variables: &[],
    dialect: Dialect::Strict,
    version: None,
    subscriptions: &[
        Subscription::to("PreToolUse", Need::Essential),
        Subscription::to("PostToolUse", Need::Essential),
        Subscription::to("UserPromptSubmit", Need::Useful),
        Subscription::to("PermissionRequest", Need::Useful),
        Subscription::to("SubagentStop", Need::Useful),
        Subscription::to("Stop", Need::Useful),
        Subscription::to("SessionStart", Need::Useful),
        Subscription::to("SessionEnd", Need::Useful),
    ],
    trust_step: |_| Some(TRUST_STEP),
    obstacle,
    // With no transcript to give the exit code, the output must show the failure.
    failure: || {
        json!({
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": "pytest"},
            "tool_response": "FAILED doctor.py::made_up - made up\n1 failed in 0.01s",
        })
    },
};
