//! A file of the binary's own among Copilot CLI's hooks.

use serde_json::json;

use super::product::PRODUCT;
use crate::host::hooks_file::{Need, SimpleWiring, Subscription};
use crate::host::wiring::Layer;
use crate::system::json_file::Dialect;

const TRUST_STEP: &str = "Copilot CLI runs a project's hooks only in a folder that you trust. If \
    it has not asked yet, start `copilot` here and trust the folder for future sessions.";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: "hooks/retry-breaker.json",
    project_file: ".github/hooks/retry-breaker.json",
    dialect: Dialect::Strict,
    version: Some(1),
    // These spellings select the input that resembles Claude Code's. Those in camel case do not.
    subscriptions: &[
        Subscription::to("PreToolUse", Need::Essential),
        Subscription::to("PostToolUse", Need::Essential),
        Subscription::to("PostToolUseFailure", Need::Essential),
        Subscription::to("PermissionRequest", Need::Useful),
        Subscription::to("UserPromptSubmit", Need::Useful),
        Subscription::to("PreCompact", Need::Useful),
        Subscription::to("SubagentStop", Need::Useful),
        Subscription::to("Stop", Need::Useful),
        Subscription::to("SessionStart", Need::Useful),
        Subscription::to("SessionEnd", Need::Useful),
    ],
    trust_step: |layer| Some(TRUST_STEP).filter(|_| layer != Layer::User),
    obstacle: |_, _, _| None,
    failure: || {
        json!({
            "hook_event_name": "PostToolUseFailure",
            "tool_name": "Bash",
            "tool_input": {"command": "doctor"},
            "error": "error: made up",
        })
    },
};
