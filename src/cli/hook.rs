//! `hook`: answers one event. Whatever happens, it exits 0 and lets the call through, unless
//! paused.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use super::slash;
use crate::effects::{exit_on_panic, note_error};
use crate::engine::event::{Kind, Reply};
use crate::hook;
use crate::host::{self, Calls, Host, intake};
use crate::workspace::Workspace;

/// Says whether there was any input. Any argument but `--host NAME` is passed over, since a usage
/// error would deny the tool.
pub fn answer_stdin(arguments: &[OsString]) -> bool {
    exit_on_panic();
    let mut words =
        arguments.iter().filter_map(|word| word.to_str()).flat_map(|word| word.split('='));
    let name = words.find(|word| *word == "--host").and_then(|_| words.next());
    if let Some(name) = name.filter(|name| host::named(name).is_none()) {
        note_error(&format!("the hook is wired for `{name}`, a host that this release lacks"));
    }
    answer(name.map_or(host::DEFAULT, host::stored), io::stdin().lock(), io::stdout().lock())
}

/// Reads one event and writes the reply. Says whether there was any input.
pub fn answer(host: &'static dyn Host, event: impl Read, mut out: impl Write) -> bool {
    let Ok(received) = intake::read(event) else { return false };
    if received.bytes.trim_ascii().is_empty() {
        return false;
    }
    let mut json = intake::repair(&received.bytes);
    if received.oversized && host.decode(&json, Calls::Skip).is_none() {
        json = intake::opening_fields(&json).unwrap_or_default().into();
    }
    let Some((host, input)) = host::receive(host, &json) else {
        note_error("an event was not a JSON object of the expected shape, and was let through");
        return true;
    };
    let reply = match &input.event.kind {
        Kind::Other => return true,
        Kind::Command(words) => {
            let workspace = Workspace::of_event(host, &input);
            Reply { answer: Some(slash::answer(words, &workspace)), ..Reply::default() }
        }
        _ if received.oversized => hook::answer(host, &input, None),
        _ => hook::answer(host, &input, Some(&json)),
    };
    if let Some(encoded) = host.encode(&input, &reply) {
        // With stdout closed there is nobody left to tell.
        let _ = out.write_all((encoded + "\n").as_bytes());
    }
    if reply.stop.is_some() {
        host.end_run();
    }
    true
}
