//! `check`: an exit code for scripts, since a stopped `claude -p` exits 0 and reports success.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::pause::own_parked;
use crate::engine::units::{parse_duration, show_duration};
use crate::engine::{Alert, Cause, Decision, Entry, Session};
use crate::exit::Exit;
use crate::render::terminal::json_line;
use crate::views::overview::health::{Assessment, Health};
use crate::views::overview::jobs::{self, CheckReport};
use crate::workspace::Workspace;
use crate::{effects, render};

#[derive(clap::Args)]
pub struct Options {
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

pub fn run(options: &Options, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    // The kill switch needs no store, and its result must not wait on one.
    let switches = workspace.switches();
    let job = options.name.as_deref();
    let sessions =
        job.map_or_else(|| workspace.own_sessions(), |name| workspace.sessions_of_job(Some(name)));
    let latest = match sessions {
        Err(_) if !switches.is_empty() => None,
        sessions => sessions?.into_iter().next(),
    };
    // With `--expect-every`, a job that has never run is stale rather than unknown.
    if let Some(name) = job.filter(|_| options.expect_every.is_none() && switches.is_empty()) {
        workspace.require_job(name, latest.as_slice())?;
    }
    let settings = workspace.config().settings;
    let mut assessment = Assessment::default();
    if let Some(interval) = options.expect_every
        && let Some(silence) = missed_heartbeat(interval, job, latest.as_ref(), workspace)?
    {
        assessment.add(Health::Stale, silence);
    }
    let session = match &options.session {
        Some(id) => {
            let stored = workspace.session_named(id)?.read();
            Some(stored.unwrap_or_else(|| Session { id: id.clone(), ..Session::default() }))
        }
        None => latest,
    };
    let mut jobs = None;
    if let (Some(since), Ok(store)) = (options.since, workspace.store()) {
        let start = workspace.now.saturating_sub(since.as_secs());
        let sessions = workspace.sessions_of_job(job)?;
        let mut all = jobs::since(start, &sessions, &workspace.history(), store, &settings);
        all.retain(|each| job.is_none() || each.name.as_deref() == job);
        for each in &all {
            assessment.add(each.assessment.health, each.assessment.reason.clone());
        }
        jobs = Some(all);
    } else if let Some(session) = &session {
        assessment.add_session(session, &settings, workspace.now);
        if let Some(parked) = workspace.store()?.parked(&session.id) {
            assessment.add_pause(&parked);
        }
    }
    if options.session.is_none() {
        assessment.add_project(&workspace.history(), job, &settings, workspace.now);
        if let Some(quota) = workspace.quota(workspace.usual_host(session.as_ref())) {
            assessment.add_quota(&quota, &settings, workspace.now);
        }
    }
    switches.iter().for_each(|pause| assessment.add_pause(pause));
    assessment.mention_parked(own_parked(workspace).len());
    let session = session.filter(|_| jobs.is_none());
    let (host, session_id) = session.map(|session| (session.client.host, session.id)).unzip();
    let report = CheckReport { assessment, host, session_id, jobs };
    if options.json {
        json_line(out, &report)?;
    } else {
        render::status::check(out, &report)?;
    }
    Ok(Exit(report.assessment.code))
}

/// Says so if the project, or a named `job`, has been silent for more than twice the interval
/// between its runs, which no hook can notice. Each silence is logged once. `latest` is its most
/// recent session.
fn missed_heartbeat(
    interval: Duration,
    job: Option<&str>,
    latest: Option<&Session>,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let store = workspace.store()?;
    let project = &workspace.project;
    let pruned = store.last_active_of_pruned().into_iter();
    let times = pruned.filter(|(stored, _)| project.owns(stored)).map(|(_, time)| time);
    let (subject, earlier) = match job {
        Some(name) => (
            format!("the job {name}"),
            workspace.history().jobs.named(name).map(|job| job.active_at),
        ),
        None => ("this project".to_owned(), times.max()),
    };
    let last_active = earlier.max(latest.map(|session| session.active_at));
    let how_long = match last_active.map(|time| workspace.now.saturating_sub(time)) {
        None => "on record".to_owned(),
        Some(silence) if Duration::from_secs(silence) <= interval * 2 => return Ok(None),
        Some(silence) => format!("for {}", show_duration(silence)),
    };
    let summary = format!(
        "{subject} has had no activity {how_long}, and a run is expected every {}",
        show_duration(interval.as_secs())
    );
    let is_of_this_silence = |entry: &Entry| {
        entry.rule == Cause::Session(Alert::Heartbeat)
            && entry.at > last_active.unwrap_or(0)
            && project.owns(&entry.project)
            && entry.job.as_deref() == job
    };
    if !store.incidents().iter().any(is_of_this_silence) {
        let stand_in = Session { id: "none".into(), project: project.name(), ..Session::default() };
        let session = latest.unwrap_or(&stand_in);
        let entry = session.missed_heartbeat(summary.clone(), workspace.now);
        let opened = vec![Entry { job: job.map(str::to_owned), project: project.name(), ..entry }];
        let decision = Decision { opened, ..Decision::default() };
        effects::carry_out(store, &session.id, &decision, &workspace.config().settings);
    }
    Ok(Some(summary))
}
