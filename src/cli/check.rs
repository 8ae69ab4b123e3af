//! `check`: an exit code for scripts, since a stopped `claude -p` exits 0 and reports success.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::Exit;
use crate::effects;
use crate::engine::units::parse_duration;
use crate::engine::{Alert, Cause, Decision, Session};
use crate::render;
use crate::views::overview::verdict::{self, Health, Verdict};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Judge this session, not the project's most recent one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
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
    let latest = match workspace.own_sessions() {
        Err(_) if !switches.is_empty() => None,
        sessions => sessions?.into_iter().next(),
    };
    let mut verdict = Verdict::default();
    if let Some(interval) = args.expect_every {
        let last_active = last_active(latest.as_ref(), workspace)?;
        if let Some(silence) = verdict::missed_heartbeat(last_active, interval, workspace.now) {
            log_missed_heartbeat(latest.as_ref(), last_active, &silence, workspace)?;
            verdict.add(Health::Stale, silence);
        }
    }
    let session = match &args.session {
        Some(id) => {
            let stored = workspace.session_named(id)?.read();
            Some(stored.unwrap_or_else(|| Session { id: id.clone(), ..Session::default() }))
        }
        None => latest,
    };
    if let Some(session) = &session {
        verdict.add_session(session, workspace.now);
        if let Some(parked) = workspace.store()?.parked(&session.id) {
            verdict.add_pause(&parked);
        }
    }
    if args.session.is_none() {
        verdict.add_project(&workspace.history(), &workspace.config().settings, workspace.now);
    }
    switches.iter().for_each(|pause| verdict.add_pause(pause));
    if args.json {
        render::status::verdict_json(out, &verdict, session.as_ref())?;
    } else {
        render::status::verdict(out, &verdict, session.as_ref())?;
    }
    Ok(Exit(verdict.health.code()))
}

/// Sessions that have been pruned count too.
fn last_active(latest: Option<&Session>, workspace: &Workspace) -> Result<Option<u64>> {
    let pruned = workspace.store()?.last_active_of_pruned().into_iter();
    let own = pruned.filter(|(project, _)| workspace.project.owns(project)).map(|(_, time)| time);
    Ok(own.chain(latest.map(|session| session.active_at)).max())
}

/// Once for each silence, however often the check runs.
fn log_missed_heartbeat(
    latest: Option<&Session>,
    last_active: Option<u64>,
    silence: &str,
    workspace: &Workspace,
) -> Result<()> {
    let (store, since) = (workspace.store()?, last_active.unwrap_or(0));
    if !store.incidents().iter().any(|entry| {
        entry.rule == Cause::Session(Alert::Heartbeat)
            && entry.at > since
            && workspace.project.owns(&entry.project)
    }) {
        let session = latest.cloned().unwrap_or_else(|| Session {
            id: "none".to_owned(),
            project: workspace.project.name(),
            ..Session::default()
        });
        let decision = Decision {
            opened: vec![session.missed_heartbeat(silence.to_owned(), workspace.now)],
            ..Decision::default()
        };
        effects::carry_out(store, &session.id, &decision, &workspace.config().settings);
    }
    Ok(())
}
