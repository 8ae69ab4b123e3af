//! Claude Code's names and folders.

use std::path::PathBuf;

use crate::host::product::Product;
use crate::system::{env_path, home_dir};

pub const PRODUCT: &Product = &Product {
    id: "claude",
    name: "Claude Code",
    package: "@anthropic-ai/claude-code",
    agent_name: "Claude",
    is_default: true,
    start_command: "claude",
    instructions_file: "CLAUDE.md",
    has_slash_command: true,
    ends_loops_in_silence: false,
    unattended_words: &["-p", "--print"],
    resuming_words: &[
        "-c", "--continue", "-pc", "-cp", "-r", "--resume", "--session-id", "--from-pr",
    ],
    model_flags: &["--model"],
    no_transcript_flags: &["--no-session-persistence"],
    home_variable: "CLAUDE_CONFIG_DIR",
    launch_variable: Some("CLAUDE_PROJECT_DIR"),
    config_dir,
};

pub fn config_dir() -> Option<PathBuf> {
    env_path(PRODUCT.home_variable).or_else(|| Some(home_dir()?.join(".claude")))
}
