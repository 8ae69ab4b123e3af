//! The events and the slash command that connect Claude Code to the binary.

use crate::host::hooks_file::Need::{Essential, Useful};
use crate::host::hooks_file::Subscription;
use crate::host::launcher::SLASH_VERBS;
use crate::host::wiring::Version;

/// Before this, an event that the client does not know makes it ignore the whole file.
pub const FIRST_TO_SKIP_UNKNOWN_EVENTS: Version = Version([2, 1, 101]);
/// Before this, an entry's `args` are dropped and its command goes to a shell.
pub const FIRST_WITH_ARGUMENTS: Version = Version([2, 1, 139]);
pub const FIRST_WITH_BATCHES: Version = Version([2, 1, 145]);
const FIRST_WITH_FAILURES: Version = Version([2, 0, 56]);
const FIRST_WITH_STOP_FAILURES: Version = Version([2, 1, 78]);
const ANY: Version = Version([0, 0, 0]);

/// Each event, with the first version in whose settings it is safe.
const EVENTS: &[(Subscription, Version)] = &[
    (Subscription::to("PreToolUse", Essential), ANY),
    (Subscription::to("PostToolUse", Essential), ANY),
    (Subscription::to("PostToolUseFailure", Essential), FIRST_WITH_FAILURES),
    (Subscription::to("PostToolBatch", Useful), FIRST_TO_SKIP_UNKNOWN_EVENTS),
    (Subscription::to("UserPromptSubmit", Useful), ANY),
    (SLASH_COMMANDS, FIRST_TO_SKIP_UNKNOWN_EVENTS),
    (Subscription::to("PermissionRequest", Useful), FIRST_WITH_FAILURES),
    (Subscription::to("Interrupt", Useful), FIRST_TO_SKIP_UNKNOWN_EVENTS),
    (Subscription::to("SubagentStop", Useful), ANY),
    (Subscription::to("Stop", Useful), ANY),
    (Subscription::to("StopFailure", Useful), FIRST_WITH_STOP_FAILURES),
    (Subscription::to("SessionStart", Useful), ANY),
    (Subscription::to("SessionEnd", Useful), ANY),
];

const SLASH_COMMANDS: Subscription = Subscription {
    event: "UserPromptExpansion",
    matcher: Some("^retry-breaker(:.+)?$"),
    need: Useful,
};

/// Starting a hook is most of what it costs, and a batch tells enough about a read or a search
/// that went well. A command needs its own event: a batch shows only the first 2 KB of a long
/// output, and Copilot CLI, which runs these hooks too, sends no batch. Copilot CLI also needs a
/// match of the whole name.
const NOT_TOLD_BY_BATCHES: &str = "^(?!(Read|Grep|Glob|WebFetch|WebSearch|ToolSearch)$).*";

/// The events to wire. A client of unknown version is taken to be current.
pub fn subscriptions(version: Option<Version>) -> Vec<Subscription> {
    let known = EVENTS.iter().filter(|(_, first)| is_at_least(version, *first));
    let narrowed = |subscription: Subscription| match subscription.event {
        "PostToolUse" if is_at_least(version, FIRST_WITH_BATCHES) => {
            Subscription { matcher: Some(NOT_TOLD_BY_BATCHES), ..subscription }
        }
        _ => subscription,
    };
    known.map(|(subscription, _)| narrowed(*subscription)).collect()
}

pub fn is_at_least(version: Option<Version>, first: Version) -> bool {
    version.is_none_or(|version| version >= first)
}

/// The events that `install` wires for a current client, and that make this one ignore their file.
pub fn fatal_events(version: Option<Version>) -> impl Iterator<Item = &'static str> {
    let unknown = EVENTS.iter().filter(move |(_, first)| !is_at_least(version, *first));
    unknown.map(|(subscription, _)| subscription.event)
}

/// The client needs this file to know the command. The hook answers it, so the text is only ever
/// read by the model of someone who lacks the binary.
pub fn slash_command() -> String {
    format!(
        "---
description: Show or change what retry-breaker is doing
argument-hint: \"[{SLASH_VERBS}]\"
disable-model-invocation: true
---
Tell the user that retry-breaker's hook did not answer this command, so it is not installed or not wired, and that `retry-breaker doctor` says which. Do nothing else.
"
    )
}
