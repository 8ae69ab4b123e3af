//! `run`: wraps a scheduled client, and gives the scheduler an exit code that tells the truth.

mod attempts;
mod client;
mod options;
mod outcome;
mod preflight;
mod repeat;
mod schedule;
mod sessions;
mod streams;
mod supervise;

use std::time::Instant;

use anyhow::{Context, Result};

use crate::engine::text::counted;
use crate::exit::{Exit, Misuse};
use crate::render::terminal::complain;
use crate::store::config::{Key, MODE_VARIABLE};
use crate::store::{JOB_VARIABLE, RUN_VARIABLE, Store};
use crate::system::processes::ChildTree;
use crate::system::{self, signals};
use crate::workspace::Workspace;
use attempts::AttemptPlan;
pub use options::Options;
use sessions::Sessions;
use streams::OutputRelay;
use supervise::Supervisor;

pub fn run(options: &Options, workspace: &Workspace) -> Result<Exit> {
    let mut settings = workspace.config().settings;
    Key::Mode.apply(&options.mode.as_str().into(), &mut settings).map_err(Misuse)?;
    let mut attempts = AttemptPlan::new(options, workspace)?;
    if schedule::refuses(options, &settings, workspace) {
        return Ok(Exit::PAUSED);
    }
    let program = preflight::check(options, workspace)
        .inspect_err(|error| schedule::note_failure(&format!("{error:#}"), options, workspace))?;
    let mut variables = preflight::quota_variables(options.host(), workspace)?;
    variables.push((JOB_VARIABLE, options.name.as_deref().unwrap_or_default().into()));
    variables.push((MODE_VARIABLE, settings.mode.name().into()));

    let store = workspace.store()?;
    let mut forwarder = signals::Forwarder::start()?;
    signals::survive_file_size_limit();
    let deadline = options.max_time.map(|limit| Instant::now() + limit);
    let mut least_exit = Exit::FINE;
    loop {
        let id = format!("run-{}-{}-{}", workspace.now, std::process::id(), attempts.number());
        let feed = store
            .start_run(&id, attempts.handover())
            .with_context(|| format!("cannot write to {}", store.state_dir.display()))?;
        let mut command = attempts.command(&program)?;
        command.envs(variables.iter().cloned()).env(RUN_VARIABLE, &id);
        let output = OutputRelay::of(&mut command)?;
        let child = ChildTree::start(&mut command)
            .with_context(|| format!("cannot start {}", program.display()))?;
        drop(command);

        let sessions = Sessions::new(workspace, store, feed);
        let mut supervisor = Supervisor { child, output, forwarder: &mut forwarder, sessions };
        let outcome =
            outcome::supervise_attempt(&mut supervisor, options, deadline, &id, workspace)?;
        if let Some(error) = supervisor.output.loss() {
            complain(&format!(
                "some of the command's output was lost, as it could not be written: {error}"
            ));
            least_exit = Exit::ERROR;
        }
        if let Some(stuck) = outcome.stuck.filter(|stuck| attempts.has_another(stuck, deadline)) {
            // What the attempt left running could go on changing files under the next.
            supervisor.child.end()?;
            let diff = attempts.save(&stuck);
            if supervisor.forwarder.renew() {
                attempts.move_on(&stuck, diff.as_deref())?;
                continue;
            }
            complain("no further attempt: the run got a signal");
        } else if attempts.number() > 1 && supervisor.sessions.latest().is_none() {
            attempts.fall_back("started no session")?;
            least_exit = Exit::PAUSED;
        } else if attempts.number() > 1 && outcome.failed_at_once {
            attempts.fall_back("failed before its first call")?;
        }
        schedule::report(supervisor.sessions.latest(), workspace);
        report_hook_errors(store, workspace.now);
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
