//! `status`: the settings, what is paused, and the live streaks of all sessions.

use std::io::Write;

use anyhow::Result;

use crate::render;
use crate::render::terminal::{complain, json_line};
use crate::views::overview::status::Status;
use crate::workspace::Workspace;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let config = workspace.config();
    let status =
        Status::gather(workspace.store()?, workspace.switches(), &config.settings, workspace.now);
    if args.json {
        json_line(out, &status)?;
    } else {
        render::status::status(out, &status, workspace.now)?;
    }
    config.ignored_keys.iter().for_each(|ignored| complain(ignored));
    // The hook uses the defaults in place of a broken config file, so the status above did too.
    config.sound().map(drop)
}
