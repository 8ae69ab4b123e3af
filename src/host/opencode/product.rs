//! OpenCode's names and folders.

use std::path::PathBuf;

use crate::host::product::Product;
use crate::system::{env_path, home_dir};

pub const PRODUCT: &Product = &Product {
    id: "opencode",
    name: "OpenCode",
    package: "opencode-ai",
    agent_name: "OpenCode",
    is_default: false,
    start_command: "opencode --prompt",
    instructions_file: "AGENTS.md",
    has_slash_command: false,
    ends_loops_in_silence: false,
    unattended_words: &["run"],
    resuming_words: &["-c", "--continue", "-s", "--session"],
    model_flags: &["-m", "--model"],
    no_transcript_flags: &[],
    home_variable: "XDG_CONFIG_HOME",
    launch_variable: None,
    config_dir,
};

pub fn config_dir() -> Option<PathBuf> {
    folder(PRODUCT.home_variable, ".config")
}

pub fn data_dir() -> Option<PathBuf> {
    folder("XDG_DATA_HOME", ".local/share")
}

/// OpenCode follows the XDG layout on every system.
fn folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    Some(env_path(variable).or_else(|| Some(home_dir()?.join(below_home)))?.join(PRODUCT.id))
}
