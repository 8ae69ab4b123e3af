//! The hooks in Gemini CLI's `settings.json`.

use std::path::Path;

use serde_json::{Value, json};

use super::product::{PRODUCT, config_dir};
use crate::host::hooks_file::{Need, SimpleWiring, Subscription};
use crate::host::wiring::{Fault, Harm, Layer, Startup};
use crate::system::json_file::{Dialect, JsonFile};
use crate::system::user_file::UserFile;

const TRUST_STEP: &str = "Gemini CLI runs a project's hooks only in a folder that you trust. If it \
    has not asked yet, start `gemini` here and choose \"Trust folder\".";

pub const WIRING: SimpleWiring = SimpleWiring {
    host: PRODUCT,
    user_file: "settings.json",
    project_file: ".gemini/settings.json",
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
    obstacle: switched_off,
    failure: || {
        json!({
            "hook_event_name": "AfterTool",
            "tool_name": "run_shell_command",
            "tool_input": {"command": "doctor"},
            "tool_response": {"llmContent": "Output: error: made up\nExit Code: 1"},
        })
    },
};

/// The project's setting overrides the user's.
fn switched_off(file: &Path, settings: &Value, _: &Startup) -> Option<Fault> {
    let enabled = |settings: &Value| settings["hooksConfig"]["enabled"].as_bool();
    let users = || {
        let path = config_dir()?.join(WIRING.user_file);
        let settings = JsonFile::read(&UserFile::open(&path).ok()?, WIRING.dialect).ok()?;
        Some((enabled(&settings.value)?, path))
    };
    let (is_on, path) = enabled(settings).map(|is_on| (is_on, file.to_owned())).or_else(users)?;
    let detail = format!("hooksConfig.enabled in {} switches all hooks off", path.display());
    Some(Fault::new(Harm::Unguarded, detail, "remove that setting")).filter(|_| !is_on)
}
