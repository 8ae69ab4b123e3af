//! Codex CLI.

mod hook;
mod log;
mod product;
mod quota;
mod rollout;
mod tools;
mod transcript;
mod trust;
mod wiring;

use std::path::PathBuf;

use super::adapter::Host;
use super::input::{Calls, Input};
use super::product::Product;
use super::quota::QuotaSource;
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::event::Reply;

pub struct Codex;

impl Host for Codex {
    fn product(&self) -> &'static Product {
        product::PRODUCT
    }

    fn wiring(&self) -> &dyn Wiring {
        &wiring::WIRING
    }

    fn transcripts(&self) -> &dyn Transcripts {
        &transcript::Rollouts
    }

    fn quota_source(&self) -> Option<&'static QuotaSource> {
        Some(quota::SOURCE)
    }

    fn is_sender_of(&self, json: &str) -> bool {
        hook::is_own(json)
    }

    fn decode(&self, json: &str, calls: Calls) -> Option<Input> {
        hook::decode(json, calls)
    }

    fn encode(&self, input: &Input, reply: &Reply) -> Option<String> {
        hook::encode(input, reply, || self.presence())
    }

    /// Hooks start there, whereas an event's `cwd` is whichever folder its call names.
    fn launch_dir(&self) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    /// No reply stops a turn. The terminal UI runs hooks in a daemon that other sessions share.
    fn end_run(&self) {
        super::process::interrupt_unattended(self.product(), |_| false);
    }
}
