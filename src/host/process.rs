//! What a client's own process shows, for the hosts whose events do not say how they were started.

use super::product::Product;
use crate::engine::event::Presence;
use crate::engine::text::file_name;
use crate::system::parent::{Parent, parent};

/// An interpreter and its flags may come before the client's name.
const MAX_WORDS_BEFORE: usize = 4;

/// The client that started this hook, and its arguments.
fn client(host: &Product) -> Option<(&'static Parent, &'static [String])> {
    let parent = parent()?;
    Some((parent, arguments(host, &parent.command_line)?))
}

fn arguments<'a>(host: &Product, line: &'a [String]) -> Option<&'a [String]> {
    let is_client = |word: &String| file_name(word).starts_with(host.id);
    Some(&line[line.iter().take(MAX_WORDS_BEFORE + 1).position(is_client)? + 1..])
}

/// A server is shared by many sessions, so no one session may end it.
fn is_server(arguments: &[String]) -> bool {
    arguments.iter().any(|word| word == "serve" || word == "--acp" || word.ends_with("-server"))
}

pub fn pid(host: &Product) -> Option<u32> {
    client(host).filter(|(_, arguments)| !is_server(arguments)).map(|(client, _)| client.pid)
}

pub fn presence(host: &Product) -> Presence {
    match client(host) {
        None => Presence::Unknown,
        Some((_, arguments)) if is_server(arguments) => Presence::Present,
        Some((_, arguments)) if host.is_unattended(arguments) => Presence::Absent,
        // A prompt can also be piped in.
        Some((client, _)) if client.has_redirected_input() => Presence::Unknown,
        Some(_) => Presence::Present,
    }
}

/// Interrupts the client, unless a person or other sessions use it.
pub fn interrupt_unattended(host: &Product) {
    if let Some(parent) = parent().filter(|parent| may_interrupt(host, &parent.command_line)) {
        parent.interrupt();
    }
}

fn may_interrupt(host: &Product, line: &[String]) -> bool {
    arguments(host, line).is_some_and(|rest| !is_server(rest) && host.is_unattended(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_client_that_nobody_attends_is_ever_interrupted() {
        for (host, line, expected) in [
            ("codex", "/opt/codex exec 'fix it'", true),
            ("codex", "codex -m gpt e go", true),
            ("codex", "codex review --uncommitted", true),
            ("codex", "codex --profile review", false),
            ("codex", "codex app-server --listen exec", false),
            ("codex", "codex 'exec the plan'", false),
            ("codex", "sh -c exec", false),
            ("codex", "", false),
            ("copilot", "node /opt/copilot --prompt=go", true),
            ("copilot", "copilot -i 'use mkdir -p'", false),
            ("opencode", "opencode --prompt 'run the tests'", false),
        ] {
            let words = shlex::split(line).unwrap();
            assert_eq!(
                may_interrupt(crate::host::stored(host).product(), &words),
                expected,
                "{line}"
            );
        }
    }
}
