//! `usage`: what this project's sessions take, from the report's data.

use std::io::Write;

use anyhow::Result;

use super::recordings::{Extent, readable};
use super::report::gather;
use crate::engine::units::parse_count;
use crate::render;
use crate::views::report::Report;
use crate::views::usage::ProjectUsage;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Project the daily total for this many sessions a day [default: the rate so far]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_hyphen_values = true)]
    runs_per_day: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let report = project_report(workspace)?;
    let usage = ProjectUsage::of(&report, args.runs_per_day);
    let write = if args.json { render::usage::json } else { render::usage::text };
    Ok(write(out, &usage)?)
}

/// The report on all of this project's past sessions.
pub fn project_report(workspace: &Workspace) -> Result<Report> {
    let recordings = readable(workspace.transcripts(&workspace.project))?;
    gather(&recordings, Extent::ThisProject, None, &workspace.config().settings, workspace)
}
