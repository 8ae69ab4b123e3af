//! Copilot CLI, under its own wiring or a project's wiring for Claude Code.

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

const HOME_VARIABLE: &str = "COPILOT_HOME";
const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";

pub struct Copilot;

impl Host for Copilot {
    fn id(&self) -> &'static str {
        "copilot"
    }

    fn name(&self) -> &'static str {
        "Copilot CLI"
    }

    fn agent_name(&self) -> &'static str {
        "Copilot"
    }

    fn start_command(&self) -> &'static str {
        "copilot -i"
    }

    fn config_dir(&self) -> Option<PathBuf> {
        env_path(HOME_VARIABLE).or_else(|| Some(home_dir()?.join(".copilot")))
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

    /// The one reply that stops a turn answers an event that a denied call never reaches.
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
