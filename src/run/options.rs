//! What `run` was asked to do.

use std::ffi::OsString;
use std::time::Duration;

use super::client::Client;
use crate::engine::units::parse_duration;
use crate::host::Host;
use crate::views::overview::watch::DEFAULT_STALL;

#[derive(clap::Args)]
pub struct Options {
    /// Judge the runs of this name together [default: the runs of the same prompt]
    #[arg(long, value_parser = crate::engine::Job::parse_name)]
    pub(super) name: Option<String>,
    /// The mode for this run: observe, block or pause
    #[arg(long, default_value = "block")]
    pub(super) mode: String,
    /// Stop and park the run after this long with no sign of life
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_STALL)]
    #[arg(value_parser = parse_duration, allow_hyphen_values = true)]
    pub(super) stall: Duration,
    /// Stop and park the run after this long, however well it is going
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub(super) max_time: Option<Duration>,
    /// Start a run that got stuck in a loop afresh, up to this many attempts in all
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=10))]
    pub(super) attempts: u8,
    /// Add these to the command from the second attempt on, as in --escalate="--model opus"
    #[arg(long, value_name = "ARGUMENTS", allow_hyphen_values = true)]
    pub(super) escalate: Option<String>,
    /// Do not start unless this program is on PATH. May be given several times
    #[arg(long, value_name = "PROGRAM")]
    pub(super) require: Vec<OsString>,
    /// The command to run, after `--`
    #[arg(required = true, trailing_var_arg = true)]
    pub(super) command: Vec<OsString>,
}

impl Options {
    /// The clients that the command starts for a session, as far as its words show.
    pub(super) fn clients(&self) -> Vec<Client> {
        Client::all_in(&as_text(&self.command)).into_iter().filter(Client::does_work).collect()
    }

    pub(super) fn host(&self) -> Option<&'static dyn Host> {
        self.clients().first().map(|client| client.host)
    }
}

pub fn as_text(command: &[OsString]) -> Vec<String> {
    command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
