//! Gemini CLI.

mod hook;
mod tools;
mod transcript;
mod wiring;

use std::path::PathBuf;

use super::transcript::Transcripts;
use super::wiring::Wiring;
use super::{Calls, Host, Input};
use crate::engine::event::Reply;
use crate::system::{env_path, home_dir};

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const PROJECT_VARIABLE: &str = "GEMINI_PROJECT_DIR";

pub struct Gemini;

impl Host for Gemini {
    fn id(&self) -> &'static str {
        "gemini"
    }

    fn name(&self) -> &'static str {
        "Gemini CLI"
    }

    fn instructions_file(&self) -> &'static str {
        "GEMINI.md"
    }

    fn agent_name(&self) -> &'static str {
        "Gemini"
    }

    fn start_command(&self) -> &'static str {
        "gemini -i"
    }

    fn config_dir(&self) -> Option<PathBuf> {
        Some(env_path(HOME_VARIABLE).or_else(home_dir)?.join(".gemini"))
    }

    fn launch_dir(&self) -> Option<PathBuf> {
        env_path(PROJECT_VARIABLE)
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

    fn ends_loops_in_silence(&self) -> bool {
        true
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn wiring(&self) -> &dyn Wiring {
        &wiring::WIRING
    }
}
