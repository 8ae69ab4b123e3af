//! Refuses a run that could not start, or that nothing would guard. A scheduler's PATH and working
//! folder are rarely those that the person tested with.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Args;
use crate::engine::call::shell::{Invocation, parse};
use crate::host::wiring::{Folders, Harm, Startup};
use crate::host::{self, Host};
use crate::render::terminal::complain;
use crate::system::real_path;
use crate::workspace::Workspace;

/// Returns the command's program.
pub fn check(args: &Args, workspace: &Workspace) -> Result<PathBuf> {
    let program = find(&args.command[0])?;
    args.require.iter().try_for_each(|required| find(required).map(drop))?;
    check_hooks(&args.command, &workspace.folders())?;
    let config = workspace.config().sound()?;
    let store = workspace.store()?;
    store.probe().with_context(|| {
        format!(
            "nothing would guard this run: point RETRY_BREAKER_HOME at a folder other than {}",
            store.state_dir.display()
        )
    })?;
    if !config.settings.enabled {
        complain("tracking is off, so only PAUSED files and stalls will stop this run");
    }
    config.ignored_keys.iter().for_each(|ignored| complain(ignored));
    if let Some(notice) = config.loosened_by_project(store) {
        complain(&notice);
    }
    let host = client_of(&args.command).unwrap_or(host::DEFAULT);
    if let Some(budget) = config.settings.transcript_budget()
        && !host.product().keeps_transcript(&words(&args.command))
    {
        complain(&crate::engine::words::budget_not_kept(budget));
    }
    Ok(program)
}

fn find(program: &OsString) -> Result<PathBuf> {
    which::which(program).ok().with_context(|| {
        if std::path::Path::new(program).components().count() > 1 {
            format!("`{}` does not exist, or is not executable", program.display())
        } else {
            format!(
                "`{}` is not on this PATH: {}",
                program.display(),
                std::env::var("PATH").unwrap_or_default()
            )
        }
    })
}

fn words(command: &[OsString]) -> Vec<String> {
    command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// The client that a command starts, also behind a wrapper such as `timeout` or `env`.
pub fn client_of(command: &[OsString]) -> Option<&'static dyn Host> {
    let line = shlex::try_join(words(command).iter().map(String::as_str)).ok()?;
    let commands = parse(&line);
    let program = Invocation::of(commands.first()?).program;
    host::ALL.iter().copied().find(|host| host.id() == program)
}

/// A script may start any client, so for one it is enough that some client is guarded.
fn check_hooks(command: &[OsString], folders: &Folders) -> Result<()> {
    let arguments = words(&command[1..]);
    let check = |host| check_host(host, folders, &Startup { version: None, arguments: &arguments });
    match client_of(command) {
        Some(host) => check(host),
        None if host::ALL.iter().any(|host| check(*host).is_ok()) => Ok(()),
        None => check(host::DEFAULT),
    }
}

fn check_host(host: &dyn Host, folders: &Folders, start: &Startup) -> Result<()> {
    let chosen =
        host.wiring().chosen_folder(start).map(|folder| real_path(&folders.start.join(folder)));
    let moved = chosen.map(|folder| Workspace::in_folder(&folder).folders());
    let folders = moved.as_ref().unwrap_or(folders);
    let survey = host.wiring().survey(folders, start);
    if let Some(fault) = survey.faults.iter().find(|fault| fault.harm == Harm::Unguarded) {
        bail!("the hooks would not guard this run: {}. Fix: {}", fault.detail, fault.fix);
    }
    if !survey.commands.is_empty() && !survey.commands.iter().any(|hook| hook.launch.resolves()) {
        bail!(
            "the hooks are wired to a retry-breaker that is not on this PATH: add its folder to \
             PATH, or run {}",
            host.wiring().private_layer(folders).command("install", host.product())
        );
    }
    Ok(())
}
