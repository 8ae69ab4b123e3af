//! Gemini CLI.

mod hook;
mod log;
mod product;
mod tools;
mod transcript;
mod wiring;

use super::adapter::Host;
use super::input::{Calls, Input};
use super::product::Product;
use super::reading::Transcripts;
use super::wiring::Wiring;
use crate::engine::event::Reply;

pub struct Gemini;

impl Host for Gemini {
    fn product(&self) -> &'static Product {
        product::PRODUCT
    }

    fn wiring(&self) -> &dyn Wiring {
        &wiring::WIRING
    }

    fn transcripts(&self) -> &dyn Transcripts {
        &transcript::Chats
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
}
