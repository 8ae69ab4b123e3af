//! `dismiss` and `reset`.

use std::io::Write;

use anyhow::Result;

use crate::control::streaks;
use crate::engine::text::counted;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or its start [default: all sessions]
    session: Option<String>,
}

#[derive(clap::Args)]
pub struct DismissArgs {
    #[command(flatten)]
    within: Args,
    /// Hide only the loop with this id, as `status --json` gives it
    #[arg(long, value_name = "ID")]
    incident: Option<u64>,
}

pub fn dismiss(args: &DismissArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let dismissed = streaks::dismiss(args.within.session.as_deref(), args.incident, workspace)?;
    Ok(writeln!(out, "Dismissed {}.", counted(dismissed, "streak"))?)
}

pub fn reset(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let cleared = match &args.session {
        Some(id) => streaks::reset_session(id, workspace)?,
        None => {
            workspace.store()?.clear_errors()?;
            streaks::reset_all(workspace)?
        }
    };
    Ok(writeln!(out, "Cleared {}.", counted(cleared, "streak"))?)
}
