//! Names what an agent is working on, in the words of a prompt.

use crate::engine::event::{Event, Kind, Sender};
use crate::engine::text::{listed, mentions, shown};

const TASK_WIDTH: usize = 160;
/// A shorter prompt, such as "yes, go ahead", carries on with the task before it.
const LEAST_TASK_BYTES: usize = 24;
/// Words in the tags with which a wrapper marks what it adds to each prompt.
const WRAPPER_WORDS: &[&str] = &["system", "instruction", "context", "reminder", "environment"];
/// The tags that hold what the person asked.
const REQUEST_TAGS: &[&str] = &["task", "user_query", "user_request"];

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
                let request = request_in(&prompt.text);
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

/// The prompt without a wrapper's blocks before and after it, such as `<system_instruction>`, if it
/// has more. Of a prompt that is all in tags, such as `<task>`, it is what the first ones hold.
fn request_in(mut prompt: &str) -> &str {
    let is_wrappers = |tag: &str| mentions(&tag.to_ascii_lowercase(), WRAPPER_WORDS);
    let mut blocks = std::iter::successors(block(prompt), |(.., after)| block(after));
    if let Some((_, inside, _)) = blocks.find(|(tag, ..)| listed(REQUEST_TAGS, tag)) {
        return inside.trim();
    }
    // An editor puts the open files first, and the request under a heading of its own.
    if let Some((_, heading)) = prompt.rsplit_once("\n## My request")
        && let Some((_, request)) = heading.split_once(':')
    {
        return request.trim();
    }
    while let Some((tag, inside, after)) = block(prompt) {
        if is_wrappers(tag) && !after.is_empty() {
            prompt = after;
        } else if after.is_empty() || (after.starts_with('<') && after.ends_with('>')) {
            return inside.trim();
        } else {
            break;
        }
    }
    let closing = prompt.strip_suffix('>').and_then(|rest| rest.rsplit_once("</"));
    let closing = closing.filter(|(_, tag)| is_wrappers(tag));
    let start = closing.and_then(|(before, tag)| before.rfind(&format!("<{tag}")));
    start.map_or(prompt, |at| prompt[..at].trim_end())
}

/// The tag that a text opens with, what it holds, and what follows its end.
fn block(text: &str) -> Option<(&str, &str, &str)> {
    let (opening, rest) = text.strip_prefix('<')?.split_once('>')?;
    let tag = opening.split_whitespace().next()?;
    let (inside, after) = rest.split_once(&format!("</{tag}>"))?;
    Some((tag, inside, after.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_request_is_what_the_person_wrote() {
        for prompt in [
            "<context a=\"1\">x</context>\n<System>y</System> Fix <b>it</b>",
            "Fix <b>it</b>\n\n<environment_details>x</environment_details>",
            "<task>Fix <b>it</b></task>\n<format>Be brief.</format>",
            "<role>You review code.</role>\n<task>Fix <b>it</b></task>",
            "<user_info>Linux</user_info> <user_query>Fix <b>it</b></user_query>",
            "# Context from my IDE setup:\n\n## Open tabs: a\n\n## My request for Codex:\nFix <b>it</b>",
        ] {
            assert_eq!(request_in(prompt), "Fix <b>it</b>");
        }
        for prompt in [
            "<b>This</b> is wrong",
            "Why is <context>a</context> empty?",
            "a < b",
            "<pull_request>12</pull_request> Review it",
        ] {
            assert_eq!(request_in(prompt), prompt);
        }
    }
}
