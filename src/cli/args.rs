//! The command line's grammar, and `--help`.

use std::fmt::Write;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{card, doctor, log, replay, report, status, statusline, usage, watch};
use crate::control::{check, verify};
use crate::render::terminal::BOLD;
use crate::{run, setup};

/// Every command, under the task that it serves.
pub const TASKS: [(&str, &[&str]); 8] = [
    ("Learn from past sessions", &["report", "replay"]),
    ("Set up", &["install", "uninstall", "doctor"]),
    ("See what is happening", &["status", "watch", "log"]),
    ("Tune", &["threshold", "mode", "config", "off", "on"]),
    ("Step in", &["pause", "resume", "dismiss", "reset"]),
    ("Recover", &["card", "snapshot", "verify"]),
    ("Run unattended", &["run", "check", "usage"]),
    ("Called by other programs", &["hook", "statusline", "completions", "man"]),
];

pub const EXAMPLES: &str =
    "  retry-breaker report                       what keeps failing in this project
  retry-breaker report --since 12h           how the night's runs went
  retry-breaker install --statusline         wire it into this project
  retry-breaker mode block                   deny a call that keeps failing
  retry-breaker run -- claude -p \"fix CI\"    guard a scheduled run
  claude \"$(retry-breaker card --prompt)\"    restart a stuck task in a fresh session";

const CONFIG_EXAMPLES: &str = "Examples:
  retry-breaker config                                  list every setting
  retry-breaker config rules.repeat off
  retry-breaker config ignore 'make flash' 'mcp__browser__*'
  retry-breaker config budget.tokens 2M --project
  retry-breaker config scope --unset --project";

pub const EXIT_CODES: &str = "0 fine, 1 error, 2 usage, 3 an open loop or a spent budget, 4 \
    paused, parked or refused, 5 stalled or stale";

#[derive(Parser)]
#[command(name = "retry-breaker", version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Wire the hook into Claude Code's settings, or another host's
    Install {
        #[command(flatten)]
        target: setup::SettingsChoice,
        #[command(flatten)]
        extras: setup::Extras,
    },
    /// Take the wiring out again
    Uninstall(setup::SettingsChoice),
    /// Find out why the hook would do nothing
    Doctor(doctor::Args),
    /// Show the failures that keep coming back, the loops, and what they cost
    Report(report::Args),
    /// Show the loops in past sessions or recorded hook events
    Replay(replay::Args),
    /// Show the settings, pauses and live streaks
    Status(status::Args),
    /// Follow all sessions live
    Watch(watch::Args),
    /// List past incidents, newest first
    Log(log::Args),
    /// Show or set how many tries make a loop
    Threshold {
        /// From 2 to 50
        #[arg(value_name = "N", allow_negative_numbers = true)]
        count: Option<String>,
        /// Set it for this project only
        #[arg(long)]
        project: bool,
    },
    /// Show or set what happens at the threshold: observe, block or pause
    Mode {
        /// observe warns, block also denies the looping call, pause parks the session at once
        mode: Option<String>,
        /// Set it for this project only
        #[arg(long)]
        project: bool,
    },
    /// Show or change any setting
    #[command(after_help = CONFIG_EXAMPLES)]
    Config {
        /// The setting to show or change
        key: Option<String>,
        /// Its new value. A list takes several
        #[arg(allow_negative_numbers = true)]
        value: Vec<String>,
        /// Remove the setting from the file
        #[arg(long, requires = "key", conflicts_with = "value")]
        unset: bool,
        /// Write the project's .claude/retry-breaker.json, not the user's config
        #[arg(long)]
        project: bool,
    },
    /// Stop tracking and clear the streaks (PAUSED files still work)
    Off {
        /// For this project only
        #[arg(long)]
        project: bool,
    },
    /// Start tracking again
    On {
        /// For this project only
        #[arg(long)]
        project: bool,
    },
    /// Stop every tool call, by writing a PAUSED file
    Pause {
        /// Shown to whoever meets the pause
        reason: Vec<String>,
        /// Pause every project, not only this one
        #[arg(long)]
        global: bool,
    },
    /// Remove PAUSED files and release parked sessions
    Resume {
        /// Release only this session [default: this project's PAUSED files and parked sessions]
        session: Option<String>,
        /// Release only the job that `run --name` calls so, with its parked sessions
        #[arg(long, conflicts_with_all = ["session", "global"])]
        name: Option<String>,
        /// Remove the PAUSED files that pause every project
        #[arg(long)]
        global: bool,
    },
    /// Hide the live streaks until they reset
    Dismiss {
        /// A session's id, or its start [default: all sessions]
        session: Option<String>,
        /// Hide only the loop with this id, as `status --json` gives it
        #[arg(long, value_name = "ID")]
        incident: Option<u64>,
    },
    /// Forget the live streaks
    Reset {
        /// A session's id, or its start [default: all sessions]
        session: Option<String>,
    },
    /// Print a recovery card for the latest incident
    Card(card::Args),
    /// Save the working tree as a commit under refs/retry-breaker/
    Snapshot,
    /// Run a session's failed checks again
    Verify(verify::Options),
    /// Guard a scheduled `claude -p` against loops and stalls
    #[command(
        override_usage = "retry-breaker run [OPTIONS] -- <COMMAND>...",
        after_help = "Example:\n  retry-breaker run --stall 10m --require gh -- claude -p \
            \"triage the new issues\""
    )]
    Run(run::Options),
    /// Exit with a code that says how the latest session stands
    #[command(after_help = format!("Exit codes: {EXIT_CODES}."))]
    Check(check::Options),
    /// Show the tokens and dollars that this project's sessions take
    Usage(usage::Args),
    /// Answer one hook event from stdin
    Hook {
        /// The client that sends it, as `install --host` names it
        #[arg(long, value_name = "NAME", default_value = crate::host::DEFAULT.id())]
        host: String,
    },
    /// Print this session's loops for Claude Code's status line
    Statusline(statusline::Args),
    /// Print a completion script
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

/// clap cannot put subcommands under headings, so the listing is written here from their own
/// descriptions.
pub fn command() -> clap::Command {
    let command = Cli::command();
    let mut listing = String::new();
    for (task, names) in TASKS {
        let _ = writeln!(listing, "\n{BOLD}{task}:{BOLD:#}");
        for sub in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = sub.get_about().unwrap_or_default();
            let _ = writeln!(listing, "  {:12} {about}", sub.get_name());
        }
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} retry-breaker \
         [COMMAND]\n{listing}\n{BOLD}Options:{BOLD:#}\n{{options}}\n\n\
         {BOLD}Examples:{BOLD:#}\n{EXAMPLES}\n\nExit codes: {EXIT_CODES}."
    ))
}

/// The first word is the program's name.
pub fn parse(words: impl IntoIterator<Item = std::ffi::OsString>) -> Command {
    let matches = command().get_matches_from(words);
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_lists_every_command_once() {
        let mut listed: Vec<&str> = TASKS.iter().flat_map(|(_, names)| *names).copied().collect();
        let command = Cli::command();
        let mut defined: Vec<&str> =
            command.get_subcommands().map(clap::Command::get_name).collect();
        listed.sort_unstable();
        defined.sort_unstable();
        assert_eq!(listed, defined);
    }
}
