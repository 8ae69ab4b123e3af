//! `run`: wraps a scheduled client, and gives the scheduler an exit code that tells the truth.

mod attempts;
mod input;
mod outcome;
mod output;
mod preflight;
mod quota;
mod repeat;
mod schedule;
mod sessions;
mod supervise;

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::exit::Exit;
use super::stall;
use crate::engine::text::counted;
use crate::engine::units::parse_duration;
use crate::misuse::Misuse;
use crate::render::terminal::complain;
use crate::store::config::{Key, MODE_VARIABLE};
use crate::store::{JOB_VARIABLE, RUN_VARIABLE, Store};
use crate::system::processes::Job;
use crate::system::{self, signals};
use crate::workspace::Workspace;
use attempts::Attempts;
use output::Output;
use sessions::Sessions;
use supervise::Supervisor;

/// How often the child and the signals are looked at.
const TICK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    /// Judge the runs of this name together [default: the runs of the same prompt]
    #[arg(long, value_parser = crate::engine::Job::parse_name)]
    name: Option<String>,
    /// The mode for this run: observe, block or pause
    #[arg(long, default_value = "block")]
    mode: String,
    /// Stop and park the run after this long with no sign of life
    #[arg(long, value_name = "DURATION", default_value = stall::DEFAULT)]
    #[arg(value_parser = parse_duration, allow_hyphen_values = true)]
    stall: Duration,
    /// Stop and park the run after this long, however well it is going
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    max_time: Option<Duration>,
    /// Start a run that got stuck in a loop afresh, up to this many attempts in all
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=10))]
    attempts: u8,
    /// Add these to the command from the second attempt on, as in --escalate="--model opus"
    #[arg(long, value_name = "ARGUMENTS", allow_hyphen_values = true)]
    escalate: Option<String>,
    /// Do not start unless this program is on PATH. May be given several times
    #[arg(long, value_name = "PROGRAM")]
    require: Vec<OsString>,
    /// The command to run, after `--`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args, workspace: &Workspace) -> Result<Exit> {
    let mode = Key::Mode.parse(std::slice::from_ref(&args.mode)).map_err(Misuse)?;
    let attempts = Attempts::new(args, workspace)?;
    if schedule::refuses(args, &mode, workspace)? {
        return Ok(Exit::PAUSED);
    }
    let program = preflight::check(args, workspace)?;
    let mut variables = quota::variables(preflight::client_of(&args.command), workspace)?;
    variables.push((JOB_VARIABLE, args.name.as_deref().unwrap_or_default().into()));
    variables.push((MODE_VARIABLE, mode.as_str().unwrap_or_default().into()));
    let exit = make_attempts(attempts, &program, &variables, args, workspace)?;
    report_hook_errors(workspace.store()?, workspace.now);
    Ok(exit)
}

/// `variables` go to each attempt's command, for its hooks.
fn make_attempts(
    mut attempts: Attempts,
    program: &Path,
    variables: &[(&str, OsString)],
    args: &Args,
    workspace: &Workspace,
) -> Result<Exit> {
    let store = workspace.store()?;
    let mut forwarder = signals::Forwarder::start()?;
    signals::survive_file_size_limit();
    let deadline = args.max_time.map(|limit| Instant::now() + limit);
    let mut least_exit = Exit::FINE;
    loop {
        let id = format!("run-{}-{}-{}", workspace.now, std::process::id(), attempts.number());
        let feed = store
            .start_run(&id, attempts.handover())
            .with_context(|| format!("cannot write to {}", store.state_dir.display()))?;
        let mut command = attempts.command(program)?;
        command.envs(variables.iter().cloned()).env(RUN_VARIABLE, &id);
        let output = Output::of(&mut command)?;
        let job = Job::start(&mut command)
            .with_context(|| format!("cannot start {}", program.display()))?;
        drop(command);

        let sessions = Sessions::new(workspace, store, feed);
        let mut supervisor = Supervisor { job, output, forwarder: &mut forwarder, sessions };
        let outcome = outcome::see_through(&mut supervisor, args, deadline, &id, workspace)?;
        if let Some(error) = supervisor.output.loss() {
            complain(&format!(
                "some of the command's output was lost, as it could not be written: {error}"
            ));
            least_exit = Exit::ERROR;
        }
        if let Some(stuck) = outcome.stuck.filter(|stuck| attempts.has_another(stuck, deadline)) {
            // What the attempt left running could go on changing files under the next.
            supervisor.job.end()?;
            let diff = attempts.save(&stuck);
            if supervisor.forwarder.renew() {
                attempts.move_on(&stuck, diff.as_deref())?;
                continue;
            }
            complain("no further attempt: the run got a signal");
        } else if attempts.number() > 1 && supervisor.sessions.latest().is_none() {
            attempts.fall_back()?;
            least_exit = Exit::PAUSED;
        }
        schedule::report(supervisor.sessions.latest(), workspace);
        return Ok(outcome.exit.max(least_exit));
    }
}

/// The hook lets a call through when it meets an error, and tells nobody at the time.
fn report_hook_errors(store: &Store, since: u64) {
    let mut errors = store.recent_errors(system::now());
    errors.retain(|error| error.at >= since);
    if let Some(last) = errors.last() {
        let count = counted(errors.len(), "error");
        complain(&format!("hooks met {count} while this ran, the latest: {}", last.message));
    }
}
