//! Copilot CLI, under its own wiring or a project's wiring for Claude Code.

mod hook;
mod product;
mod tools;
mod transcript;
mod wiring;

use super::adapter::Host;
use super::input::{Calls, Input};
use super::product::{Product, is_one_of};
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::event::Reply;

pub struct Copilot;

impl Host for Copilot {
    fn product(&self) -> &'static Product {
        product::PRODUCT
    }

    fn wiring(&self) -> &dyn Wiring {
        &wiring::WIRING
    }

    fn transcripts(&self) -> &dyn Transcripts {
        &transcript::EventLogs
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
        let opens_ui = |word: &String| is_one_of(&["-i", "--interactive"], word);
        super::process::interrupt_unattended(self.product(), |words| !words.iter().any(opens_ui));
    }
}
