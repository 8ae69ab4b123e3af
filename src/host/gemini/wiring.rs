//! The hooks in Gemini CLI's `settings.json`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::product::{PRODUCT, config_dir};
use crate::host::hooks_file::{Need, SimpleWiring, Subscription, Wired, WiredFile};
use crate::host::json::items;
use crate::host::wiring::{Fault, Folders, Layer, Startup};
use crate::system::json_file::{Dialect, read_or_null};
use crate::system::real_path;

const USER_FILE: &str = "settings.json";
const PROJECT_FILE: &str = ".gemini/settings.json";
const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
/// In GitHub Actions, Gemini CLI keeps nearly all of its environment from hooks. These lead the
/// hook to its store, its settings, its run and the `PAUSED` file for all projects.
const PASSED_VARIABLES: &[&str] = &[
    "RETRY_BREAKER_HOME", "RETRY_BREAKER_MODE", "RETRY_BREAKER_THRESHOLD", "RETRY_BREAKER_RUN",
    "RETRY_BREAKER_JOB", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR",
];

const TRUST_STEP: &str = "Gemini CLI runs a project's hooks only in a folder that you trust. If it \
    has not asked yet, start `gemini` here and choose \"Trust folder\".";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: USER_FILE,
    project_file: PROJECT_FILE,
    project_folder,
    folder_flags: &[],
    passed_variables: PASSED_VARIABLES,
    dialect: Dialect::Commented,
    version: None,
    subscriptions: &[
        Subscription::to("BeforeTool", Need::Essential),
        Subscription::to("AfterTool", Need::Essential),
        Subscription::to("BeforeModel", Need::Useful),
        Subscription::to("BeforeAgent", Need::Useful),
        Subscription::to("AfterAgent", Need::Useful),
        Subscription::to("Notification", Need::Useful),
        Subscription::to("SessionStart", Need::Useful),
        Subscription::to("SessionEnd", Need::Useful),
    ],
    trust_step: |layer| Some(TRUST_STEP).filter(|_| layer != Layer::User),
    obstacle,
    failure: || {
        json!({
            "hook_event_name": "AfterTool",
            "tool_name": "run_shell_command",
            "tool_input": {"command": "doctor"},
            "tool_response": {"llmContent": "Output: error: made up\nExit Code: 1"},
        })
    },
};

/// Gemini CLI reads a project's settings only in the folder where it starts.
fn project_folder(folders: &Folders) -> &Path {
    if folders.start.join(PROJECT_FILE).is_file() { &folders.start } else { &folders.root }
}

fn obstacle(file: &WiredFile, folders: &Folders, start: &Startup) -> Option<Fault> {
    let fault = |detail: String, fix: String| Some(Fault::unguarded(detail, fix));
    let install = |layer: Layer| layer.command("install", PRODUCT);
    let shown = file.path.display();
    let mut in_force = vec![config_dir()?.join(USER_FILE)];
    let is_trusted = is_trusted(&folders.start, &read_or_null(&in_force[0]), start);
    if is_trusted {
        in_force.push(folders.start.join(PROJECT_FILE));
    }
    if let Some((setting, path)) = switched_off(file, &in_force) {
        let detail = format!("{setting} in {} switches the hook off", path.display());
        return fault(detail, "remove that setting".to_owned());
    }
    if file.layer == Layer::Project && project_folder(folders) != folders.start {
        return fault(
            format!("Gemini CLI started in this subfolder does not read {shown}"),
            format!("start it in {}, or run {}", folders.root.display(), install(Layer::User)),
        );
    }
    if file.layer == Layer::Project && !is_trusted {
        return fault(
            format!("Gemini CLI does not trust this folder, and so skips the hooks in {shown}"),
            format!(
                "start `gemini` here and choose \"Trust folder\", or set {TRUST_VARIABLE}=true"
            ),
        );
    }
    let is_in_actions = start.variable("GITHUB_SHA").is_some()
        || start.variable("SURFACE").is_some_and(|surface| surface == "Github");
    let passes_variables =
        |wired: &Wired| PASSED_VARIABLES.iter().all(|name| wired.entry["env"][name].is_string());
    if is_in_actions && !file.entries.iter().all(passes_variables) {
        return fault(
            format!(
                "in GitHub Actions, the entries in {shown} do not get retry-breaker's variables"
            ),
            format!("run {} again", install(file.layer)),
        );
    }
    None
}

/// The setting that turns the hook off, and its file. A later file overrides an earlier one.
fn switched_off<'a>(file: &WiredFile, in_force: &'a [PathBuf]) -> Option<(&'static str, &'a Path)> {
    let mut off = None;
    for path in in_force {
        let config = &read_or_null(path)["hooksConfig"];
        let is_disabled = |wired: &Wired| {
            let name = wired.entry.get("name").unwrap_or(&wired.entry["command"]);
            items(&config["disabled"]).contains(name)
        };
        if file.entries.iter().any(is_disabled) {
            return Some(("hooksConfig.disabled", path));
        }
        if let Some(enabled) = config["enabled"].as_bool() {
            off = Some(("hooksConfig.enabled", path.as_path())).filter(|_| !enabled);
        }
    }
    off
}

/// `--skip-trust` lets the client start, but runs none of the project's hooks.
fn is_trusted(folder: &Path, user_settings: &Value, start: &Startup) -> bool {
    if start.variable("GEMINI_RESTRICTED_MODE").is_some_and(|value| value == "true") {
        return false;
    }
    if let Some(trusted) = start.variable(TRUST_VARIABLE).and_then(|value| value.parse().ok()) {
        return trusted;
    }
    if user_settings["security"]["folderTrust"]["enabled"] == false {
        return true;
    }
    let moved = start.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let file = moved.or_else(|| Some(config_dir()?.join("trustedFolders.json")));
    let rules = read_or_null(&file.unwrap_or_default());
    let covers = |(path, level): &(&String, &Value)| {
        let mut scope = Path::new(path).ancestors();
        scope
            .nth(usize::from(*level == "TRUST_PARENT"))
            .is_some_and(|scope| real_path(folder).starts_with(real_path(scope)))
    };
    let closest =
        rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    closest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
