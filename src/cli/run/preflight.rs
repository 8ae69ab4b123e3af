//! Refuses a run that could not start, or that nothing would guard. A scheduler's PATH and working folder are
//! rarely those that the person tested with.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Args;
use crate::cli::output::complain;
use crate::cli::place::Place;
use crate::host::claude::event::Kind;
use crate::host::claude::settings::{self, wiring};

/// Returns the command's program.
pub fn check(args: &Args, place: &Place) -> Result<PathBuf> {
    let program = find(&args.command[0])?;
    args.require.iter().try_for_each(|required| find(required).map(drop))?;
    check_hooks(&args.command, place)?;
    if !place.config().sound()?.settings.enabled {
        complain("tracking is off, so only PAUSED files and stalls will stop this run");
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

fn check_hooks(command: &[OsString], place: &Place) -> Result<()> {
    let flag = |names: [&str; 2]| {
        let mut flags = command.iter().filter_map(|arg| arg.to_str()?.split('=').next());
        flags.find(|flag| names.contains(flag))
    };
    let folder = place.project.settings_folder();
    let survey = settings::survey(&folder);
    if let Some(flag) = flag(["--bare", "--safe-mode"]) {
        bail!(
            "{flag} makes Claude Code skip all hooks, so nothing would guard this run: leave it out"
        );
    }
    if let Some(file) = &survey.disabled_by {
        bail!(
            "the hooks are disabled by disableAllHooks in {}: remove that setting",
            file.display()
        );
    }
    // These flags bring settings of their own, which cannot be seen from here.
    if flag(["--settings", "--plugin-dir"]).is_some() {
        return Ok(());
    }
    if ![Kind::PreToolUse, Kind::PostToolUse, Kind::PostToolUseFailure]
        .into_iter()
        .all(|event| survey.is_wired(event))
    {
        match survey.unreadable.first() {
            Some(cause) => bail!("the hooks are not wired, as Claude Code cannot read {cause}"),
            None => bail!(
                "the hooks are not wired, so nothing would guard this run: run `retry-breaker install`"
            ),
        }
    }
    if let Some(home) = survey.only_when_started_in(&folder, &place.project.start) {
        bail!(
            "the hooks are wired only for a Claude Code started in {}: change to that folder, or run `retry-breaker install --local`",
            home.display()
        );
    }
    let resolves = survey.wired.iter().any(|wired| wiring::resolves(&wired.hook))
        || (survey.plugin_enabled && which::which(wiring::PROGRAM).is_ok());
    if !resolves {
        bail!(
            "the hooks are wired to a retry-breaker that is not on this PATH: add its folder to PATH, or run `retry-breaker install --local`"
        );
    }
    Ok(())
}
