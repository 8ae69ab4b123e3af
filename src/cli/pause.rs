//! `pause` and `resume`.

use std::io::Write;

use anyhow::Result;

use crate::control;
use crate::control::resume::Resumed;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct PauseArgs {
    /// Shown to whoever meets the pause
    reason: Vec<String>,
    /// Pause every project, not only this one
    #[arg(long)]
    global: bool,
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    /// Release only this session [default: this project's PAUSED files and parked sessions]
    session: Option<String>,
    /// Release only the job that `run --name` calls so, with its parked sessions
    #[arg(long, conflicts_with_all = ["session", "global"])]
    name: Option<String>,
    /// Remove the PAUSED files that pause every project
    #[arg(long)]
    global: bool,
}

pub fn pause(args: &PauseArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    control::pause::pause(&args.reason.join(" "), args.global, workspace, out)
}

pub fn resume(args: &ResumeArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let what = match args.session.as_deref() {
        session if args.global => Resumed::Global(session),
        Some(id) => Resumed::Session(id),
        None => args.name.as_deref().map_or(Resumed::Project, Resumed::Job),
    };
    control::resume::resume(what, workspace, out)
}
