//! Hands a parsed command to the file that carries it out.

use std::io::Write;

use anyhow::{Result, bail};

use super::args::Command;
use super::exit::Exit;
use super::{
    card, check, config, doctor, install, log, manual, pause, replay, report, run, snapshot,
    status, statusline, streaks, usage, verify, watch,
};
use crate::misuse::Misuse;
use crate::store::config::Key;
use crate::workspace::Workspace;

pub fn run(command: Command, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    match command {
        Command::Check(args) => return check::run(&args, workspace, out),
        Command::Doctor(args) => return doctor::run(&args, workspace, out),
        Command::Run(args) => return run::run(&args, workspace),
        Command::Verify(args) => return verify::run(&args, workspace, out),
        Command::Card(args) => card::run(&args, workspace, out)?,
        Command::Completions { shell } => manual::completions(shell, out)?,
        Command::Config(args) => config::run(&args, workspace, out)?,
        Command::Dismiss(args) => streaks::dismiss(&args, workspace, out)?,
        Command::Hook { .. } => bail!(Misuse("`hook` must be the first argument".to_owned())),
        Command::Install(args) => install::install(&args, workspace, out)?,
        Command::Log(args) => log::run(&args, workspace, out)?,
        Command::Man => manual::man_page(out)?,
        Command::Mode(args) => {
            config::shorthand(Key::Mode, args.mode, args.project, workspace, out)?
        }
        Command::Off(args) => config::switch(false, &args, workspace, out)?,
        Command::On(args) => config::switch(true, &args, workspace, out)?,
        Command::Pause(args) => pause::pause(&args, workspace, out)?,
        Command::Replay(args) => replay::run(&args, workspace, out)?,
        Command::Report(args) => report::run(&args, workspace, out)?,
        Command::Reset(args) => streaks::reset(&args, workspace, out)?,
        Command::Resume(args) => pause::resume(&args, workspace, out)?,
        Command::Snapshot => snapshot::run(workspace, out)?,
        Command::Status(args) => status::run(&args, workspace, out)?,
        Command::Statusline(args) => statusline::run(&args),
        Command::Threshold(args) => {
            config::shorthand(Key::Threshold, args.count, args.project, workspace, out)?
        }
        Command::Uninstall(args) => install::uninstall(&args, workspace, out)?,
        Command::Usage(args) => usage::run(&args, workspace, out)?,
        Command::Watch(args) => watch::run(&args, workspace, out)?,
    }
    Ok(Exit::FINE)
}
