//! What each host's folder provides.

use std::path::PathBuf;

use super::input::{Calls, Input};
use super::process;
use super::product::Product;
use super::quota::QuotaSource;
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::call::Hash;
use crate::engine::event::{Client, Presence, Reply};
use crate::engine::quota::Quota;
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

    fn quota_source(&self) -> Option<&'static QuotaSource> {
        None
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

    /// Names the subscription that a client started here would use, or says why `budget.quota`
    /// cannot be kept for it.
    pub fn account(&self) -> Result<Hash, String> {
        let not_kept = |cause: String| Err(format!("budget.quota cannot be kept, as {cause}"));
        let Some(source) = self.quota_source() else {
            return not_kept(format!("{} shows no quota", self.name()));
        };
        let is_set = |name: &&&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if let Some(name) = source.billing_variables.iter().find(is_set) {
            return not_kept(format!("{name} is set, and {} then has no quota", self.name()));
        }
        // Each of a person's accounts has a config folder of its own.
        let folder = (self.product().config_dir)().unwrap_or_default();
        Ok(Hash::of(self.id()).then(folder.as_os_str().as_encoded_bytes()))
    }

    pub fn read_quota(&self, transcript: &str) -> Option<Quota> {
        let (at, windows) = (self.quota_source()?.read)(transcript)?;
        Some(Quota { host: self.id().to_owned(), at, windows }).filter(|it| !it.windows.is_empty())
    }
}
