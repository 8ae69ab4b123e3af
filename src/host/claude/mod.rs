//! Claude Code: its events, replies, transcripts and settings.

mod hook;
mod prompt;
pub mod settings;
mod tasks;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use super::transcript::Transcripts;
use super::{Calls, Host, Input};
use crate::engine::event::{Presence, Reply};
use crate::system::{env_path, home_dir};

pub struct Claude;

pub fn config_dir() -> Option<PathBuf> {
    env_path("CLAUDE_CONFIG_DIR").or_else(|| Some(home_dir()?.join(".claude")))
}

impl Host for Claude {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn instructions_file(&self) -> &'static str {
        "CLAUDE.md"
    }

    fn agent_name(&self) -> &'static str {
        "Claude"
    }

    fn has_slash_command(&self) -> bool {
        true
    }

    fn config_dir(&self) -> Option<PathBuf> {
        config_dir()
    }

    fn launch_dir(&self) -> Option<PathBuf> {
        env_path("CLAUDE_PROJECT_DIR")
    }

    fn client_pid(&self) -> Option<u32> {
        std::env::var("CLAUDE_PID").ok()?.parse().ok()
    }

    fn presence(&self) -> Presence {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let attended = variable("CLAUDE_CODE_SESSION_ATTENDED");
        prompt::presence(&variable("CLAUDE_CODE_ENTRYPOINT"), &attended)
    }

    fn decode(&self, json: &str, calls: Calls) -> Option<Input> {
        hook::decode(json, calls)
    }

    fn encode(&self, input: &Input, reply: &Reply) -> Option<String> {
        hook::encode(input, reply)
    }

    fn keeps_transcript(&self, arguments: &[String]) -> bool {
        arguments.iter().all(|argument| argument != "--no-session-persistence")
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn wiring(&self) -> &dyn super::wiring::Wiring {
        self
    }

    fn describe_agent(&self, transcript: &Path, agent_id: &str) -> Option<String> {
        transcript::description(&transcript::agent_file(transcript, agent_id)?)
    }
}
