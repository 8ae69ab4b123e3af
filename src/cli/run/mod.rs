//! `run`: wraps a scheduled client, and gives the scheduler an exit code that tells the truth.

mod output;
mod preflight;
mod quota;
mod schedule;
mod sessions;
mod supervise;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::exit::Exit;
use super::stall;
use crate::engine::Alert;
use crate::engine::step;
use crate::engine::text::counted;
use crate::engine::units::{parse_duration, show_duration};
use crate::misuse::Misuse;
use crate::render::notification;
use crate::render::terminal::{complain, short_id};
use crate::store::config::{Key, MODE_VARIABLE};
use crate::store::{JOB_VARIABLE, RUN_VARIABLE, Store};
use crate::system::processes::Job;
use crate::system::{self, signals};
use crate::workspace::Workspace;
use output::Output;
use sessions::{Halt, Sessions};
use supervise::{Finish, HELD_PATIENCE, Supervisor};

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
    /// Do not start unless this program is on PATH. May be given several times
    #[arg(long, value_name = "PROGRAM")]
    require: Vec<OsString>,
    /// The command to run, after `--`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args, workspace: &Workspace) -> Result<Exit> {
    let mode = Key::Mode.parse(std::slice::from_ref(&args.mode)).map_err(Misuse)?;
    if schedule::refuses(args, &mode, workspace)? {
        return Ok(Exit::PAUSED);
    }
    let program = preflight::check(args, workspace)?;
    let store = workspace.store()?;
    let id = format!("run-{}-{}", workspace.now, std::process::id());
    let feed = store
        .start_run(&id)
        .with_context(|| format!("cannot write to {}", store.state_dir.display()))?;
    let forwarder = signals::Forwarder::start()?;
    signals::survive_file_size_limit();
    let mut command = Command::new(&program);
    command
        .args(&args.command[1..])
        .envs(quota::variables(preflight::client_of(&args.command), workspace)?)
        .env(RUN_VARIABLE, &id)
        .env(JOB_VARIABLE, args.name.as_deref().unwrap_or_default())
        .env(MODE_VARIABLE, mode.as_str().unwrap_or_default());
    let output = Output::of(&mut command)?;
    let job =
        Job::start(&mut command).with_context(|| format!("cannot start {}", program.display()))?;
    drop(command);

    let mut supervisor =
        Supervisor { job, output, forwarder, sessions: Sessions::new(workspace, store, feed) };
    let exit = see_through(&mut supervisor, args, &id, workspace)?;
    schedule::report(supervisor.sessions.latest(), workspace);
    report_hook_errors(store, workspace.now);
    let Some(error) = supervisor.output.loss() else { return Ok(exit) };
    complain(&format!(
        "some of the command's output was lost, as it could not be written: {error}"
    ));
    Ok(exit.max(Exit::ERROR))
}

/// A run whose hooks never spoke is parked under `run_id`.
fn see_through(
    supervisor: &mut Supervisor,
    args: &Args,
    run_id: &str,
    workspace: &Workspace,
) -> Result<Exit> {
    let deadline = args.max_time.map(|limit| Instant::now() + limit);
    let finish = supervisor.watch(args.stall, deadline)?;
    supervisor.sessions.listen();
    let session_id = supervisor.sessions.latest().unwrap_or(run_id).to_owned();
    let time_spent = format!(
        "the run has spent its budget of {} (--max-time)",
        show_duration(args.max_time.unwrap_or_default().as_secs().max(1))
    );
    if matches!(finish, Finish::OutOfTime) {
        // Parked first, a client stops at its next hook and leaves its files in order.
        park(&session_id, Alert::Budget, &time_spent, workspace);
        supervisor.watch(args.stall.max(HELD_PATIENCE), Some(Instant::now() + HELD_PATIENCE))?;
    }
    let halt = supervisor.sessions.halt();
    if halt.is_some() || !matches!(finish, Finish::Exited(_)) {
        supervisor.job.end()?;
    }
    supervisor.output.drain();
    let stopped = |summary: &str| {
        complain(&format!("{summary}, so it was stopped and parked.\n{}", card_hint(&session_id)));
    };
    match (finish, halt) {
        (Finish::Stalled, _) => {
            let summary = stall::summary(args.stall);
            stopped(&summary);
            park(&session_id, Alert::Stall, &summary, workspace);
            return Ok(Exit::STALLED);
        }
        (Finish::OutOfTime, _) => stopped(&time_spent),
        (_, Some(Halt::Parked { session_id, description })) => {
            complain(&format!("{description}\n{}", card_hint(&session_id)));
        }
        (_, Some(Halt::Stopped(cause))) => complain(&format!("the run was stopped: {cause}")),
        (Finish::Held, None) => complain("the run was stopped, as its session was parked"),
        (Finish::Exited(status), None) => return Ok(exited(status, &supervisor.sessions, args)),
    }
    Ok(Exit::PAUSED)
}

/// The command's own code, unless that would pass off an unguarded run as a good one.
fn exited(status: ExitStatus, sessions: &Sessions, args: &Args) -> Exit {
    let own = Exit(signals::exit_code(status).try_into().unwrap_or(1));
    match preflight::client_of(&args.command) {
        Some(host) if sessions.latest().is_none() => {
            complain(&format!(
                "no hook event came from {}, so nothing guarded this run. Check its flags, and run \
                 `retry-breaker doctor`.",
                host.name()
            ));
            own.max(Exit::ERROR)
        }
        _ => own,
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

fn card_hint(session_id: &str) -> String {
    format!("For a recovery card, run `retry-breaker card {}`.", short_id(session_id))
}

fn park(session_id: &str, alert: Alert, summary: &str, workspace: &Workspace) {
    let project = workspace.project.name();
    let ended =
        step::Command::Ended { id: session_id, project, alert, summary: summary.to_owned() };
    let recorded =
        workspace.store().and_then(|store| workspace.command(store.session(session_id), ended));
    match recorded.map(|(decision, _)| notification::of_decision(&decision)) {
        Ok(Some(sequence)) if io::stderr().is_terminal() => {
            let _ = io::stderr().write_all(sequence.as_bytes());
        }
        Ok(_) => {}
        Err(error) => complain(&format!("{error:#}")),
    }
}
