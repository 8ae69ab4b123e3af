//! `check`: an exit code for scripts, since a stopped `claude -p` exits 0 and reports success.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::exit::Exit;
use crate::control::heartbeat;
use crate::control::resume::own_parked;
use crate::engine::Session;
use crate::engine::units::parse_duration;
use crate::host;
use crate::render;
use crate::views::overview::jobs;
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
    /// Judge every run of this time, such as 12h, with a line for each job
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    #[arg(conflicts_with = "session")]
    since: Option<Duration>,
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
        job.map_or_else(|| workspace.own_sessions(), |name| workspace.sessions_of_job(Some(name)));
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
    let mut jobs = None;
    if let (Some(since), Ok(store)) = (args.since, workspace.store()) {
        let start = workspace.now.saturating_sub(since.as_secs());
        let sessions = workspace.sessions_of_job(job)?;
        let mut all = jobs::since(start, &sessions, &workspace.history(), store, &settings);
        all.retain(|each| job.is_none() || each.name.as_deref() == job);
        for each in &all {
            verdict.add(each.verdict.health, each.verdict.reason.clone());
        }
        jobs = Some(all);
    } else if let Some(session) = &session {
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
    verdict.mention_parked(own_parked(workspace).len());
    let session = session.as_ref().filter(|_| jobs.is_none());
    if args.json {
        render::status::verdict_json(out, &verdict, session, jobs.as_deref())?;
    } else {
        render::status::verdict(out, &verdict, session)?;
        jobs.map_or(Ok(()), |jobs| render::status::jobs(out, &jobs))?;
    }
    Ok(Exit(verdict.health.code()))
}
