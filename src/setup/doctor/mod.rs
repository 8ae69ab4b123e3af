//! Finds why the hook would silently do nothing, and says how to fix it.

mod budget;
mod checkup;
mod wiring;

use crate::engine::text::counted;
use crate::render::terminal::path;
use crate::restart::git::Git;
use crate::store::config::Config;
use crate::store::pause::Scope;
use crate::views::report::Report;
use crate::workspace::Workspace;
pub use checkup::CheckResult;
use checkup::Checkup;

/// `past` reads the project's past sessions. That is slow, so it is called only to judge a budget.
pub fn examine(workspace: &Workspace, past: impl FnOnce() -> Report) -> Vec<CheckResult> {
    let mut checkup = Checkup::default();
    let config = workspace.config();
    wiring::examine(workspace, &mut checkup);
    examine_store(workspace, &mut checkup);
    examine_config(&config, workspace, &mut checkup);
    budget::examine(&config.settings, workspace, past, &mut checkup);
    examine_pauses(workspace, &mut checkup);
    checkup.results
}

fn examine_store(workspace: &Workspace, checkup: &mut Checkup) {
    let store = match &workspace.store {
        Ok(store) => store,
        Err(cause) => return checkup.fault("store", cause, "set HOME or RETRY_BREAKER_HOME"),
    };
    if let Err(error) = store.probe() {
        checkup.fault(
            "store",
            format!("{}: {error:#}", path(&store.state_dir)),
            "make that folder writable, or point RETRY_BREAKER_HOME at one on a local disk",
        );
    }
    checkup.pass_unless_failed("store", format!("{} is writable", path(&store.state_dir)));
    let errors = store.recent_errors(workspace.now);
    if let Some(last) = errors.last() {
        checkup.fault(
            "errors",
            format!(
                "the hook met {} in the last day, the latest: {}",
                counted(errors.len(), "error"),
                last.message
            ),
            "remove the cause, then clear them with `retry-breaker reset`",
        );
    }
    checkup.pass_unless_failed("errors", "the hook met none in the last day");
}

fn examine_config(config: &Config, workspace: &Workspace, checkup: &mut Checkup) {
    for fault in &config.faults {
        checkup.fault("config", fault, "correct it; until then the hook goes on without it");
    }
    for ignored in &config.ignored_keys {
        checkup.fault("config", ignored, "correct or remove that key");
    }
    let settings = &config.settings;
    if !settings.enabled {
        checkup.fault("config", "tracking is off", "run `retry-breaker on`");
    }
    if let Some(program) = settings.notify.first().filter(|program| which::which(program).is_err())
    {
        checkup.fault(
            "config",
            format!("the notify command `{program}` is not found"),
            "give its full path with `retry-breaker config notify`",
        );
    }
    let loosened = workspace.store().ok().and_then(|store| config.loosened_by_project(store));
    let loosened = loosened.map(|notice| format!("; {notice}")).unwrap_or_default();
    checkup.pass_unless_failed(
        "config",
        format!("mode {}, threshold {}{loosened}", settings.mode.name(), settings.threshold),
    );
}

fn examine_pauses(workspace: &Workspace, checkup: &mut Checkup) {
    for pause in workspace.switches() {
        if pause.scope == Scope::Project && Git::tracks(&pause.path) {
            checkup.fault(
                "pause",
                format!("{} is committed to git, so it pauses every clone", pause.shown_path()),
                format!("run `git rm {}` and commit", pause.shown_path()),
            );
        } else {
            checkup.fault(
                "pause",
                pause.describe(),
                format!("if that is no longer wanted, run `{}`", pause.resume_command()),
            );
        }
    }
    checkup.pass_unless_failed("pause", "no PAUSED file applies here");
}
