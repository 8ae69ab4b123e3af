//! What each host's folder provides.

use std::path::PathBuf;

use super::input::{Calls, Input};
use super::process;
use super::product::Product;
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::event::{Client, Presence, Reply};
use crate::system::env_path;

pub trait Host: Sync {
    fn product(&self) -> &'static Product;

    fn wiring(&self) -> &dyn Wiring;

    fn transcripts(&self) -> &dyn Transcripts;

    /// Whether an event shows that it comes from this host and no other.
    fn is_sender_of(&self, json: &str) -> bool;

    /// Reads a hook's stdin. `None` if that is no JSON object.
    fn decode(&self, json: &str, calls: Calls) -> Option<Input>;

    /// What the hook prints, if anything.
    fn encode(&self, input: &Input, reply: &Reply) -> Option<String>;

    /// The folder in which the client that runs this hook was started.
    fn launch_dir(&self) -> Option<PathBuf> {
        env_path(self.product().launch_variable?)
    }

    /// The process that started this hook, unless that serves other sessions too.
    fn client_pid(&self) -> Option<u32> {
        process::pid(self.product())
    }

    /// Whether a person is at the client that started this hook.
    fn presence(&self) -> Presence {
        process::presence(self.product())
    }

    /// Ends a run that nobody attends, where no reply can.
    fn end_run(&self) {}
}

impl dyn Host + '_ {
    pub fn id(&self) -> &'static str {
        self.product().id
    }

    pub fn name(&self) -> &'static str {
        self.product().name
    }

    pub fn client(&self) -> Client {
        Client { host: self.id().to_owned(), agent: self.product().agent_name.to_owned() }
    }
}
