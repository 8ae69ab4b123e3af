//! The commands, one to a file, and what they share.

mod args;
mod card;
mod check;
mod config;
mod doctor;
pub mod hook;
mod install;
mod log;
mod manual;
mod pause;
mod playback;
mod recordings;
mod replay;
mod report;
mod run;
mod since;
mod slash;
mod snapshot;
mod stall;
mod status;
mod statusline;
mod streaks;
mod usage;
mod verify;
mod watch;

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;

use crate::misuse::Misuse;
use crate::render::terminal::complain;
use crate::store::config::Key;
use crate::workspace::Workspace;
use args::Command;

/// How long a bare `retry-breaker` waits for an event on an open pipe before it shows the status.
const EVENT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit(u8);

impl Exit {
    pub const FINE: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const LOOP: Self = Self(3);
    pub const PAUSED: Self = Self(4);
    pub const STALLED: Self = Self(5);

    pub fn code(self) -> i32 {
        self.0.into()
    }
}

/// With no arguments: the hook if an event is piped in, otherwise the status.
pub fn bare() -> Exit {
    if !io::stdin().is_terminal()
        && crate::system::stdin_is_ready(EVENT_PATIENCE)
        && hook::answer_stdin(crate::host::DEFAULT)
    {
        return Exit::FINE;
    }
    finish(Command::Status(status::Args::default()))
}

pub fn parse_and_run() -> Exit {
    crate::system::signals::keep_exit_statuses();
    finish(args::parse(std::env::args_os()))
}

/// Runs a command line inside this process, for tests that cannot afford to start one.
pub fn run_words(words: &[&str], out: &mut dyn Write) -> Result<Exit> {
    run(args::parse(words.iter().map(Into::into)), &Workspace::here()?, out)
}

fn finish(command: Command) -> Exit {
    let mut out = anstream::stdout();
    Workspace::here().and_then(|workspace| run(command, &workspace, &mut out)).unwrap_or_else(
        |error| {
            // `retry-breaker log | head` is no error.
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
            {
                return Exit::FINE;
            }
            complain(&format!("{error:#}"));
            if error.is::<Misuse>() { Exit::USAGE } else { Exit::ERROR }
        },
    )
}

fn run(command: Command, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    match command {
        Command::Check(args) => return check::run(&args, workspace, out),
        Command::Doctor(args) => return doctor::run(&args, workspace, out),
        Command::Run(args) => return run::run(&args, workspace),
        Command::Verify(args) => return verify::run(&args, workspace, out),
        Command::Card(args) => card::run(&args, workspace, out)?,
        Command::Completions { shell } => manual::completions(shell, out)?,
        Command::Config(args) => config::run(&args, workspace, out)?,
        Command::Dismiss(args) => streaks::dismiss(&args, workspace, out)?,
        Command::Hook { host } => drop(hook::answer_stdin(crate::host::stored(&host))),
        Command::Install(args) => install::install(&args, workspace, out)?,
        Command::Log(args) => log::run(&args, workspace, out)?,
        Command::Man => manual::man_page(out)?,
        Command::Mode(args) => {
            config::shorthand(Key::Mode, args.mode, args.project, workspace, out)?
        }
        Command::Off(args) => config::switch(false, &args, workspace, out)?,
        Command::On(args) => config::switch(true, &args, workspace, out)?,
        Command::Pause(args) => pause::pause(&args, workspace, out)?,
        Command::Replay(args) => replay::run(&args, workspace, out)?,
        Command::Report(args) => report::run(&args, workspace, out)?,
        Command::Reset(args) => streaks::reset(&args, workspace, out)?,
        Command::Resume(args) => pause::resume(&args, workspace, out)?,
        Command::Snapshot => snapshot::run(workspace, out)?,
        Command::Status(args) => status::run(&args, workspace, out)?,
        Command::Statusline(args) => statusline::run(&args),
        Command::Threshold(args) => {
            config::shorthand(Key::Threshold, args.count, args.project, workspace, out)?
        }
        Command::Uninstall(args) => install::uninstall(&args, workspace, out)?,
        Command::Usage(args) => usage::run(&args, workspace, out)?,
        Command::Watch(args) => watch::run(&args, workspace, out)?,
    }
    Ok(Exit::FINE)
}
