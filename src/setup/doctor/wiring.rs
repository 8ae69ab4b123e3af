//! Examines the way from each client to the binary: the settings, the wired command and the client.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use super::checkup::Checkup;
use crate::engine::event::SIGNATURE;
use crate::engine::text::shown;
use crate::host::launcher::{Author, Launcher, PROGRAM};
use crate::host::wiring::{Folders, HookCommand, Layer, Startup, Version};
use crate::host::{self, Host};
use crate::system::{self, real_path};
use crate::workspace::Workspace;

const PATIENCE: Duration = Duration::from_secs(10);
const TRIAL_THRESHOLD: u32 = 2;

pub(super) fn examine(workspace: &Workspace, checkup: &mut Checkup) {
    let folders = workspace.folders();
    for host in host::in_use(&folders) {
        checkup.host = Some(host.id());
        examine_host(host, &folders, checkup);
    }
    checkup.host = None;
}

fn examine_host(host: &dyn Host, folders: &Folders, checkup: &mut Checkup) {
    let wiring = host.wiring();
    let version = Version::installed(host.product());
    let survey = wiring.survey(folders, &Startup { version, arguments: &[] });
    for fault in &survey.faults {
        checkup.fault("hooks", &fault.detail, &fault.fix);
    }
    if let Some(source) = &survey.source {
        checkup.pass_unless_failed("hooks", format!("wired through {source}"));
    }
    for hook in &survey.commands {
        try_command(host, hook, folders, checkup);
    }
    if !survey.commands.is_empty() {
        checkup.pass_unless_failed("command", "the wired command warns of a made-up loop");
    }
    let Some(version) = version else {
        let detail = format!("version unknown, as no `{}` on PATH gave one", host.id());
        return checkup.pass_unless_failed("client", detail);
    };
    match wiring.version_fault(version) {
        Some(fault) => checkup.fault("client", fault.detail, fault.fix),
        None => checkup.pass_unless_failed("client", format!("{} {version}", host.name())),
    }
}

fn try_command(host: &dyn Host, hook: &HookCommand, folders: &Folders, checkup: &mut Checkup) {
    let install = |layer: Layer| layer.command("install", host.product());
    let launch = &hook.launch;
    if launch.program == PROGRAM && !launch.resolves() {
        let private = install(host.wiring().private_layer(folders));
        let detail = "the wiring looks for retry-breaker on PATH, and it is not there";
        checkup.fault("command", detail, format!("add its folder to PATH, or run {private}"));
    } else if hook.layer != Layer::User
        && (launch.author == Author::Person || launch.program.contains(['$', '~']))
    {
        let detail = format!(
            "not tried, so it may guard nothing: `install` did not write the command in {}, and it \
             may have come with a clone",
            hook.layer.describe()
        );
        let fix = format!(
            "remove it and run {}, or move it to the user's settings, where it is tried",
            install(hook.layer)
        );
        checkup.fault("command", detail, fix);
    } else if let Err(cause) = try_out(host, hook, &folders.start) {
        let fix = format!("run {} again", install(hook.layer));
        checkup.fault("command", format!("`{}` {cause}", launch.program), fix);
    }
}

/// The command to try for a hook: a shell line, or with the hook's arguments a program.
///
/// A project's settings come with a clone, so their text is never run. The line is written anew
/// from the program that it names, and that must be the person's own retry-breaker.
fn line_to_try(hook: &HookCommand) -> Result<String, String> {
    let launch = &hook.launch;
    if hook.layer == Layer::User {
        return Ok(hook.command.clone());
    }
    let launcher = match launch.program.as_str() {
        PROGRAM => Launcher::Path,
        path if is_persons_own(Path::new(path)) => Launcher::Absolute(path.to_owned()),
        _ => return Err("is not this retry-breaker, nor the one on PATH, so it was not run".into()),
    };
    let arguments: Vec<&str> = launch.arguments.iter().map(String::as_str).collect();
    Ok(match hook.arguments {
        Some(_) => launch.program.clone(),
        None => launcher.line(&arguments, None),
    })
}

/// Whether it is the program on PATH, or a copy of the one that is running.
fn is_persons_own(program: &Path) -> bool {
    let contents = |file: &Path| fs::read(file).ok();
    which::which(PROGRAM).is_ok_and(|found| real_path(&found) == real_path(program))
        || env::current_exe()
            .is_ok_and(|own| contents(program).is_some_and(|it| Some(it) == contents(&own)))
}

/// Runs a wired command as the client would, on a made-up loop in a scratch store.
fn try_out(host: &dyn Host, hook: &HookCommand, project: &Path) -> Result<(), String> {
    if !hook.launch.resolves() {
        return Err("does not start, as there is no such program".to_owned());
    }
    let scratch = tempfile::tempdir().map_err(|error| format!("could not be tried: {error}"))?;
    let wiring = host.wiring();
    let product = host.product();
    let folder_variables = [Some(product.home_variable), product.launch_variable];
    let mut line = line_to_try(hook)?;
    if let Some(name) = product.launch_variable.filter(|_| hook.layer == Layer::User) {
        for spelling in [format!("${{{name}}}"), format!("${name}")] {
            line = line.replace(&spelling, &project.to_string_lossy());
        }
    }
    let mut said = String::new();
    for attempt in 0..TRIAL_THRESHOLD {
        let event = wiring.made_up_failure(scratch.path(), attempt);
        let mut command = match &hook.arguments {
            Some(_) => Command::new(&line),
            None => wiring.shell(&line),
        };
        command
            .args(hook.arguments.iter().flatten())
            .envs(folder_variables.into_iter().flatten().map(|name| (name, scratch.path())))
            .env("RETRY_BREAKER_HOME", scratch.path())
            .env("RETRY_BREAKER_THRESHOLD", TRIAL_THRESHOLD.to_string())
            .env("RETRY_BREAKER_MODE", "observe")
            .env_remove(crate::store::RUN_VARIABLE);
        let captured = system::capture(command, event.to_string().as_bytes(), PATIENCE);
        said += &captured.map_err(|error| format!("does not start: {error}"))?.output;
    }
    let is_warning = |line: &str| line.starts_with('{') && line.contains(SIGNATURE);
    match said.trim() {
        said if said.lines().any(is_warning) => Ok(()),
        "" => Err("said nothing of a made-up loop, so it does not reach the binary".to_owned()),
        said => Err(format!("did not warn of a made-up loop, but said: {}", shown(said, 200))),
    }
}
