//! One entry of a hooks file: the event that it is for, and whether it starts the binary.

use serde_json::Value;

use crate::host::launcher::{Launcher, OwnCommand};
use crate::host::product::Product;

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
    pub fn is_covered_by(&self, matcher: &Value) -> bool {
        let matcher = matcher.as_str().unwrap_or_default();
        let leaves_out_no_more = match (left_out(matcher), self.matcher.and_then(left_out)) {
            (Some(theirs), Some(ours)) => theirs.iter().all(|tool| ours.contains(tool)),
            _ => false,
        };
        matches!(matcher, "" | "*" | ".*") || Some(matcher) == self.matcher || leaves_out_no_more
    }
}

/// The tools that a matcher such as `^(?!(Read|Grep)$).*` leaves out.
fn left_out(matcher: &str) -> Option<Vec<&str>> {
    Some(matcher.strip_prefix("^(?!(")?.strip_suffix(")$).*")?.split('|').collect())
}

/// The shell line that starts the hook for a host.
pub fn command(launcher: &Launcher, host: &Product) -> String {
    let arguments = format!("hook{}", host.flag());
    launcher.line(&arguments.split(' ').collect::<Vec<_>>(), None)
}

/// The arguments of an entry that the client runs with no shell.
pub fn arguments_of(entry: &Value) -> Option<Vec<String>> {
    serde_json::from_value(entry["args"].clone()).ok()
}

/// How an entry starts the binary's hook, if it does.
pub fn launch_of(entry: &Value) -> Option<OwnCommand> {
    let command = entry["command"].as_str()?;
    let line = match arguments_of(entry) {
        Some(arguments) => {
            let words = [command].into_iter().chain(arguments.iter().map(String::as_str));
            shlex::try_join(words).ok()?
        }
        None => command.to_owned(),
    };
    // With an event on stdin, the binary needs no verb.
    OwnCommand::in_line(&line, |arguments| arguments.first().is_none_or(|verb| verb == "hook"))
}

/// Such a hook can neither deny nor stop.
pub fn is_async(entry: &Value) -> bool {
    entry["async"] == true
}
