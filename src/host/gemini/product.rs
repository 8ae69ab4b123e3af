//! Gemini CLI's names and folders.

use std::path::PathBuf;

use crate::host::product::Product;
use crate::system::{env_path, home_dir};

pub const PRODUCT: &Product = &Product {
    id: "gemini",
    name: "Gemini CLI",
    package: "@google/gemini-cli",
    agent_name: "Gemini",
    is_default: false,
    start_command: "gemini -i",
    instructions_file: "GEMINI.md",
    has_slash_command: false,
    ends_loops_in_silence: true,
    unattended_words: &["-p", "--prompt"],
    resuming_words: &["-r", "--resume", "--session-id"],
    model_flags: &["-m", "--model"],
    no_transcript_flags: &[],
    home_variable: "GEMINI_CLI_HOME",
    launch_variable: Some("GEMINI_PROJECT_DIR"),
    config_dir,
};

pub fn config_dir() -> Option<PathBuf> {
    Some(env_path(PRODUCT.home_variable).or_else(home_dir)?.join(".gemini"))
}
