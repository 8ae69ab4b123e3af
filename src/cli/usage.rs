//! `usage`: what this project's runs take, from their transcripts.

use std::io::Write;

use anyhow::Result;

use super::playback::play_all;
use super::recordings::readable;
use crate::engine::units::parse_count;
use crate::render;
use crate::views::report::{Options, Report, ReportBuilder};
use crate::views::usage::ProjectUsage;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Project the daily total for this many runs a day [default: the rate so far]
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
    let settings = workspace.config().settings;
    let options = Options {
        now: workspace.now,
        since: None,
        zone: jiff::tz::TimeZone::UTC,
        prices: &settings.prices,
        standing: Vec::new(),
        project_of: &str::to_owned,
    };
    let mut builder = ReportBuilder::new(options, Vec::new());
    play_all(&recordings, &settings, workspace, &mut builder)?;
    Ok(builder.finish(|_| false))
}
