//! Whether Codex would run the wired hooks: its switches, and its record of what the person trusts.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::product::config_dir;
use crate::host::hooks_file::{self, WiredFile};
use crate::host::json::items;
use crate::host::wiring::{Fault, Folders, Layer, Startup};
use crate::system::real_path;

/// Each event without which nothing is guarded, and its name in the record of trust.
const ESSENTIAL_EVENTS: [(&str, &str); 2] =
    [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use")];
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

pub fn obstacle(file: &WiredFile, folders: &Folders, start: &Startup) -> Option<Fault> {
    let fault = |detail: String, fix: &str| Some(Fault::unguarded(detail, fix));
    let shown = file.path.display();
    let is_known = |key: &&String| ["hooks", "description"].contains(&key.as_str());
    if let Some(key) = file.settings.as_object()?.keys().find(|key| !is_known(key)) {
        let detail = format!("Codex ignores all of {shown} for its key `{key}`");
        return fault(detail, "remove that key");
    }
    let config_file = config_dir()?.join("config.toml");
    let ignores_config = start.has_flag("--ignore-user-config");
    let config = if ignores_config { Value::Null } else { read_config(&config_file) };
    match switched_by_flag(start) {
        Some(false) => {
            let detail = "the command line switches Codex's hooks off";
            return fault(detail.to_owned(), "leave that flag out");
        }
        None if config["features"]["hooks"] == false => {
            let detail =
                format!("features.hooks in {} switches all hooks off", config_file.display());
            return fault(detail, "run `codex features enable hooks`");
        }
        _ => {}
    }
    if file.layer == Layer::Project && !trusts_project(&config, folders) {
        let detail = format!("Codex does not trust this folder, and so does not read {shown}");
        return fault(detail, "start `codex` here, trust the folder, and accept the hooks");
    }
    if file.layer == Layer::Project && !has_config_folder(folders, start) {
        let detail = format!("Codex reads {shown} only in a worktree that has a .codex folder");
        return fault(
            detail,
            "commit .codex, or run `retry-breaker install --host codex` in the worktree",
        );
    }
    let trusts_all = start.has_flag("--dangerously-bypass-hook-trust");
    if trusts_all || trusts_hooks(file, &config) {
        None
    } else if ignores_config {
        let detail = "--ignore-user-config makes Codex forget which hooks it trusts";
        fault(detail.to_owned(), "leave it out")
    } else {
        let detail =
            format!("Codex does not trust the hooks in {shown} as they now are, and so skips them");
        fault(detail, "start `codex` here, and accept the hooks when it asks, or under /hooks")
    }
}

fn read_config(file: &Path) -> Value {
    let bytes = std::fs::read(file).unwrap_or_default();
    toml::from_str(&crate::engine::text::decode(&bytes)).unwrap_or_default()
}

/// Whether the command line turns hooks on or off, if it does either.
fn switched_by_flag(start: &Startup) -> Option<bool> {
    let flags = start.flags(&["--enable", "--disable", "-c", "--config"]);
    let switches = flags.filter_map(|(flag, value)| match (flag, &*value.replace(' ', "")) {
        ("--enable", "hooks") | (_, "features.hooks=true") => Some(true),
        ("--disable", "hooks") | (_, "features.hooks=false") => Some(false),
        _ => None,
    });
    switches.last()
}

/// `--worktree` starts from a commit, so there the folder must be committed.
fn has_config_folder(folders: &Folders, start: &Startup) -> bool {
    if start.has_flag("--worktree") {
        folders.committed(".codex").is_some()
    } else {
        folders.root.join(".codex").is_dir()
    }
}

fn trusts_project(config: &Value, folders: &Folders) -> bool {
    let candidates = [Some(&folders.start), Some(&folders.root), folders.main_checkout.as_ref()];
    let level = candidates.into_iter().flatten().find_map(|folder| {
        let projects = config["projects"].as_object()?;
        let (_, project) =
            projects.iter().find(|(path, _)| real_path(Path::new(path)) == real_path(folder))?;
        project["trust_level"].as_str()
    });
    level == Some("trusted")
}

/// Trust is recorded by a hook's place in its file and by a hash of its definition. So it is undone
/// by another tool's entry before ours, and by any change to ours.
fn trusts_hooks(file: &WiredFile, config: &Value) -> bool {
    let Some(states) = config["hooks"]["state"].as_object() else { return false };
    // Codex resolves the links in its folder's path before it records a file's.
    let in_real_folder = |file: &Path| Some(real_path(file.parent()?).join(file.file_name()?));
    let is_trusted = |place: String, hash: String| {
        states.iter().any(|(key, state)| {
            let is_this_hook = key
                .strip_suffix(&place)
                .is_some_and(|path| in_real_folder(Path::new(path)) == in_real_folder(file.path));
            is_this_hook && state["trusted_hash"] == hash && state["enabled"] != false
        })
    };
    ESSENTIAL_EVENTS.into_iter().all(|(event, name)| {
        items(&file.settings["hooks"][event]).iter().enumerate().any(|(at, group)| {
            items(&group["hooks"]).iter().enumerate().any(|(index, entry)| {
                hooks_file::launch_of(entry).is_some()
                    && is_trusted(format!(":{name}:{at}:{index}"), hash_of(name, group, entry))
            })
        })
    })
}

/// The hash of a hook's definition with its defaults filled in, as JSON with sorted keys.
fn hash_of(event: &str, group: &Value, entry: &Value) -> String {
    let mut hook = json!({"async": false, "timeout": DEFAULT_TIMEOUT_SECONDS});
    for field in ["type", "command", "async", "timeout", "statusMessage"] {
        if !entry[field].is_null() {
            hook[field] = entry[field].clone();
        }
    }
    let mut definition = json!({"event_name": event, "hooks": [hook]});
    if group["matcher"].is_string() {
        definition["matcher"] = group["matcher"].clone();
    }
    definition.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(definition.to_string()))
}
