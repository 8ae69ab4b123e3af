//! The hosts that this release knows.

use std::path::PathBuf;

use super::adapter::Host;
use super::input::{Calls, Input};
use super::wiring::Folders;
use super::{claude, codex, copilot, gemini, opencode};

/// The host of a command, or of a wiring, that names none.
pub const DEFAULT: &dyn Host = &claude::Claude;
pub const ALL: &[&dyn Host] =
    &[DEFAULT, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &copilot::Copilot];
/// The host whose status line and band call `statusline`.
pub const WITH_STATUS_LINE: &dyn Host = &claude::Claude;

/// The hosts that are wired for these folders, or else the default one.
pub fn in_use(folders: &Folders) -> Vec<&'static dyn Host> {
    let mut hosts = ALL.to_vec();
    hosts.retain(|host| host.wiring().is_in_any_file(folders));
    if hosts.is_empty() { vec![DEFAULT] } else { hosts }
}

pub fn named(id: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.id() == id)
}

pub fn sender_of(json: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.is_sender_of(json))
}

/// The host of something stored. One that only a later release knows is taken for the default.
pub fn stored(id: &str) -> &'static dyn Host {
    named(id).unwrap_or(DEFAULT)
}

/// Decodes an event without its calls. Other clients also run the hooks that are wired for Claude
/// Code, so the host that is returned is the one that really sent it.
pub fn receive(wired: &'static dyn Host, json: &str) -> Option<(&'static dyn Host, Input)> {
    let input = wired.decode(json, Calls::Skip)?;
    if input.borrowed
        && let Some(sender) = sender_of(json)
    {
        return Some((sender, sender.decode(json, Calls::Skip)?));
    }
    Some((wired, input))
}

/// The one folder of a client's in which a `PAUSED` file stops every host.
pub fn kill_switch_dir() -> Option<PathBuf> {
    (claude::Claude.product().config_dir)()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::call::Call;
    use crate::engine::event::Kind;

    #[test]
    fn no_call_is_read_before_the_hook_has_looked_for_a_pause() {
        for (id, events) in [
            ("claude", include_str!("../../fixtures/captures/bash.jsonl")),
            ("codex", include_str!("../../fixtures/hosts/codex/events.jsonl")),
            ("gemini", include_str!("../../fixtures/hosts/gemini/events.jsonl")),
            ("opencode", include_str!("../../fixtures/hosts/opencode/events.jsonl")),
            ("copilot", include_str!("../../fixtures/hosts/copilot/events.jsonl")),
        ] {
            let mut calls = Vec::new();
            for (_, input) in events.lines().filter_map(|line| receive(stored(id), line)) {
                calls.extend(input.event.if_unanswered);
                match input.event.kind {
                    Kind::CallStarting(call) | Kind::CallEnded { call, .. } => calls.push(*call),
                    Kind::MessageEnded { calls: ended, .. } => calls.extend(ended),
                    _ => {}
                }
            }
            assert!(!calls.is_empty() && calls.iter().all(|call| *call == Call::default()), "{id}");
        }
    }

    #[test]
    fn the_tripwires_know_every_host() {
        assert!(ALL.iter().all(|host| crate::host::AGENTS.programs.contains(&host.id())));
    }
}
