//! OpenCode, which has no command hooks: a plugin passes its events to the binary.

mod export;
mod hook;
mod tools;
mod wiring;

use std::path::PathBuf;

use super::transcript::Transcripts;
use super::wiring::Wiring;
use super::{Calls, Host, Input};
use crate::engine::event::Reply;
use crate::system::{env_path, home_dir};

const PROGRAM: &str = "opencode";

pub struct OpenCode;

/// OpenCode follows the XDG layout on every system.
fn folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    Some(env_path(variable).or_else(|| Some(home_dir()?.join(below_home)))?.join(PROGRAM))
}

impl Host for OpenCode {
    fn id(&self) -> &'static str {
        PROGRAM
    }

    fn name(&self) -> &'static str {
        "OpenCode"
    }

    fn start_command(&self) -> &'static str {
        "opencode --prompt"
    }

    fn config_dir(&self) -> Option<PathBuf> {
        folder("XDG_CONFIG_HOME", ".config")
    }

    fn is_unattended(&self, arguments: &[String]) -> bool {
        arguments.iter().any(|word| word == "run")
    }

    fn is_sender_of(&self, json: &str) -> bool {
        hook::is_own(json)
    }

    fn decode(&self, json: &str, calls: Calls) -> Option<Input> {
        hook::decode(json, calls)
    }

    fn encode(&self, _: &Input, reply: &Reply) -> Option<String> {
        hook::encode(reply)
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn wiring(&self) -> &dyn Wiring {
        self
    }
}
