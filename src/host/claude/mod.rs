//! Claude Code.

mod hook;
mod product;
mod prompt;
mod quota;
mod settings;
mod tasks;
mod tools;
mod transcript;

use super::adapter::Host;
use super::input::{Calls, Input};
use super::product::Product;
use super::quota::QuotaSource;
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::event::{Presence, Reply};

pub struct Claude;

impl Host for Claude {
    fn product(&self) -> &'static Product {
        product::PRODUCT
    }

    fn wiring(&self) -> &dyn Wiring {
        &settings::SettingsWiring
    }

    fn transcripts(&self) -> &dyn Transcripts {
        &transcript::Projects
    }

    fn quota_source(&self) -> Option<&'static QuotaSource> {
        Some(quota::SOURCE)
    }

    fn is_sender_of(&self, _: &str) -> bool {
        // The other hosts copy its events, so it has no field of its own.
        false
    }

    fn decode(&self, json: &str, calls: Calls) -> Option<Input> {
        hook::decode(json, calls)
    }

    fn encode(&self, input: &Input, reply: &Reply) -> Option<String> {
        hook::encode(input, reply)
    }

    fn client_pid(&self) -> Option<u32> {
        std::env::var("CLAUDE_PID").ok()?.parse().ok()
    }

    fn presence(&self) -> Presence {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let attended = variable("CLAUDE_CODE_SESSION_ATTENDED");
        prompt::presence(&variable("CLAUDE_CODE_ENTRYPOINT"), &attended)
    }
}
