//! Names what an agent is working on, in the words of a prompt.

use crate::engine::event::{Event, Kind, Sender};
use crate::engine::text::{mentions, shown};

const TASK_WIDTH: usize = 160;
/// A shorter prompt, such as "yes, go ahead", carries on with the task before it.
const LEAST_TASK_BYTES: usize = 24;
/// Words in the tags with which a wrapper marks what it adds to each prompt.
const WRAPPER_WORDS: &[&str] = &["system", "instruction", "context", "reminder", "environment"];

/// The latest prompt that says enough, or else the first. It is redacted and clipped.
#[derive(Default)]
pub struct TaskName {
    name: String,
    /// The next prompt starts something new, however short it is.
    is_over: bool,
}

impl TaskName {
    pub fn see(&mut self, event: &Event) {
        match &event.kind {
            Kind::ClientStarted => self.is_over = true,
            Kind::Prompt(prompt) if !prompt.text.is_empty() => {
                let request = without_preamble(&prompt.text);
                let is_new = match prompt.sender {
                    Sender::Timer => true,
                    Sender::Person => {
                        self.is_over || self.name.is_empty() || request.len() >= LEAST_TASK_BYTES
                    }
                    _ => false,
                };
                if is_new {
                    *self = Self { name: shown(request, TASK_WIDTH), is_over: false };
                }
            }
            _ => {}
        }
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }
}

/// The prompt after blocks such as `<system_instruction>…</system_instruction>`, if it has more.
fn without_preamble(mut prompt: &str) -> &str {
    while let Some(rest) = after_wrappers_block(prompt).filter(|rest| !rest.is_empty()) {
        prompt = rest;
    }
    prompt
}

fn after_wrappers_block(prompt: &str) -> Option<&str> {
    let tag = prompt.strip_prefix('<')?.split(['>', ' ', '\n']).next()?;
    if !mentions(&tag.to_ascii_lowercase(), WRAPPER_WORDS) {
        return None;
    }
    Some(prompt.split_once(&format!("</{tag}>"))?.1.trim_start())
}
