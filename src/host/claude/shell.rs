//! The input of the tools that run a shell command, and the folder in which one started.

use std::borrow::Cow;

use serde::Deserialize;

use crate::engine::call::Hash;
use crate::engine::call::shell::folders;
use crate::host::json::{self, Field};

/// What the client adds to the output when it takes the shell back from outside the project.
const CWD_RESET: &str = "Shell cwd was reset";

#[derive(Deserialize)]
pub struct ShellInput<'a> {
    #[serde(borrow)]
    pub command: Cow<'a, str>,
    #[serde(borrow, default)]
    timeout: Field<'a>,
    #[serde(borrow, default)]
    run_in_background: Field<'a>,
    #[serde(borrow, default, rename = "dangerouslyDisableSandbox")]
    outside_sandbox: Field<'a>,
}

impl<'a> ShellInput<'a> {
    pub fn of(tool: &str, input: &'a str) -> Option<Self> {
        if matches!(tool, "Bash" | "PowerShell") { json::object(input) } else { None }
    }

    /// The identity of the options that may change its result, if it has any.
    pub fn options(&self) -> Option<Hash> {
        let switches = [self.run_in_background.is_true(), self.outside_sandbox.is_true()];
        match self.timeout.raw() {
            None if switches == [false; 2] => None,
            timeout => Some(Hash::of(timeout.unwrap_or_default()).then(switches.map(u8::from))),
        }
    }

    /// After a command that succeeded, an event's `cwd` is already the folder that it moved to.
    pub fn started_in<'c>(&self, cwd: &'c str, response: &str) -> Cow<'c, str> {
        if response.contains(CWD_RESET) {
            return folders::UNKNOWN.into();
        }
        folders::start_of(&self.command, cwd)
    }
}
