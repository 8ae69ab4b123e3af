//! A file of the binary's own among Copilot CLI's hooks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::product::{PRODUCT, config_dir};
use crate::host::hooks_file::{Need, SimpleWiring, Subscription, WiredFile};
use crate::host::json::items;
use crate::host::wiring::{Fault, Folders, Layer, Startup};
use crate::system::json_file::{Dialect, read_or_null};
use crate::system::real_path;

const TRUST_STEP: &str = "Copilot CLI runs a project's hooks only in a folder that you trust. If \
    it has not asked yet, start `copilot` here and trust the folder for future sessions.";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: "hooks/retry-breaker.json",
    project_file: ".github/hooks/retry-breaker.json",
    project_folder: |folders| &folders.root,
    folder_flags: &["-C"],
    passed_variables: &[],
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
    obstacle: |file, folders, start| {
        switched_off(folders).or_else(|| untrusted_folder(file, folders, start))
    },
    failure: || {
        json!({
            "hook_event_name": "PostToolUseFailure",
            "tool_name": "Bash",
            "tool_input": {"command": "doctor"},
            "error": "error: made up",
        })
    },
};

/// The first of the project's settings files that has the switch decides.
fn switched_off(folders: &Folders) -> Option<Fault> {
    let files = ["settings.local.json", "settings.json"];
    let mut files = files.iter().map(|name| folders.root.join(".github/copilot").join(name));
    let switch = |file: PathBuf| Some((read_or_null(&file)["disableAllHooks"].as_bool()?, file));
    let (_, file) = files.find_map(switch).filter(|(is_off, _)| *is_off)?;
    Some(Fault::unguarded(
        format!("disableAllHooks is set in {}", file.display()),
        "remove that setting".to_owned(),
    ))
}

fn untrusted_folder(file: &WiredFile, folders: &Folders, start: &Startup) -> Option<Fault> {
    let config = read_or_null(&config_dir()?.join("config.json"));
    let mut trusted = items(&config["trustedFolders"]).iter().filter_map(Value::as_str);
    let is_trusted = trusted
        .any(|folder| real_path(&folders.start).starts_with(real_path(Path::new(folder))))
        || start.variable("COPILOT_ALLOW_ALL").is_some_and(|value| value == "true");
    if is_trusted || file.layer == Layer::User {
        return None;
    }
    Some(Fault::unguarded(
        format!("Copilot CLI does not trust this folder, and so skips {}", file.path.display()),
        format!(
            "start `copilot` here and trust the folder for future sessions, or run {}",
            Layer::User.command("install", PRODUCT)
        ),
    ))
}
