//! The clients that run agents. Nothing outside this folder knows their JSON, folders or flags.

pub mod bundle;
mod claude;
mod codex;
mod copilot;
mod gemini;
pub mod hooks_file;
mod input;
pub mod intake;
mod json;
pub mod launcher;
mod opencode;
mod patch;
mod process;
mod tools;
pub mod transcript;
mod wire;
pub mod wiring;

use std::path::{Path, PathBuf};

use crate::engine::event::{Client, Presence, Reply};
pub use input::{Calls, Input, Reach};
use transcript::Transcripts;
use wiring::Wiring;

pub const DEFAULT: &dyn Host = &claude::Claude;
pub const ALL: &[&dyn Host] =
    &[DEFAULT, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &copilot::Copilot];

pub trait Host: Sync {
    /// As `--host` and the `host` field of JSON spell it.
    fn id(&self) -> &'static str;

    /// The product's name.
    fn name(&self) -> &'static str;

    fn wiring(&self) -> &dyn Wiring;

    /// What its main thread is called.
    fn agent_name(&self) -> &'static str {
        self.name()
    }

    /// The command that opens a new session with the prompt that follows it.
    fn start_command(&self) -> &'static str {
        self.wiring().program()
    }

    /// Whether `/retry-breaker` can be typed into its sessions.
    fn has_slash_command(&self) -> bool {
        false
    }

    /// The file in a project from which its agent reads standing instructions.
    fn instructions_file(&self) -> &'static str {
        "AGENTS.md"
    }

    /// The folder of the user's settings.
    fn config_dir(&self) -> Option<PathBuf>;

    /// The folder in which the client was started. Only hooks are told.
    fn launch_dir(&self) -> Option<PathBuf> {
        None
    }

    /// The process that started this hook, unless that serves other sessions too.
    fn client_pid(&self) -> Option<u32> {
        process::pid(self)
    }

    /// Whether these arguments start the client without its terminal UI.
    fn is_unattended(&self, arguments: &[String]) -> bool {
        arguments.iter().any(|word| matches!(word.split('=').next(), Some("-p" | "--prompt")))
    }

    /// Whether a person is at the client that started this hook.
    fn presence(&self) -> Presence {
        process::presence(self)
    }

    /// Whether an event shows that it comes from this host and no other.
    fn is_sender_of(&self, _json: &str) -> bool {
        false
    }

    /// Reads a hook's stdin. `None` if that is no JSON object.
    fn decode(&self, json: &str, calls: Calls) -> Option<Input>;

    /// What the hook prints, if anything.
    fn encode(&self, input: &Input, reply: &Reply) -> Option<String>;

    /// Whether a client that is started with these arguments writes a transcript.
    fn keeps_transcript(&self, _arguments: &[String]) -> bool {
        true
    }

    /// Whether it may end a loop by itself before that is parked, and then report success.
    fn ends_loops_in_silence(&self) -> bool {
        false
    }

    /// Ends a run that nobody attends, where no reply can.
    fn end_run(&self) {}

    fn transcripts(&self) -> &dyn Transcripts;

    /// The description of a live session's subagent, where the client notes it outside its events.
    fn describe_agent(&self, _transcript: &Path, _agent_id: &str) -> Option<String> {
        None
    }

    fn client(&self) -> Client {
        Client { host: self.id().to_owned(), agent: self.agent_name().to_owned() }
    }
}

pub fn named(id: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.id() == id)
}

pub fn sender_of(json: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.is_sender_of(json))
}

/// The host of something stored. One that only a later release knows is taken for the default.
pub fn stored(id: &str) -> &'static dyn Host {
    named(id).unwrap_or(DEFAULT)
}
