//! Codex CLI.

mod hook;
mod rollout;
mod tools;
mod transcript;
mod wiring;

use std::path::PathBuf;

use super::transcript::Transcripts;
use super::wiring::Wiring;
use super::{Calls, Host, Input};
use crate::engine::event::Reply;
use crate::system::{env_path, home_dir};

const HOME_VARIABLE: &str = "CODEX_HOME";

pub struct Codex;

impl Host for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn name(&self) -> &'static str {
        "Codex"
    }

    fn config_dir(&self) -> Option<PathBuf> {
        env_path(HOME_VARIABLE).or_else(|| Some(home_dir()?.join(".codex")))
    }

    /// Hooks start there, whereas an event's `cwd` is whichever folder its call names.
    fn launch_dir(&self) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    fn is_sender_of(&self, json: &str) -> bool {
        hook::is_own(json)
    }

    fn decode(&self, json: &str, calls: Calls) -> Option<Input> {
        hook::decode(json, calls)
    }

    fn encode(&self, input: &Input, reply: &Reply) -> Option<String> {
        hook::encode(input, reply)
    }

    fn is_unattended(&self, arguments: &[String]) -> bool {
        arguments.iter().any(|word| word == "exec" || word == "e")
    }

    /// No reply stops a turn. The terminal UI runs hooks in a daemon that other sessions share.
    fn end_run(&self) {
        super::process::interrupt_unattended(self);
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn wiring(&self) -> &dyn Wiring {
        &wiring::WIRING
    }
}
