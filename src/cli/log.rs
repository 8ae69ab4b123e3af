//! `log`: past incidents, newest first.

use std::io::Write;

use anyhow::Result;

use super::since::Since;
use crate::render;
use crate::render::terminal::{Dated, json_line};
use crate::views::overview::log;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    since: Since,
    /// Print one JSON object for each incident
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let mut entries = log::incidents(workspace.store()?, workspace.now);
    entries.retain(|entry| entry.at >= args.since.start(workspace.now));
    if args.json {
        return Ok(entries.iter().try_for_each(|entry| json_line(out, &Dated::from(entry)))?);
    }
    if entries.is_empty() {
        writeln!(out, "No incidents{}.", args.since.phrase())?;
    }
    Ok(entries.iter().try_for_each(|entry| render::status::log_entry(out, entry))?)
}
