//! Codex's names and folders.

use std::path::PathBuf;

use crate::host::product::Product;
use crate::system::{env_path, home_dir};

pub const PRODUCT: &Product = &Product {
    id: "codex",
    name: "Codex",
    package: "@openai/codex",
    agent_name: "Codex",
    is_default: false,
    start_command: "codex",
    instructions_file: "AGENTS.md",
    has_slash_command: false,
    ends_loops_in_silence: false,
    unattended_words: &["exec", "e", "review"],
    resuming_words: &["resume", "fork"],
    model_flags: &["-m", "--model"],
    no_transcript_flags: &["--ephemeral"],
    home_variable: "CODEX_HOME",
    launch_variable: None,
    config_dir,
};

pub fn config_dir() -> Option<PathBuf> {
    env_path(PRODUCT.home_variable).or_else(|| Some(home_dir()?.join(".codex")))
}
