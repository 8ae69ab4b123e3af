//! Who sent a prompt, and which of its words are theirs.

use crate::engine::event::{MAX_PROMPT_BYTES, Presence, Prompt, Sender};
use crate::engine::text::prefix;

pub const STOP_FEEDBACK: &str = "Stop hook feedback";
/// How the prompts start that come from the client, or are meant for the breaker.
const MACHINE_OPENINGS: &[&str] = &[
    "<local-command-", "<bash-stdout>", "<bash-stderr>", "<tick>", "/retry-breaker",
    "<command-name>/retry-breaker", "<command-message>retry-breaker", STOP_FEEDBACK,
];
const AGENT_OPENINGS: &[&str] =
    &["<agent-message", "<teammate-message", "<cross-session-message", "<channel"];
/// How the prompts start with which the client wakes the model after a wait.
const WAKING_OPENINGS: &[&str] = &["<task-notification>", "Your claude.ai usage limit has reset"];
/// Tags around what the client adds to a prompt.
const CLIENT_TAGS: &[&str] = &[
    "ide_opened_file", "ide_selection", "system-reminder", "system_instruction", "command-message",
    "bash-input",
];

pub fn read(prompt: &str) -> Prompt {
    Prompt { sender: sender(prompt), text: request(prompt).unwrap_or_default() }
}

/// From how the client was started, and from its own word on the matter if it gives one.
pub fn presence(entrypoint: &str, attended: &str) -> Presence {
    match (attended, entrypoint) {
        ("1", _) => Presence::Present,
        // The client cannot see who uses a program that is built on it.
        (_, "sdk-ts" | "sdk-py") => Presence::Unknown,
        ("0", _) | (_, "sdk-cli") => Presence::Absent,
        (_, "cli" | "claude-vscode" | "claude-desktop") => Presence::Present,
        _ => Presence::Unknown,
    }
}

fn sender(prompt: &str) -> Sender {
    // The client puts its reminders both in front of the person's words and in prompts of their
    // own.
    let reminded = prompt.trim_start().starts_with("<system-reminder>");
    let rest = if reminded {
        prompt.rsplit_once("</system-reminder>").map_or("", |(_, rest)| rest).trim_start()
    } else {
        prompt.trim_start()
    };
    if WAKING_OPENINGS.iter().any(|opening| rest.starts_with(opening)) {
        Sender::FinishedTask
    } else if AGENT_OPENINGS.iter().any(|opening| rest.starts_with(opening)) {
        Sender::Agent
    } else if MACHINE_OPENINGS.iter().any(|opening| rest.starts_with(opening))
        || (reminded && rest.is_empty())
    {
        Sender::Machine
    } else {
        Sender::Person
    }
}

fn request(prompt: &str) -> Option<String> {
    let mut text = prefix(prompt, MAX_PROMPT_BYTES).to_owned();
    // The client records a command for the model with its message first, and its own, such as
    // /clear, with the name first.
    let is_for_the_model = text.trim_start().starts_with("<command-message>");
    for tag in CLIENT_TAGS {
        while take_tagged(&mut text, tag).is_some() {}
    }
    if let Some(command) = take_tagged(&mut text, "command-name") {
        let arguments = take_tagged(&mut text, "command-args").unwrap_or_default();
        if arguments.trim().is_empty() && !is_for_the_model {
            return None;
        }
        text = format!("{command} {arguments}");
    }
    Some(text.trim().to_owned())
}

fn take_tagged(text: &mut String, tag: &str) -> Option<String> {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let start = text.find(&open)?;
    let end = start + text[start..].find(&close)?;
    let inside = text[start + open.len()..end].to_owned();
    text.replace_range(start..end + close.len(), "");
    Some(inside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reminder_is_not_the_person_but_may_precede_them() {
        let prompt = read("<system-reminder>x</system-reminder>\nfix it");
        assert_eq!((prompt.sender, &*prompt.text), (Sender::Person, "fix it"));
        assert_eq!(sender("<system-reminder>x</system-reminder>\n"), Sender::Machine);
    }

    #[test]
    fn a_command_for_the_model_is_a_request_and_the_clients_own_is_none() {
        let nightly =
            "<command-message>nightly</command-message>\n<command-name>/nightly</command-name>";
        assert_eq!(read(nightly).text, "/nightly");
        let clear = "<command-name>/clear</command-name>\n<command-message>clear</command-message>";
        assert_eq!(read(clear).text, "");
    }
}
