//! `check`: an exit code for scripts, since a stopped `claude -p` exits 0 and reports success.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::exit::Exit;
use crate::control::heartbeat;
use crate::engine::Session;
use crate::engine::units::parse_duration;
use crate::host;
use crate::render;
use crate::views::overview::verdict::{Health, Verdict};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Judge this session, not the project's most recent one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Judge only the job that `run --name` calls so
    #[arg(long, conflicts_with = "session")]
    name: Option<String>,
    /// Exit 5 if the project has had no activity for twice this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    expect_every: Option<Duration>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    // The kill switch needs no store, and its verdict must not wait on one.
    let switches = workspace.switches();
    let job = args.name.as_deref();
    let sessions =
        job.map_or_else(|| workspace.own_sessions(), |name| workspace.sessions_of_job(name));
    let latest = match sessions {
        Err(_) if !switches.is_empty() => None,
        sessions => sessions?.into_iter().next(),
    };
    // With `--expect-every`, a job that has never run is stale rather than unknown.
    if let Some(name) = job.filter(|_| args.expect_every.is_none() && switches.is_empty()) {
        workspace.require_job(name, latest.as_slice())?;
    }
    let settings = workspace.config().settings;
    let mut verdict = Verdict::default();
    if let Some(interval) = args.expect_every
        && let Some(silence) = heartbeat::missed(interval, job, latest.as_ref(), workspace)?
    {
        verdict.add(Health::Stale, silence);
    }
    let session = match &args.session {
        Some(id) => {
            let stored = workspace.session_named(id)?.read();
            Some(stored.unwrap_or_else(|| Session { id: id.clone(), ..Session::default() }))
        }
        None => latest,
    };
    if let Some(session) = &session {
        verdict.add_session(session, &settings, workspace.now);
        if let Some(parked) = workspace.store()?.parked(&session.id) {
            verdict.add_pause(&parked);
        }
    }
    if args.session.is_none() {
        verdict.add_project(&workspace.history(), job, &settings, workspace.now);
        let host = session.as_ref().map_or(host::DEFAULT, |it| host::stored(&it.client.host));
        if let Some(quota) = workspace.quota(host) {
            verdict.add_quota(&quota, &settings, workspace.now);
        }
    }
    switches.iter().for_each(|pause| verdict.add_pause(pause));
    if args.json {
        render::status::verdict_json(out, &verdict, session.as_ref())?;
    } else {
        render::status::verdict(out, &verdict, session.as_ref())?;
    }
    Ok(Exit(verdict.health.code()))
}
