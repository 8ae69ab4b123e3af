//! Hands a parsed command to the file that carries it out.

use std::io::Write;

use anyhow::{Result, bail};

use super::args::Command;
use super::{card, doctor, log, manual, replay, report, status, statusline, usage, watch};
use crate::control::{check, config, pause, streaks, verify};
use crate::exit::{Exit, Misuse};
use crate::store::config::Key;
use crate::workspace::Workspace;
use crate::{run, setup};

pub fn run(command: Command, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    match command {
        Command::Check(args) => return check::run(&args, workspace, out),
        Command::Doctor(args) => return doctor::run(&args, workspace, out),
        Command::Run(args) => return run::run(&args, workspace),
        Command::Verify(args) => return verify::run(&args, workspace, out),
        Command::Card(args) => card::run(&args, workspace, out)?,
        Command::Completions { shell } => manual::completions(shell, out)?,
        Command::Config { key: None, .. } => config::list(workspace, out)?,
        Command::Config { key: Some(name), value, unset, project } => {
            let key = Key::named(&name).map_err(Misuse)?;
            if unset {
                config::unset(key, project, workspace, out)?
            } else {
                config::show_or_set(key, &value, project, workspace, out)?
            }
        }
        Command::Dismiss { session, incident } => {
            streaks::dismiss(session.as_deref(), incident, workspace, out)?
        }
        Command::Hook { .. } => bail!(Misuse("`hook` must be the first argument".to_owned())),
        Command::Install { target, extras } => setup::install(&target, extras, workspace, out)?,
        Command::Log(args) => log::run(&args, workspace, out)?,
        Command::Man => manual::man_page(out)?,
        Command::Mode { mode, project } => {
            config::show_or_set(Key::Mode, mode.as_slice(), project, workspace, out)?
        }
        Command::Off { project } => config::switch(false, project, workspace, out)?,
        Command::On { project } => config::switch(true, project, workspace, out)?,
        Command::Pause { reason, global } => {
            pause::pause(&reason.join(" "), global, workspace, out)?
        }
        Command::Replay(args) => replay::run(&args, workspace, out)?,
        Command::Report(args) => report::run(&args, workspace, out)?,
        Command::Reset { session } => streaks::reset(session.as_deref(), workspace, out)?,
        Command::Resume { session, name, global } => {
            pause::resume(session.as_deref(), name.as_deref(), global, workspace, out)?
        }
        Command::Snapshot => card::snapshot(workspace, out)?,
        Command::Status(args) => status::run(&args, workspace, out)?,
        Command::Statusline(args) => statusline::run(&args),
        Command::Threshold { count, project } => {
            config::show_or_set(Key::Threshold, count.as_slice(), project, workspace, out)?
        }
        Command::Uninstall(target) => setup::uninstall(&target, workspace, out)?,
        Command::Usage(args) => usage::run(&args, workspace, out)?,
        Command::Watch(args) => watch::run(&args, workspace, out)?,
    }
    Ok(Exit::FINE)
}
