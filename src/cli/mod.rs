//! The command line: its arguments, and a call or two for each command.

mod args;
mod card;
mod dispatch;
mod doctor;
pub mod hook;
mod log;
mod manual;
mod playback;
mod recordings;
mod replay;
mod report;
mod since;
mod slash;
mod status;
mod statusline;
mod usage;
mod watch;

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;

use crate::exit::{Exit, Misuse};
use crate::render::terminal::complain;
use crate::workspace::Workspace;
use args::Command;

/// How long a bare `retry-breaker` waits for an event on an open pipe before it shows the status.
const EVENT_PATIENCE: Duration = Duration::from_secs(1);

pub fn main() -> Exit {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let asks_for_help = arguments.iter().any(|word| word == "--help" || word == "-h");
    match arguments.split_first() {
        // The hook bypasses clap, whose usage errors exit 2 and so would deny a tool.
        Some((verb, rest)) if verb == "hook" && !asks_for_help => {
            hook::answer_stdin(rest);
            Exit::FINE
        }
        Some(_) => {
            crate::system::signals::keep_exit_statuses();
            finish(args::parse(std::env::args_os()))
        }
        None => bare(),
    }
}

/// With no arguments: the hook if an event is piped in, otherwise the status.
fn bare() -> Exit {
    if !io::stdin().is_terminal()
        && crate::system::stdin_is_ready(EVENT_PATIENCE)
        && hook::answer_stdin(&[])
    {
        return Exit::FINE;
    }
    finish(Command::Status(status::Args::default()))
}

/// Runs a command line inside this process, for tests that cannot afford to start one.
pub fn run_words(words: &[&str], out: &mut dyn Write) -> Result<Exit> {
    dispatch::run(args::parse(words.iter().map(Into::into)), &Workspace::here()?, out)
}

fn finish(command: Command) -> Exit {
    let mut out = anstream::stdout();
    let result = Workspace::here().and_then(|here| dispatch::run(command, &here, &mut out));
    result.unwrap_or_else(|error| {
        // `retry-breaker log | head` is no error.
        if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            return Exit::FINE;
        }
        complain(&format!("{error:#}"));
        if error.is::<Misuse>() { Exit::USAGE } else { Exit::ERROR }
    })
}
