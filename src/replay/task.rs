//! Names what an agent is working on, in the words of a prompt.

use crate::engine::event::{Event, Kind, Sender};
use crate::engine::text::shown;

const TASK_WIDTH: usize = 160;
/// A shorter prompt, such as "yes, go ahead", carries on with the task before it.
const LEAST_TASK_BYTES: usize = 24;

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
                let is_new = match prompt.sender {
                    Sender::Timer => true,
                    Sender::Person => {
                        self.is_over
                            || self.name.is_empty()
                            || prompt.text.len() >= LEAST_TASK_BYTES
                    }
                    _ => false,
                };
                if is_new {
                    *self = Self { name: shown(&prompt.text, TASK_WIDTH), is_over: false };
                }
            }
            _ => {}
        }
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }
}
