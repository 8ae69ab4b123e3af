//! `replay`: what the hook would have caught in past sessions.

use std::io::Write;

use anyhow::Result;

use super::playback::play_all;
use super::recordings::{Extent, Sources};
use super::since::Since;
use crate::engine::Cause;
use crate::exit::Misuse;
use crate::render;
use crate::replay::Recording;
use crate::store::config::Key;
use crate::views::replay::PastIncidents;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    since: Since,
    /// Use this threshold, not the configured one
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    threshold: Option<String>,
    /// Show desperate moves as well as loops
    #[arg(long)]
    tripwires: bool,
    /// Print one JSON object for each incident
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let mut settings = workspace.config().sound()?.settings;
    if let Some(threshold) = &args.threshold {
        Key::Threshold.apply(&threshold.as_str().into(), &mut settings).map_err(Misuse)?;
    }
    let recordings = args.sources.find(workspace)?;
    args.since.warn_of_undated(&recordings);
    let mut past =
        PastIncidents { start: args.since.start(workspace.now), ..PastIncidents::default() };
    play_all(&recordings, &settings, workspace, &mut past)?;
    past.found.retain(|each| args.tripwires || matches!(each.entry.rule, Cause::Loop(_)));
    past.found.sort_by_key(|each| each.entry.at);
    if args.json {
        return Ok(past.found.iter().try_for_each(|each| render::replay::json(out, each))?);
    }
    for each in &past.found {
        let holds_it = |recording: &Recording| match recording {
            Recording::HookEvents(_, file) => *file == each.file,
            Recording::Transcript(_) => false,
        };
        render::replay::incident(out, each, recordings.iter().any(holds_it))?;
    }
    let sources = match args.sources.extent() {
        Extent::ThisProject => "",
        Extent::AllProjects => " --all",
        Extent::Paths => " PATH",
    };
    Ok(render::replay::totals(out, &past, &args.since.phrase(), sources)?)
}
