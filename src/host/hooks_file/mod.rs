//! The layout of hooks that several clients share:
//! `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"type": "command", "command": …}]}]}}`.

mod coverage;
mod edit;
mod simple;

use serde_json::Value;

pub use coverage::{Wired, survey};
pub use edit::{Before, unwire, wire};
pub use simple::SimpleWiring;

use super::Host;
use super::launcher::{Launch, Launcher};

/// An event that the hook is wired to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subscription {
    pub event: &'static str,
    /// Without one, every occurrence starts the hook.
    pub matcher: Option<&'static str>,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// Without it nothing is guarded.
    Essential,
    /// Without it the hook sees less.
    Useful,
}

impl Subscription {
    pub const fn to(event: &'static str, need: Need) -> Self {
        Self { event, matcher: None, need }
    }

    /// Whether a group's matcher lets through all that this one's does.
    fn is_covered_by(&self, matcher: &Value) -> bool {
        let matcher = matcher.as_str().unwrap_or_default();
        matches!(matcher, "" | "*" | ".*") || Some(matcher) == self.matcher
    }
}

/// The shell line that starts the hook for a host.
pub fn command(launcher: &Launcher, host: &dyn Host) -> String {
    let arguments = format!("hook{}", super::wiring::host_flag(host));
    launcher.line(&arguments.split(' ').collect::<Vec<_>>(), None)
}

/// The arguments of an entry that the client runs with no shell.
fn arguments_of(entry: &Value) -> Option<Vec<String>> {
    serde_json::from_value(entry["args"].clone()).ok()
}

/// How an entry starts the binary's hook, if it does.
pub fn launch_of(entry: &Value) -> Option<Launch> {
    let command = entry["command"].as_str()?;
    let line = match arguments_of(entry) {
        Some(arguments) => {
            let words = [command].into_iter().chain(arguments.iter().map(String::as_str));
            shlex::try_join(words).ok()?
        }
        None => command.to_owned(),
    };
    // With an event on stdin, the binary needs no verb.
    Launch::in_line(&line, |arguments| arguments.first().is_none_or(|verb| verb == "hook"))
}

/// Such a hook can neither deny nor stop.
fn is_async(entry: &Value) -> bool {
    entry["async"] == true
}

/// A list's items, and none for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
