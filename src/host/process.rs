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
    const WORDS: &[&str] = &["serve", "--acp", "--headless", "--stdio"];
    arguments.iter().any(|word| WORDS.contains(&word.as_str()) || word.ends_with("-server"))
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

/// Interrupts the client, unless a person or other sessions use it. `is_piped_run` tells by its
/// arguments whether, with its input redirected, it takes that for its one prompt.
pub fn interrupt_unattended(host: &Product, is_piped_run: impl Fn(&[String]) -> bool) {
    let Some((client, arguments)) = client(host) else { return };
    // Redirected input is common, so a script such as `copilot_report.py` must not pass for it.
    let is_named_exactly = client.command_line.iter().any(|word| file_name(word) == host.id);
    let is_piped = is_named_exactly && client.has_redirected_input() && is_piped_run(arguments);
    if may_interrupt(host, arguments, is_piped) {
        client.interrupt();
    }
}

fn may_interrupt(host: &Product, arguments: &[String], is_piped_run: bool) -> bool {
    !is_server(arguments) && (is_piped_run || host.is_unattended(arguments))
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
            let host = crate::host::stored(host).product();
            let may = arguments(host, &words).is_some_and(|rest| may_interrupt(host, rest, false));
            assert_eq!(may, expected, "{line}");
        }
        let copilot = crate::host::stored("copilot").product();
        let with_pipe = |flag: &str| may_interrupt(copilot, &[flag.to_owned()], true);
        assert_eq!(["--yolo", "--headless", "--server"].map(with_pipe), [true, false, false]);
    }
}
