//! Refuses a run that could not start, or that nothing would guard. A scheduler's PATH and working
//! folder are rarely those that the person tested with.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::options::{Options, as_text};
use crate::engine::{Budget, words};
use crate::host::wiring::{Folders, Harm, Startup};
use crate::host::{self, Host};
use crate::render::terminal::complain;
use crate::system::real_path;
use crate::workspace::Workspace;

/// Returns the command's program.
pub fn check(options: &Options, workspace: &Workspace) -> Result<PathBuf> {
    let program = find(&options.command[0])?;
    options.require.iter().try_for_each(|required| find(required).map(drop))?;
    let arguments = as_text(&options.command[1..]);
    let start = Startup { version: None, arguments: &arguments };
    let folders = workspace.folders();
    let clients = options.clients();
    let host = clients.first().map_or_else(|| host::in_use(&folders)[0], |client| client.host);
    for client in &clients {
        let start = Startup { version: None, arguments: &client.words };
        match check_hooks(client.host, &folders, &start) {
            Err(error) if !client.is_program => {
                complain(&format!("if this starts {}, {error}", client.host.product().name));
            }
            checked => checked?,
        }
    }
    // A script may start any client, so for one it is enough that some client is guarded.
    let is_guarded = |host: &&dyn Host| check_hooks(*host, &folders, &start).is_ok();
    if !clients.iter().any(|client| client.is_program) && !host::ALL.iter().any(is_guarded) {
        check_hooks(host, &folders, &start)?;
    }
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
    if let Some(budget) = config.settings.transcript_budget()
        && !host.product().keeps_transcript(&arguments)
    {
        complain(&words::budget_not_kept(budget));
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

fn check_hooks(host: &dyn Host, folders: &Folders, start: &Startup) -> Result<()> {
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

/// The variables that make clients hand their quota to the hook. `client` is the one that the
/// command starts, if that is known. A script may start any.
pub fn quota_variables(
    client: Option<&dyn Host>,
    workspace: &Workspace,
) -> Result<Vec<(&'static str, OsString)>> {
    let mut variables = Vec::new();
    if workspace.config().settings.budget(Budget::Quota).is_none() {
        return Ok(variables);
    }
    if let Some(Err(not_kept)) = client.map(|host| host.account()) {
        complain(&not_kept);
    }
    for host in host::ALL {
        let Some(helper) = host.quota_source().and_then(|it| it.helper.as_ref()) else { continue };
        let folder = workspace.store()?.keep_helper(host.id(), helper.files);
        let folder = folder.context("cannot write the files that budget.quota needs")?;
        variables.extend(helper.listing(&folder).map(|listing| (helper.variable, listing)));
    }
    Ok(variables)
}
