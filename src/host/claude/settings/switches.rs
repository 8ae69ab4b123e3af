//! What keeps a client from running hooks that are wired: flags, variables and an administrator.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::files::{FOLDER, SHARED_FILE, read};
use crate::host::wiring::{Fault, Folders, Layer, Startup};
use crate::system::env_path;

const FLAGS_WITHOUT_HOOKS: &[&str] = &["--bare", "--safe-mode", "--restricted"];
const VARIABLES_WITHOUT_HOOKS: &[&str] = &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
const TRUE_WORDS: &[&str] = &["1", "true", "yes", "on"];
pub const SOURCES_FLAG: &str = "--setting-sources";

pub fn hooks_skipped(start: &Startup) -> Option<Fault> {
    let is_set = |name: &&&str| {
        start.variable(name).is_some_and(|value| TRUE_WORDS.contains(&value.to_lowercase().trim()))
    };
    let (cause, fix) = match start.flags(FLAGS_WITHOUT_HOOKS).next() {
        Some((name, _)) => (name, "leave it out"),
        None => (*VARIABLES_WITHOUT_HOOKS.iter().find(is_set)?, "unset it"),
    };
    Some(Fault::unguarded(format!("{cause} makes Claude Code skip all hooks"), fix))
}

pub fn brings_settings(start: &Startup) -> bool {
    start.has_flag("--settings") || start.has_flag("--plugin-dir")
}

/// Whether a client started so reads that layer.
pub fn reads(layer: Layer, start: &Startup) -> bool {
    let name = match layer {
        Layer::User => "user",
        Layer::Project => "project",
        Layer::Local => "local",
    };
    chosen_sources(start)
        .is_none_or(|sources| sources.split(',').any(|source| source.trim() == name))
}

/// The value of the flag that chooses the layers that the client reads.
pub fn chosen_sources<'a>(start: &Startup<'a>) -> Option<&'a str> {
    start.flags(&[SOURCES_FLAG]).next().map(|(_, sources)| sources)
}

/// A new worktree holds what is committed, and of the rest it gets only the local settings.
pub fn missing_from_worktree(folders: &Folders, start: &Startup) -> Option<Fault> {
    let (name, _) = start.flags(&["--worktree", "-w"]).next()?;
    let committed = folders.committed(&format!("{FOLDER}/{SHARED_FILE}"));
    if committed.is_some_and(|text| text.contains(crate::host::launcher::PROGRAM)) {
        return None;
    }
    Some(Fault::unguarded(
        format!("{name} starts from a commit, and the wiring is not committed"),
        format!("commit {FOLDER}/{SHARED_FILE}, or run `retry-breaker install --local`"),
    ))
}

pub fn managed_folder() -> PathBuf {
    let standard = if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else if cfg!(windows) {
        r"C:\Program Files\ClaudeCode"
    } else {
        "/etc/claude-code"
    };
    env_path("CLAUDE_CODE_MANAGED_SETTINGS_PATH").unwrap_or_else(|| standard.into())
}

/// The administrator's files, from the lowest precedence to the highest.
pub fn managed_settings() -> Vec<(PathBuf, Value)> {
    let folder = managed_folder();
    let entries = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    paths.insert(0, folder.join("managed-settings.json"));
    paths.into_iter().filter_map(|path| Some((path.clone(), read(&path).ok()?))).collect()
}
