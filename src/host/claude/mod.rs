//! All that is Claude Code's: its events, replies, transcripts and settings.

pub mod event;
pub mod intake;
mod json;
pub mod observe;
mod pairing;
pub mod reply;
pub mod settings;
pub mod tasks;
mod tools;
pub mod transcript;

use std::env;
use std::path::PathBuf;

/// The value of an environment variable, unless it is empty.
pub fn env_path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home_dir() -> Option<PathBuf> {
    env_path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
}

/// The folder of the user's settings and transcripts.
pub fn config_dir() -> Option<PathBuf> {
    env_path("CLAUDE_CONFIG_DIR").or_else(|| Some(home_dir()?.join(".claude")))
}

/// The folder in which the client was started. Only hooks are told.
pub fn launch_dir() -> Option<PathBuf> {
    env_path("CLAUDE_PROJECT_DIR")
}

pub fn client_pid() -> Option<u32> {
    env::var("CLAUDE_PID").ok()?.parse().ok()
}

pub struct Claude;

impl super::Host for Claude {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn wiring(&self) -> &dyn super::wiring::Wiring {
        self
    }
}
