//! Codex's `hooks.json`, and its record of which hooks the person trusts.

use std::path::Path;

use serde_json::{Value, json};

use super::product::{PRODUCT, config_dir};
use crate::host::hooks_file::{self, Need, SimpleWiring, Subscription};
use crate::host::json::items;
use crate::host::wiring::{Fault, Harm, Startup};
use crate::system::json_file::Dialect;

const TRUST_STEP: &str = "Codex runs a hook only once you have trusted it, and `codex exec` skips \
    others in silence. Start `codex` here, and accept the hooks when it asks, or under /hooks.";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: "hooks.json",
    project_file: ".codex/hooks.json",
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

fn obstacle(file: &Path, settings: &Value, start: &Startup) -> Option<Fault> {
    let config_file = config_dir()?.join("config.toml");
    let config = std::fs::read(&config_file).unwrap_or_default();
    let config: Value = toml::from_str(&crate::engine::text::decode(&config)).unwrap_or_default();
    let is_known = |key: &&String| ["hooks", "description"].contains(&key.as_str());
    if let Some(key) = settings.as_object()?.keys().find(|key| !is_known(key)) {
        let detail = format!("Codex ignores all of {} for its key `{key}`", file.display());
        return Some(Fault::new(Harm::Unguarded, detail, "remove that key"));
    }
    if config["features"]["hooks"] == false {
        let detail = format!("features.hooks in {} switches all hooks off", config_file.display());
        return Some(Fault::new(Harm::Unguarded, detail, "run `codex features enable hooks`"));
    }
    let trusts_all = start.arguments.iter().any(|word| word == "--dangerously-bypass-hook-trust");
    untrusted(file, settings, &config).filter(|_| !trusts_all)
}

/// Trust is recorded by a hook's place in its file, so another tool's entry before it undoes that.
fn untrusted(file: &Path, settings: &Value, config: &Value) -> Option<Fault> {
    let is_trusted = |(event, recorded_as): (&str, &str)| {
        items(&settings["hooks"][event]).iter().enumerate().any(|(group, found)| {
            items(&found["hooks"]).iter().enumerate().any(|(index, entry)| {
                let key = format!("{}:{recorded_as}:{group}:{index}", file.display());
                let state = &config["hooks"]["state"][key];
                hooks_file::launch_of(entry).is_some()
                    && state["trusted_hash"].is_string()
                    && state["enabled"] != false
            })
        })
    };
    let events = [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use")];
    if events.into_iter().all(is_trusted) {
        return None;
    }
    Some(Fault::new(
        Harm::Unguarded,
        format!("Codex does not trust the hooks in {}, and so skips them", file.display()),
        "start `codex` here, and accept the hooks when it asks, or under /hooks",
    ))
}
