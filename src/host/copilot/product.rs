//! Copilot CLI's names and folders.

use std::path::PathBuf;

use crate::host::product::Product;
use crate::system::{env_path, home_dir};

pub const PRODUCT: &Product = &Product {
    id: "copilot",
    name: "Copilot CLI",
    package: "@github/copilot",
    agent_name: "Copilot",
    is_default: false,
    start_command: "copilot -i",
    instructions_file: "AGENTS.md",
    has_slash_command: false,
    ends_loops_in_silence: false,
    unattended_words: &["-p", "--prompt"],
    resuming_words: &["--continue", "-r", "--resume", "--session-id"],
    model_flags: &["--model"],
    no_transcript_flags: &[],
    home_variable: "COPILOT_HOME",
    launch_variable: Some("COPILOT_PROJECT_DIR"),
    config_dir,
};

pub fn config_dir() -> Option<PathBuf> {
    env_path(PRODUCT.home_variable).or_else(|| Some(home_dir()?.join(".copilot")))
}
